#include "server/settings.h"

#include "core/runtime/base/cores.h"
#include "core/runtime/base/file.h"
#include "server/api/origins.h"
#include "server/api/values.h"
#include "server/log.h"
#include "server/text/json_reader.h"

#include <stddef.h>

enum { FILE_LIMIT = 1 << 20, DAY = 86400 };

typedef enum { TEXT, SWITCH, COUNT, BYTES, FRACTION } Kind;

typedef struct {
    const char *name;
    size_t offset;
    Kind kind;
    const char *fallback;
    double minimum, maximum;
    const char *const *choices;
} Setting;

#define TOP(field) .name = #field, .offset = offsetof(Settings, field)
#define HTTP(field) .name = #field, .offset = offsetof(Settings, http.field)
#define API(field) .name = #field, .offset = offsetof(Settings, api.field)
#define RANGED(type, value, least, most)                                                           \
    .kind = (type), .fallback = (value), .minimum = (least), .maximum = (most)

static const Setting SETTINGS[] = {
    {TOP(db)},
    {TOP(key_file)},
    {API(backup_folder)},
    {TOP(audit_days), RANGED(COUNT, "0", 0, 1e5)},
    {TOP(max_staleness), RANGED(COUNT, "5", 1, DAY)},
    {TOP(database_timeout), RANGED(COUNT, "15", 1, DAY)},
    {TOP(model)},
    {TOP(network)},
    {TOP(provider)},
    {API(identify_false_match_rate), RANGED(FRACTION, "0.01", 1e-12, 0.5)},
    {API(verify_false_match_rate), RANGED(FRACTION, "0.001", 1e-12, 0.5)},
    {HTTP(listen), .fallback = "127.0.0.1:8080"},
    {HTTP(tls_certificate)},
    {HTTP(tls_key)},
    {HTTP(allow_plain_http), .kind = SWITCH},
    {API(allowed_origins)},
    {API(max_body), RANGED(BYTES, "64M", 1 << 10, 1 << 30)},
    {API(max_pixels), RANGED(COUNT, "120000000", 1, 1e9)},
    {HTTP(memory_in_flight), RANGED(BYTES, "512M", 1 << 20, 1e12)},
    {API(picture_memory), RANGED(BYTES, "1G", 1 << 20, 1e12)},
    {HTTP(connections), RANGED(COUNT, "1024", 1, 1e6)},
    {HTTP(connections_per_address), RANGED(COUNT, "512", 0, 1e6)},
    {HTTP(upload_seconds), RANGED(COUNT, "20", 1, DAY)},
    {HTTP(idle_seconds), RANGED(COUNT, "120", 1, DAY)},
    {API(request_seconds), RANGED(COUNT, "60", 1, DAY)},
    {HTTP(drain_seconds), RANGED(COUNT, "30", 0, DAY)},
    {HTTP(workers), RANGED(COUNT, "0", 0, 1024)},
    {HTTP(queue), RANGED(COUNT, "256", 0, 1e6)},
    {HTTP(network_threads), RANGED(COUNT, "0", 0, 64)},
    {TOP(search_threads), RANGED(COUNT, "0", 0, 1024)},
    {TOP(search_kernel)},
    {TOP(log_level), .fallback = "request", .choices = LOG_LEVEL_NAMES},
};

static const Setting *const SETTINGS_END = SETTINGS + G_N_ELEMENTS(SETTINGS);

static void *field(const Settings *settings, const Setting *setting) {
    return (char *)settings + setting->offset;
}

static bool read_text(const Setting *setting, Span text, char **out, GError **error) {
    ParameterSpec spec = {.type = setting->choices ? TYPE_CHOICE : TYPE_TEXT,
                          .choices = setting->choices};
    if (!text.size)
        text = span_of(setting->fallback ? setting->fallback : "");
    Value value = {0};
    if (text.size && !value_read(&spec, text, ORIGIN_TEXT, &value, error))
        return false;
    g_free(*out);
    *out = value.text;
    return true;
}

/* Takes K, M or G, with any "iB" or "B", off the end of a size. */
static double take_unit(Span *text) {
    for (const char *letter = "bi"; *letter; letter++)
        text->size -= text->size && g_ascii_tolower(text->data[text->size - 1]) == *letter;
    static const char UNITS[] = {'k', 'm', 'g'};
    const char *unit =
        text->size ? memchr(UNITS, g_ascii_tolower(text->data[text->size - 1]), sizeof UNITS)
                   : NULL;
    text->size -= unit != NULL;
    return unit ? 1 << 10 * (unit - UNITS + 1) : 1;
}

static bool read_number(const Setting *setting, Span text, double *number, GError **error) {
    static const ParameterType TYPES[] = {[SWITCH] = TYPE_BOOLEAN,
                                          [COUNT] = TYPE_INTEGER,
                                          [BYTES] = TYPE_NUMBER,
                                          [FRACTION] = TYPE_NUMBER};
    double unit = setting->kind == BYTES ? take_unit(&text) : 1;
    ParameterSpec spec = {.type = TYPES[setting->kind],
                          .minimum = setting->minimum / unit,
                          .maximum = setting->maximum / unit};
    Value value;
    if (!value_read(&spec, text, ORIGIN_TEXT, &value, error))
        return false;
    *number = value.number * unit;
    return true;
}

static bool set(Settings *settings, const Setting *setting, Span text, GError **error) {
    void *out = field(settings, setting);
    if (setting->kind == TEXT)
        return read_text(setting, text, out, error);
    double number;
    if (!read_number(setting, text, &number, error))
        return false;
    if (setting->kind == SWITCH)
        *(bool *)out = number != 0;
    else if (setting->kind == FRACTION)
        *(double *)out = number;
    else
        *(size_t *)out = (size_t)number;
    return true;
}

void settings_init(Settings *settings) {
    *settings = (Settings){0};
    for (const Setting *setting = SETTINGS; setting < SETTINGS_END; setting++)
        if (setting->fallback)
            set(settings, setting, span_of(setting->fallback), NULL);
}

void settings_clear(Settings *settings) {
    for (const Setting *setting = SETTINGS; setting < SETTINGS_END; setting++)
        if (setting->kind == TEXT)
            g_clear_pointer((char **)field(settings, setting), g_free);
}

/* Takes "name =" off the line. Errors never quote a value, which may hold a password. */
static const Setting *take_name(Span *line, GError **error) {
    if (!memchr(line->data, '=', line->size))
        return cf_fail_null(error, CF_ERROR_INVALID, "expected NAME = VALUE");
    g_autofree char *name = g_strdelimit(span_copy(span_trim(span_cut(line, '='))), "-", '_');
    for (const Setting *setting = SETTINGS; setting < SETTINGS_END; setting++)
        if (g_ascii_strcasecmp(name, setting->name) == 0)
            return setting;
    return cf_fail_null(error, CF_ERROR_INVALID, "unknown setting \"%.*s\"",
                        (int)strcspn(name, ":"), name);
}

bool settings_assign(Settings *settings, const char *assignment, GError **error) {
    Span value = span_of(assignment);
    const Setting *setting = take_name(&value, error);
    return setting &&
           (set(settings, setting, span_trim(value), error) || blame(error, setting->name));
}

/* Without its quotes, or a comment after it. */
static Span bare_value(Span text) {
    text = span_trim(text);
    if (span_starts(text, "\"") || span_starts(text, "'")) {
        Span inside = span_after(text, 1);
        return span_cut(&inside, text.data[0]);
    }
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '#' && (i == 0 || g_ascii_isspace(text.data[i - 1])))
            text.size = i;
    return span_trim(text);
}

static bool read_line(Settings *settings, Span line, bool seen[], GError **error) {
    if (!line.size || span_starts(line, "#") || span_starts(line, ";"))
        return true;
    const Setting *setting = take_name(&line, error);
    if (!setting)
        return false;
    if (seen[setting - SETTINGS])
        return cf_fail(error, CF_ERROR_INVALID, "%s is set twice", setting->name);
    seen[setting - SETTINGS] = true;
    return set(settings, setting, bare_value(line), error) || blame(error, setting->name);
}

bool settings_read(Settings *settings, const char *path, GError **error) {
    g_autoptr(GBytes) bytes = cf_file_read(path, FILE_LIMIT, error);
    if (!bytes)
        return false;
    Span text = {g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
    if (text.size && memchr(text.data, '\0', text.size))
        return cf_fail(error, CF_ERROR_INVALID, "%s is not UTF-8 text; save it as UTF-8", path);
    g_autoptr(GString) copy = g_string_new_len(text.data, (gssize)text.size);
    g_string_replace(copy, "\u00A0", " ", 0); /* as in a line that was copied from a web page */
    text = (Span){copy->str, copy->len};
    /* A lone CR ends the lines only where there is no LF. */
    char line_end = strchr(copy->str, '\n') ? '\n' : '\r';
    bool seen[G_N_ELEMENTS(SETTINGS)] = {0};
    for (int number = 1; text.size; number++)
        if (!read_line(settings, json_trim(span_cut(&text, line_end)), seen, error)) {
            g_prefix_error(error, "%s, line %d: ", path, number);
            return false;
        }
    return true;
}

static bool is_url(const char *db) {
    return db && strstr(db, "://");
}

bool settings_complete(Settings *settings, GError **error) {
    if (!settings->db)
        return cf_fail(error, CF_ERROR_INVALID, "no database: give --db FILE or set db");
    if (settings->api.max_body > settings->http.memory_in_flight)
        return cf_fail(error, CF_ERROR_INVALID, "max_body must not exceed memory_in_flight");
    if (!origins_check(settings->api.allowed_origins, error))
        return false;
    settings->api.max_model = settings->http.memory_in_flight;
    settings->api.network = settings->network;
    const char *stem = is_url(settings->db) ? "crossface" : settings->db;
    if (!settings->key_file)
        settings->key_file = g_strconcat(stem, ".key", NULL);
    if (!settings->api.backup_folder)
        settings->api.backup_folder = g_strconcat(stem, ".backups", NULL);
    size_t cores = cf_core_count();
    if (!settings->http.workers)
        settings->http.workers = 2 * cores;
    if (!settings->http.network_threads)
        settings->http.network_threads = (cores + 7) / 8;
    return true;
}

static char *show_value(const Settings *settings, const Setting *setting) {
    void *value = field(settings, setting);
    switch (setting->kind) {
    case TEXT:
        if (value == &settings->db && is_url(settings->db))
            return g_strdup("(a URL)");
        return g_strdup(*(char **)value ? *(char **)value : "");
    case SWITCH:
        return g_strdup(*(bool *)value ? "true" : "false");
    case FRACTION:
        return g_strdup_printf("%g", *(double *)value);
    default:
        return g_strdup_printf("%zu", *(size_t *)value);
    }
}

char *settings_show(const Settings *settings) {
    GString *text = g_string_new(NULL);
    for (const Setting *setting = SETTINGS; setting < SETTINGS_END; setting++) {
        g_autofree char *value = show_value(settings, setting);
        g_string_append_printf(text, "%s = %s\n", setting->name, value);
    }
    return g_string_free(text, false);
}
