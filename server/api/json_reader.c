#include "server/api/json_reader.h"

#include "core/runtime/base/json.h"

#include <math.h>

enum { MAX_NUMBER_LENGTH = 63 }; /* cJSON reads no more */

typedef struct {
    const char *start, *at, *end;
    size_t values;
    GError **error;
} Reader;

static bool malformed(const Reader *reader, const char *cause) {
    return api_fail(reader->error, API_MALFORMED, "malformed JSON at byte %td: %s",
                    reader->at - reader->start + 1,
                    reader->at == reader->end ? "it ends too soon" : cause);
}

static char peek(const Reader *reader) {
    return reader->at < reader->end ? *reader->at : '\0';
}

static bool take(Reader *reader, const char *one_of) {
    bool taken = peek(reader) && strchr(one_of, peek(reader));
    reader->at += taken;
    return taken;
}

static void skip_space(Reader *reader) {
    while (take(reader, " \t\r\n"))
        continue;
}

static bool take_mark(Reader *reader, const char *mark) {
    skip_space(reader);
    return take(reader, mark);
}

static bool take_word(Reader *reader, const char *word) {
    bool taken = span_starts(span_between(reader->at, reader->end), word);
    reader->at += taken ? strlen(word) : 0;
    return taken;
}

static bool take_digits(Reader *reader) {
    const char *start = reader->at;
    while (g_ascii_isdigit(peek(reader)))
        reader->at++;
    return reader->at > start;
}

static bool read_number(Reader *reader) {
    const char *start = reader->at;
    take(reader, "-");
    bool valid =
        (take(reader, "0") || take_digits(reader)) && (!take(reader, ".") || take_digits(reader));
    if (valid && take(reader, "eE")) {
        take(reader, "+-");
        valid = take_digits(reader);
    }
    if (!valid)
        return malformed(reader, "expected a value");
    g_autofree char *text = g_strndup(start, MIN(reader->at - start, MAX_NUMBER_LENGTH + 1));
    return (strlen(text) <= MAX_NUMBER_LENGTH && isfinite(g_ascii_strtod(text, NULL))) ||
           malformed(reader, "the number is out of range");
}

/* The four digits after \u, or 0 if they are not there. */
static unsigned take_code_unit(Reader *reader) {
    unsigned unit = 0;
    for (int i = 0; i < 4; i++, reader->at++) {
        if (!g_ascii_isxdigit(peek(reader)))
            return 0;
        unit = unit * 16 + g_ascii_xdigit_value(*reader->at);
    }
    return unit;
}

static bool take_escape(Reader *reader) {
    if (!take(reader, "u"))
        return take(reader, "\"\\/bfnrt");
    unsigned unit = take_code_unit(reader);
    if ((unit & 0xFC00) == 0xD800)
        return take_word(reader, "\\u") && (take_code_unit(reader) & 0xFC00) == 0xDC00;
    return unit && (unit & 0xFC00) != 0xDC00;
}

/* It has no early exit, so that it compiles to vector code. */
static bool is_plain_ascii(Span text) {
    unsigned char special = 0;
    for (size_t i = 0; i < text.size; i++)
        special |= ((signed char)text.data[i] < ' ') | (text.data[i] == '\\');
    return !special;
}

/* From just after the opening quote. */
static bool read_string(Reader *reader) {
    const char *start = reader->at, *quote = memchr(start, '"', reader->end - start);
    if (quote && is_plain_ascii(span_between(start, quote))) {
        reader->at = quote + 1;
        return true;
    }
    while (peek(reader) != '"') {
        if ((unsigned char)peek(reader) < ' ')
            return malformed(reader, "a string holds a line break or control character");
        if (*reader->at++ == '\\' && !take_escape(reader))
            return malformed(reader, "a string holds a wrong escape, or \\u0000");
    }
    if (!g_utf8_validate_len(start, reader->at - start, &reader->at))
        return malformed(reader, "a string is not UTF-8");
    reader->at++;
    return true;
}

static bool read_value(Reader *reader, int depth);

static bool read_member(Reader *reader, int depth, JsonVisitor visit, void *context) {
    if (!take_mark(reader, "\""))
        return malformed(reader, "expected a name in double quotes");
    const char *start = reader->at - 1;
    if (!read_string(reader))
        return false;
    Span name = span_between(start, reader->at);
    if (!take_mark(reader, ":"))
        return malformed(reader, "expected a colon");
    skip_space(reader);
    start = reader->at;
    return read_value(reader, depth) &&
           (!visit || visit(name, span_between(start, reader->at), context, reader->error));
}

static bool read_members(Reader *reader, int depth, JsonVisitor visit, void *context) {
    if (take_mark(reader, "}"))
        return true;
    do {
        if (!read_member(reader, depth, visit, context))
            return false;
    } while (take_mark(reader, ","));
    return take(reader, "}") || malformed(reader, "expected a comma or }");
}

static bool read_elements(Reader *reader, int depth) {
    if (take_mark(reader, "]"))
        return true;
    do {
        if (!read_value(reader, depth))
            return false;
    } while (take_mark(reader, ","));
    return take(reader, "]") || malformed(reader, "expected a comma or ]");
}

static bool read_value(Reader *reader, int depth) {
    if (depth > JSON_MAX_DEPTH)
        return cf_fail(reader->error, CF_ERROR_TOO_LARGE,
                       "the JSON is nested deeper than the limit of %d", JSON_MAX_DEPTH);
    if (++reader->values > JSON_MAX_VALUES)
        return cf_fail(reader->error, CF_ERROR_TOO_LARGE,
                       "the JSON has more than the limit of %d values", JSON_MAX_VALUES);
    if (take_mark(reader, "\""))
        return read_string(reader);
    if (take(reader, "{"))
        return read_members(reader, depth + 1, NULL, NULL);
    if (take(reader, "["))
        return read_elements(reader, depth + 1);
    return take_word(reader, "true") || take_word(reader, "false") || take_word(reader, "null") ||
           read_number(reader);
}

Span json_trim(Span text) {
    return span_trim(span_after(text, span_starts(text, "\xEF\xBB\xBF") ? 3 : 0));
}

static bool read_object(Span text, int depth, JsonVisitor visit, void *context, GError **error) {
    if (span_starts(text, "\xFF\xFE") || span_starts(text, "\xFE\xFF"))
        return api_fail(error, API_MALFORMED, "the JSON is in UTF-16; save it as UTF-8");
    Span object = json_trim(text);
    Reader reader = {text.data, object.data, object.data + object.size, 0, error};
    if (!take(&reader, "{"))
        return malformed(&reader, "expected an object");
    return read_members(&reader, depth, visit, context) &&
           (reader.at == reader.end || malformed(&reader, "there is more after the object"));
}

bool json_read_object(Span text, JsonVisitor visit, void *context, GError **error) {
    return read_object(text, 1, visit, context, error);
}

Span json_string(Span string, char **copy) {
    if (!memchr(string.data, '\\', string.size))
        return (Span){string.data + 1, string.size - 2};
    g_autoptr(cJSON) parsed = cJSON_ParseWithLength(string.data, string.size);
    *copy = g_strdup(parsed ? parsed->valuestring : "");
    return span_of(*copy);
}

static const char *repeated_name(const cJSON *parent) {
    g_autoptr(GHashTable) names =
        cJSON_IsObject(parent) ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    const char *repeated = NULL;
    for (const cJSON *child = parent->child; child && !repeated; child = child->next)
        repeated =
            names && !g_hash_table_add(names, child->string) ? child->string : repeated_name(child);
    return repeated;
}

/* cJSON_Minify loses its place at a string that ends with a backslash. */
static char *without_space(Span text) {
    char *compact = g_malloc(text.size + 1), *out = compact;
    bool quoted = false;
    for (const char *at = text.data; at < text.data + text.size; at++) {
        quoted ^= *at == '"';
        if (*at == '\\')
            *out++ = *at++;
        if (quoted || !g_ascii_isspace(*at))
            *out++ = *at;
    }
    *out = '\0';
    return compact;
}

char *json_compact_object(Span text, GError **error) {
    /* One level down, where it will lie in an export that must import again. */
    if (!read_object(text, 2, NULL, NULL, error))
        return NULL;
    g_autofree char *compact = without_space(json_trim(text));
    g_autoptr(cJSON) object = cJSON_Parse(compact);
    if (!object)
        return cf_fail_null(error, CF_ERROR_NO_MEMORY, "out of memory for the JSON");
    const char *repeated = repeated_name(object);
    if (repeated)
        return cf_fail_null(error, CF_ERROR_INVALID, "\"%.64s\" is there twice", repeated);
    return g_steal_pointer(&compact);
}
