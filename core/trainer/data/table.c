#include "core/trainer/data/table.h"

#include <csv.h>

enum { MAX_CELL_BYTES = 1 << 16 };

static bool starts_with(GBytes *bytes, const char *mark) {
    size_t size = strlen(mark);
    return g_bytes_get_size(bytes) >= size &&
           memcmp(g_bytes_get_data(bytes, NULL), mark, size) == 0;
}

static size_t count_lines(const char *text, const char *end) {
    size_t lines = 0;
    for (; text < end; text++)
        lines += *text == '\n';
    return lines;
}

static char *with_plain_line_ends(const char *text) {
    char *plain = g_malloc(strlen(text) + 1), *out = plain;
    for (; *text; text++)
        if (text[0] != '\r' || text[1] != '\n')
            *out++ = *text == '\r' ? '\n' : *text;
    *out = '\0';
    return plain;
}

char *cf_table_text(GBytes *bytes, size_t *line, GError **error) {
    *line = 0;
    if (starts_with(bytes, "PK\3\4") || starts_with(bytes, "\xD0\xCF\x11\xE0"))
        return cf_fail_null(error, CF_ERROR_INVALID,
                            "this is a workbook or an archive; save it as \"CSV UTF-8\"");
    bool wide = starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF");
    size_t size = 0, read = 0, written = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    if (size == 0)
        return g_strdup("");
    g_autofree char *text =
        g_convert(data, (gssize)size, "UTF-8", wide ? "UTF-16" : "UTF-8", &read, &written, NULL);
    if (text && read == size && g_utf8_validate_len(text, written, NULL))
        return with_plain_line_ends(text + (g_str_has_prefix(text, "\uFEFF") ? 3 : 0));
    *line = wide || read == size ? 0 : 1 + count_lines(data, data + read);
    return cf_fail_null(error, CF_ERROR_INVALID,
                        "this is not UTF-8 text; save it as \"CSV UTF-8\"");
}

typedef struct {
    GPtrArray *cells;
    bool filled, too_large, failed;
    size_t *line, inner_lines;
    CfRowReader read;
    void *context;
    GError **error;
} Reader;

static bool is_blank(gunichar character) {
    return g_unichar_isspace(character) || character == 0x200B || character == 0xFEFF;
}

/* Spreadsheets leave no-break and zero-width spaces, which g_strstrip() keeps. */
static char *trimmed(const char *start, const char *end) {
    while (start < end && is_blank(g_utf8_get_char(start)))
        start = g_utf8_next_char(start);
    while (start < end && is_blank(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    return g_strndup(start, end - start);
}

static void end_cell(void *data, size_t size, void *context) {
    Reader *reader = context;
    const char *text = size ? data : "";
    reader->inner_lines += count_lines(text, text + size);
    if (size > MAX_CELL_BYTES || reader->cells->len == CF_MAX_COLUMNS) {
        reader->too_large |= size > 0;
        return;
    }
    char *cell = trimmed(text, text + size);
    reader->filled |= *cell != '\0';
    g_ptr_array_add(reader->cells, cell);
}

static void end_row(G_GNUC_UNUSED int terminator, void *context) {
    Reader *reader = context;
    if (!reader->failed && reader->too_large)
        reader->failed =
            !cf_fail(reader->error, CF_ERROR_TOO_LARGE,
                     "a row has at most %d cells of %d bytes each", CF_MAX_COLUMNS, MAX_CELL_BYTES);
    if (!reader->failed && reader->filled)
        reader->failed = !reader->read(reader->cells, reader->context, reader->error);
    if (!reader->failed)
        *reader->line += reader->inner_lines + 1;
    reader->inner_lines = 0;
    reader->filled = false;
    g_ptr_array_set_size(reader->cells, 0);
}

bool cf_table_read(const char *text, char separator, size_t *line, CfRowReader read, void *context,
                   GError **error) {
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    Reader reader = {
        .cells = cells, .line = line, .read = read, .context = context, .error = error};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser, separator);
    csv_set_blk_size(&parser, MAX_CELL_BYTES);
    size_t size = strlen(text);
    bool whole = csv_parse(&parser, text, size, end_cell, end_row, &reader) == size &&
                 csv_fini(&parser, end_cell, end_row, &reader) == 0;
    csv_free(&parser);
    if (reader.failed)
        return false;
    return whole || cf_fail(error, CF_ERROR_INVALID,
                            "a quotation mark is stray or not closed; put such a cell in quotes "
                            "and double the mark");
}
