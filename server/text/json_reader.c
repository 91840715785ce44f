#include "server/text/json_reader.h"

#include <math.h>

enum { MAX_NUMBER_LENGTH = 63 }; /* cJSON reads no more */

typedef struct {
    const char *start, *at, *end;
    size_t values;
    GError **error;
    GString *compact; /* if not NULL, it gets the text up to `copied`, without space */
    const char *copied;
    GArray *numbers; /* if not NULL, it gets the Span of each number */
} Reader;

static bool malformed(const Reader *reader, const char *cause) {
    return cf_fail(reader->error, (CfStatus)JSON_MALFORMED, "malformed JSON at byte %td: %s",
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
    if (reader->compact)
        g_string_append_len(reader->compact, reader->copied, reader->at - reader->copied);
    while (take(reader, " \t\r\n"))
        continue;
    reader->copied = reader->at;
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
    Span number = span_between(start, reader->at);
    if (reader->numbers)
        g_array_append_val(reader->numbers, number);
    g_autofree char *text = g_strndup(start, MIN(number.size, MAX_NUMBER_LENGTH + 1));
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

static bool visit_value(Reader *reader, int depth, Span name, JsonVisitor visit, void *context) {
    skip_space(reader);
    const char *start = reader->at;
    return read_value(reader, depth) &&
           (!visit || visit(name, span_between(start, reader->at), context, reader->error));
}

static bool read_member(Reader *reader, int depth, JsonVisitor visit, void *context) {
    if (!take_mark(reader, "\""))
        return malformed(reader, "expected a name in double quotes");
    const char *start = reader->at - 1;
    if (!read_string(reader))
        return false;
    Span name = span_between(start, reader->at);
    if (!take_mark(reader, ":"))
        return malformed(reader, "expected a colon");
    return visit_value(reader, depth, name, visit, context);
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

static bool read_elements(Reader *reader, int depth, JsonVisitor visit, void *context) {
    if (take_mark(reader, "]"))
        return true;
    do {
        if (!visit_value(reader, depth, span_of(""), visit, context))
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
        return read_elements(reader, depth + 1, NULL, NULL);
    return take_word(reader, "true") || take_word(reader, "false") || take_word(reader, "null") ||
           read_number(reader);
}

Span json_trim(Span text) {
    return span_trim(span_after(text, span_starts(text, "\xEF\xBB\xBF") ? 3 : 0));
}

/* `reader` comes with only its outputs set. */
static bool read_object(Reader reader, Span text, int depth, JsonVisitor visit, void *context) {
    if (span_starts(text, "\xFF\xFE") || span_starts(text, "\xFE\xFF"))
        return cf_fail(reader.error, (CfStatus)JSON_MALFORMED,
                       "the JSON is in UTF-16; save it as UTF-8");
    Span object = json_trim(text);
    reader.start = text.data;
    reader.at = reader.copied = object.data;
    reader.end = object.data + object.size;
    if (!take(&reader, "{"))
        return malformed(&reader, "expected an object");
    if (!read_members(&reader, depth, visit, context))
        return false;
    if (reader.at != reader.end)
        return malformed(&reader, "there is more after the object");
    skip_space(&reader); /* which copies the rest */
    return true;
}

bool json_read_object(Span text, JsonVisitor visit, void *context, GError **error) {
    return read_object((Reader){.error = error}, text, 1, visit, context);
}

bool json_read_array(Span array, JsonVisitor visit, void *context, GError **error) {
    Reader reader = {array.data, array.data + 1, array.data + array.size, .error = error};
    return read_elements(&reader, 1, visit, context);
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

char *json_compact_object(Span text, GError **error) {
    g_autoptr(GString) compact = g_string_sized_new(text.size);
    /* One level down, where it will lie in an export that must import again. */
    if (!read_object((Reader){.error = error, .compact = compact}, text, 2, NULL, NULL))
        return NULL;
    g_autoptr(cJSON) object = cJSON_Parse(compact->str);
    if (!object)
        return cf_fail_null(error, CF_ERROR_NO_MEMORY, "out of memory for the JSON");
    const char *repeated = repeated_name(object);
    if (repeated)
        return cf_fail_null(error, CF_ERROR_INVALID, "\"%.64s\" is there twice", repeated);
    return g_string_free(g_steal_pointer(&compact), false);
}

/* The tree has its numbers in the order of the text. Returns the first that was not used. */
static const Span *keep_digits(cJSON *json, const Span *number) {
    if (cJSON_IsNumber(json)) {
        json->type = cJSON_Raw;
        json->valuestring = span_copy(*number);
        return number + 1;
    }
    for (cJSON *child = json->child; child; child = child->next)
        number = keep_digits(child, number);
    return number;
}

cJSON *json_parse_exactly(const char *text) {
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(Span));
    cJSON *json = cJSON_Parse(text);
    if (json && read_object((Reader){.numbers = numbers}, span_of(text), 1, NULL, NULL))
        keep_digits(json, (const Span *)numbers->data);
    return json;
}
