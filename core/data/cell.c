#include "core/data/cell.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

static GRegex *plain, *grouped, *ambiguous;

static void compile_patterns(void) {
    plain = g_regex_new("^-?(?:(?:0|[1-9]\\d*)(?:[.,]\\d+)?|\\.\\d+)(?:[eE][-+]\\d+)?$",
                        G_REGEX_RAW, 0, NULL);
    grouped = g_regex_new("^-?[1-9]\\d{0,2}(?:(?:,\\d{3})+\\.|(?:\\.\\d{3})+,)\\d+$", G_REGEX_RAW,
                          0, NULL);
    ambiguous = g_regex_new("^-?[1-9]\\d{0,2}[.,]\\d{3}$", G_REGEX_RAW, 0, NULL);
}

/* The last point or comma, which in a number marks its decimals; NULL if there is none. */
static const char *last_mark(const char *text) {
    const char *mark = NULL;
    for (; *text; text++)
        if (*text == '.' || *text == ',')
            mark = text;
    return mark;
}

static bool is_written_as_number(const char *text) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_patterns);
    return !text[strspn(text, "0123456789.,eE+-")] &&
           (g_regex_match(plain, text, 0, NULL) || g_regex_match(grouped, text, 0, NULL));
}

bool cf_cell_has_decimal_comma(const char *text) {
    const char *mark = last_mark(text);
    return mark && *mark == ',' && is_written_as_number(text) &&
           !g_regex_match(ambiguous, text, 0, NULL);
}

CfCellKind cf_cell_number(const char *text, bool decimal_commas, double *number) {
    if (!is_written_as_number(text))
        return CF_CELL_TEXT;
    const char *mark = last_mark(text);
    if (mark && (*mark == ',') != decimal_commas && g_regex_match(ambiguous, text, 0, NULL))
        return CF_CELL_AMBIGUOUS;
    g_autoptr(GString) bare = g_string_new(NULL);
    for (const char *at = text; *at; at++)
        if (at == mark || (*at != '.' && *at != ','))
            g_string_append_c(bare, at == mark ? '.' : *at);
    *number = g_ascii_strtod(bare->str, NULL);
    bool is_too_long = strspn(text + (*text == '-'), "0123456789") > DBL_DIG;
    return isfinite(*number) && !is_too_long ? CF_CELL_NUMBER : CF_CELL_TEXT;
}
