#include "core/trainer/data/sheet.h"

#include "core/runtime/base/json.h"
#include "core/trainer/data/cell.h"
#include "core/trainer/data/table.h"

#include <math.h>

enum { PATH, SUBJECT, MODALITY, CAPTURE, EYE1_X, EYE1_Y, EYE2_X, EYE2_Y, KNOWN_COLUMNS };
enum { MAX_TITLE_LINES = 100 };

static const char *const COLUMN_NAMES[KNOWN_COLUMNS] = {"path",   "subject", "modality", "capture",
                                                        "eye1_x", "eye1_y",  "eye2_x",   "eye2_y"};

typedef struct {
    CfManifest *manifest;
    const char *folder, *modality;
    size_t line;
    bool has_decimal_commas;
    GPtrArray *header;
    int columns[KNOWN_COLUMNS]; /* -1 where absent */
} Sheet;

static const char *next_letter(const char *text) {
    return text + strspn(text, " \t\n_-.:#*");
}

/* So that "Eye 1 X" is eye1_x. */
static bool names_column(const char *title, int column) {
    const char *name = COLUMN_NAMES[column];
    for (title = next_letter(title); *name; name = next_letter(name + 1)) {
        if (g_ascii_tolower(*title) != *name)
            return false;
        title = next_letter(title + 1);
    }
    return *title == '\0';
}

static int find_column(const GPtrArray *cells, int column, unsigned from) {
    for (unsigned i = from; i < cells->len; i++)
        if (names_column(cells->pdata[i], column))
            return (int)i;
    return -1;
}

static bool is_header(const GPtrArray *cells) {
    return find_column(cells, PATH, 0) >= 0 && find_column(cells, SUBJECT, 0) >= 0;
}

static bool note_header(const GPtrArray *cells, void *found, G_GNUC_UNUSED GError **error) {
    *(bool *)found = is_header(cells);
    return true;
}

/* The header is the first line that some separator splits into the required columns. */
static const char *find_header(const char *text, char *separator, size_t *line) {
    for (*line = 1; *text && *line <= MAX_TITLE_LINES; ++*line) {
        size_t length = strcspn(text, "\n"), ignored = 0;
        g_autofree char *row = g_strndup(text, length);
        for (const char *candidate = ",;\t|"; *candidate; candidate++) {
            bool found = false;
            cf_table_read(row, *separator = *candidate, &ignored, note_header, &found, NULL);
            if (found)
                return text;
        }
        text += length + (text[length] == '\n');
    }
    return NULL;
}

static bool read_header(Sheet *sheet, const GPtrArray *cells, GError **error) {
    g_ptr_array_set_size(sheet->header, 0);
    for (unsigned i = 0; i < cells->len; i++)
        g_ptr_array_add(sheet->header, g_strdup(cells->pdata[i]));
    for (int column = 0; column < KNOWN_COLUMNS; column++) {
        int place = sheet->columns[column] = find_column(cells, column, 0);
        if (place >= 0 && find_column(cells, column, place + 1) >= 0)
            return cf_fail(error, CF_ERROR_INVALID, "the header has two columns called %s",
                           COLUMN_NAMES[column]);
    }
    for (int column = EYE1_Y; column <= EYE2_Y; column++)
        if ((sheet->columns[column] < 0) != (sheet->columns[EYE1_X] < 0))
            return cf_fail(error, CF_ERROR_INVALID, "the header has eye columns, but no %s",
                           COLUMN_NAMES[sheet->columns[column] < 0 ? column : EYE1_X]);
    return true;
}

static const char *cell(const Sheet *sheet, const GPtrArray *cells, int column) {
    unsigned place = sheet->columns[column];
    return place < cells->len ? cells->pdata[place] : "";
}

static bool is_absent(const char *text) {
    static const char *const words[] = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none", NULL};
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return g_strv_contains(words, lower);
}

static bool read_coordinate(const char *text, int column, float *value, GError **error) {
    if (strchr(text, ',') && g_regex_match_simple("^[1-9],\\d{3}$", text, 0, 0))
        return cf_fail(error, CF_ERROR_INVALID,
                       "%s is \"%s\", where the comma may mark decimals or thousands; write it "
                       "without the comma",
                       COLUMN_NAMES[column], text);
    g_autofree char *number = g_strdelimit(g_strdup(text), ",", '.');
    char *end = NULL;
    *value = (float)g_ascii_strtod(number, &end);
    return (end != number && !*end && isfinite(*value)) ||
           cf_fail(error, CF_ERROR_INVALID,
                   "%s is \"%.40s\", not a number; give all four eye coordinates or none",
                   COLUMN_NAMES[column], text);
}

static bool read_eyes(const Sheet *sheet, const GPtrArray *cells, CfManifestEntry *entry,
                      GError **error) {
    float *values[] = {&entry->eyes[0].x, &entry->eyes[0].y, &entry->eyes[1].x, &entry->eyes[1].y};
    for (int column = EYE1_X; column <= EYE2_Y; column++)
        entry->has_eyes |= !is_absent(cell(sheet, cells, column));
    for (int column = EYE1_X; entry->has_eyes && column <= EYE2_Y; column++)
        if (!read_coordinate(cell(sheet, cells, column), column, values[column - EYE1_X], error))
            return false;
    return true;
}

static bool is_known(const Sheet *sheet, unsigned place) {
    for (int column = 0; column < KNOWN_COLUMNS; column++)
        if (sheet->columns[column] == (int)place)
            return true;
    return false;
}

static char *other_columns(Sheet *sheet, const GPtrArray *cells) {
    g_autoptr(cJSON) object = cJSON_CreateObject();
    for (unsigned i = 0; i < MIN(cells->len, sheet->header->len); i++) {
        const char *title = sheet->header->pdata[i], *text = cells->pdata[i];
        if (!*title || !*text || is_known(sheet, i))
            continue;
        double number = 0;
        CfCellKind kind = cf_cell_number(text, sheet->has_decimal_commas, &number);
        cJSON_AddItemToObject(object, title,
                              kind == CF_CELL_NUMBER ? cJSON_CreateNumber(number)
                                                     : cJSON_CreateString(text));
        if (kind == CF_CELL_AMBIGUOUS && !sheet->manifest->ambiguity)
            sheet->manifest->ambiguity = g_strdup_printf(
                "line %zu: %.40s is \"%s\", which may have decimals or thousands; write it with no "
                "mark for thousands, or with a fourth decimal",
                sheet->line, title, text);
    }
    return object->child ? cJSON_PrintUnformatted(object) : NULL;
}

static unsigned filled_cells(const GPtrArray *cells, unsigned from) {
    unsigned count = 0;
    for (unsigned i = from; i < cells->len; i++)
        count += *(const char *)cells->pdata[i] != '\0';
    return count;
}

static char *resolve(const Sheet *sheet, const char *listed) {
    g_autofree char *path = g_strdelimit(g_strdup(listed), "\\", '/');
    if (g_path_is_absolute(path) || g_str_equal(sheet->folder, "."))
        return g_steal_pointer(&path);
    return g_build_filename(sheet->folder, path, NULL);
}

static bool read_entry(Sheet *sheet, const GPtrArray *cells, GError **error) {
    if (filled_cells(cells, sheet->header->len))
        return cf_fail(error, CF_ERROR_INVALID,
                       "the row has more cells than the header's %u; put a cell that holds the "
                       "separator in quotes",
                       sheet->header->len);
    if (!*cell(sheet, cells, PATH))
        return cf_fail(error, CF_ERROR_INVALID, "the path is empty");
    g_autofree char *path = resolve(sheet, cell(sheet, cells, PATH));
    g_autofree char *metadata = other_columns(sheet, cells);
    CfManifestEntry entry = {
        .path = path,
        .subject = cell(sheet, cells, SUBJECT),
        .modality = sheet->columns[MODALITY] < 0 ? sheet->modality : cell(sheet, cells, MODALITY),
        .capture = cell(sheet, cells, CAPTURE),
        .metadata = metadata,
        .line = sheet->line};
    return read_eyes(sheet, cells, &entry, error) && cf_manifest_add(sheet->manifest, entry, error);
}

/* Manifests that were joined end to end have several headers. */
static bool read_row(const GPtrArray *cells, void *sheet, GError **error) {
    if (is_header(cells))
        return read_header(sheet, cells, error);
    bool comment = *(const char *)cells->pdata[0] == '#' && !filled_cells(cells, 1);
    return comment || read_entry(sheet, cells, error);
}

static bool note_decimal_commas(const GPtrArray *cells, void *found, G_GNUC_UNUSED GError **error) {
    for (unsigned i = 0; i < cells->len; i++)
        *(bool *)found |= cf_cell_has_decimal_comma(cells->pdata[i]);
    return true;
}

static bool read_sheet(Sheet *sheet, GBytes *bytes, GError **error) {
    g_autofree char *text = cf_table_text(bytes, &sheet->line, error);
    if (!text)
        return false;
    char separator = 0;
    const char *start = find_header(text, &separator, &sheet->line);
    if (start)
        cf_table_read(start, separator, &(size_t){0}, note_decimal_commas,
                      &sheet->has_decimal_commas, NULL);
    if (start && !cf_table_read(start, separator, &sheet->line, read_row, sheet, error))
        return false;
    sheet->line = 0;
    if (!start)
        return cf_fail(error, CF_ERROR_INVALID,
                       "no header names the columns path and subject; a manifest starts with "
                       "path,subject,modality");
    return sheet->manifest->entries->len ||
           cf_fail(error, CF_ERROR_INVALID, "no picture is listed");
}

CfManifest *cf_manifest_parse(GBytes *bytes, const char *source, const char *modality,
                              GError **error) {
    g_autoptr(CfManifest) manifest = cf_manifest_new(source);
    g_autoptr(GPtrArray) header = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = g_path_get_dirname(source);
    Sheet sheet = {.manifest = manifest, .folder = folder, .modality = modality, .header = header};
    if (read_sheet(&sheet, bytes, error))
        return g_steal_pointer(&manifest);
    cf_manifest_prefix_error(manifest, sheet.line, error);
    return NULL;
}
