#include "server/api/values.h"

#include "core/runtime/base/json.h"
#include "server/gallery/metadata.h"
#include "server/text/base64.h"
#include "server/text/json_reader.h"

#include <math.h>

/* Room for the largest metadata, even when it is laid out for reading. */
enum { MAX_VALUE_BYTES = 4 * MAX_METADATA_BYTES };
/* Room for the eye points of the longest passage, with all the digits of a double. */
enum { MAX_TEXT_BYTES = 4096 };

static bool check_text(Span text, size_t limit, GError **error) {
    if (text.size > limit)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "longer than the limit of %zu bytes", limit);
    for (size_t i = 0; i < text.size; i++)
        if (g_ascii_iscntrl(text.data[i]))
            return cf_fail(error, CF_ERROR_INVALID, "holds a line break or control character");
    return g_utf8_validate_len(text.data, text.size, NULL) ||
           cf_fail(error, CF_ERROR_INVALID, "not UTF-8");
}

/* Clients remove "." and ".." from a path, so such a name could never be read or deleted. */
static bool check_name(Span name, GError **error) {
    if (!span_trim(name).size)
        return cf_fail(error, CF_ERROR_INVALID, "is empty");
    if (span_is(name, ".") || span_is(name, ".."))
        return cf_fail(error, CF_ERROR_INVALID, "cannot be . or .., which a URL cannot hold");
    return check_text(name, MAX_NAME_BYTES, error);
}

static char *read_choice(const char *const *choices, Span text, GError **error) {
    for (const char *const *choice = choices; *choice; choice++)
        if (span_is_any_case(span_trim(text), *choice))
            return g_strdup(*choice);
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    return cf_fail_null(error, CF_ERROR_INVALID, "must be one of %s", list);
}

static void drop_repeats(char **names) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    char **kept = names;
    for (char **name = names; *name; name++)
        if (g_hash_table_contains(seen, *name))
            g_free(*name);
        else
            g_hash_table_add(seen, *kept++ = *name);
    *kept = NULL;
}

static char **split_names(Span text, bool is_array) {
    g_autofree char *copy = span_copy(text);
    if (!is_array) {
        char **names = g_strsplit(copy, ",", 0);
        for (char **name = names; *name; name++)
            g_strstrip(*name);
        return names;
    }
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(cJSON) array = cJSON_Parse(copy);
    for (const cJSON *item = array ? array->child : NULL; item; item = item->next)
        g_strv_builder_add(names, cJSON_IsString(item) ? item->valuestring : "");
    return g_strv_builder_end(names);
}

static char **read_names(Span text, bool is_array, GError **error) {
    if (!is_array && !check_text(text, MAX_VALUE_BYTES, error))
        return NULL;
    g_auto(GStrv) names = split_names(text, is_array);
    if (!names[0])
        return cf_fail_null(error, CF_ERROR_INVALID, "is empty");
    for (char **name = names; *name; name++)
        if (!check_name(span_of(*name), error))
            return NULL;
    drop_repeats(names);
    return g_steal_pointer(&names);
}

static bool read_boolean(Span text, double *value, GError **error) {
    *value = span_is_any_case(text, "true") || span_is(text, "1");
    return *value || span_is_any_case(text, "false") || span_is(text, "0") ||
           cf_fail(error, CF_ERROR_INVALID, "must be true or false");
}

static bool parse_number(Span text, double *number) {
    text = span_trim(text);
    g_autofree char *copy = span_copy(text);
    char *end = NULL;
    *number = g_ascii_strtod(copy, &end);
    return text.size && end == copy + text.size && isfinite(*number);
}

static bool read_number(const ParameterSpec *spec, Span text, double *number, GError **error) {
    bool whole = spec->type == TYPE_INTEGER;
    if (parse_number(text, number) && *number >= spec->minimum && *number <= spec->maximum &&
        (!whole || *number == floor(*number)))
        return true;
    return cf_fail(error, CF_ERROR_INVALID, "must be a %s from %.9g to %.9g",
                   whole ? "whole number" : "number", spec->minimum, spec->maximum);
}

static bool read_time(Span text, int64_t *time, GError **error) {
    g_autofree char *copy = span_copy(text);
    g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(copy, NULL);
    if (!moment || g_date_time_to_unix(moment) < 0)
        return cf_fail(error, CF_ERROR_INVALID, "must be a time such as 2030-01-31T12:00:00Z");
    *time = g_date_time_to_unix(moment) * G_USEC_PER_SEC + g_date_time_get_microsecond(moment);
    return true;
}

static bool read_eyes(Span text, float eyes[4], GError **error) {
    if (span_starts(text, "[") && text.data[text.size - 1] == ']')
        text = (Span){text.data + 1, text.size - 2};
    for (int i = 0; i < 4; i++) {
        double number;
        if (!parse_number(i < 3 ? span_cut(&text, ',') : text, &number) || fabs(number) > 1e9)
            return cf_fail(error, CF_ERROR_INVALID, "must be four numbers: x1,y1,x2,y2");
        eyes[i] = (float)number;
    }
    return true;
}

static bool read_text(const ParameterSpec *spec, Span text, Value *value, GError **error) {
    switch (spec->type) {
    case TYPE_NAME:
        return check_name(text, error) && (value->text = span_copy(text));
    case TYPE_TEXT:
        return check_text(text, MAX_TEXT_BYTES, error) && (value->text = span_copy(text));
    case TYPE_CHOICE:
        return (value->text = read_choice(spec->choices, text, error));
    case TYPE_NAMES:
        return (value->names = read_names(text, span_starts(text, "[\""), error));
    case TYPE_OBJECT:
        return (value->text = json_compact_object(text, error));
    case TYPE_BOOLEAN:
        return read_boolean(span_trim(text), &value->number, error);
    case TYPE_INTEGER:
    case TYPE_NUMBER:
        return read_number(spec, text, &value->number, error);
    case TYPE_TIME:
        return read_time(text, &value->time, error);
    case TYPE_EYES:
        return read_eyes(span_trim(text), value->eyes, error);
    default:
        return (value->bytes = base64_decode(text, error));
    }
}

static bool holds_bytes(const ParameterSpec *spec) {
    return spec->type == TYPE_FILE || spec->type == TYPE_BASE64;
}

/* A string may stand for any type, as in a form, and a badge number may stand for a name. */
static bool read_json(const ParameterSpec *spec, Span json, Value *value, GError **error) {
    if (span_starts(json, "\"")) {
        g_autofree char *copy = NULL;
        return read_text(spec, json_string(json, &copy), value, error);
    }
    if (spec->type == TYPE_NAMES && span_starts(json, "["))
        return (value->names = read_names(json, true, error));
    if (holds_bytes(spec))
        return cf_fail(error, CF_ERROR_INVALID, "must be a string of base64");
    bool is_text = spec->type == TYPE_NAME || spec->type == TYPE_TEXT || spec->type == TYPE_NAMES;
    if (is_text && !g_ascii_isdigit(json.data[0]))
        return cf_fail(error, CF_ERROR_INVALID, "must be a string");
    return read_text(spec, json, value, error);
}

static int stated_limit(ParameterType type) {
    return type == TYPE_OBJECT  ? MAX_METADATA_BYTES
           : type == TYPE_NAMES ? MAX_VALUE_BYTES
           : type == TYPE_TEXT  ? MAX_TEXT_BYTES
                                : MAX_NAME_BYTES;
}

bool value_read(const ParameterSpec *spec, Span text, Origin origin, Value *value, GError **error) {
    if (!holds_bytes(spec) && text.size > MAX_VALUE_BYTES)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "longer than the limit of %d bytes",
                       stated_limit(spec->type));
    if (origin == ORIGIN_JSON)
        return read_json(spec, text, value, error);
    if (origin == ORIGIN_BODY && spec->type == TYPE_FILE && !base64_is_likely(text))
        return (value->bytes = g_bytes_new_static(text.data, text.size));
    return read_text(spec, text, value, error);
}

void value_clear(const ParameterSpec *spec, Value *value) {
    if (holds_bytes(spec))
        g_bytes_unref(value->bytes);
    else if (spec->type == TYPE_NAMES)
        g_strfreev(value->names);
    else if (spec->type <= TYPE_OBJECT)
        g_free(value->text);
}
