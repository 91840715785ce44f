#include "core/trainer/data/cell.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

enum { MINUS_SIGN = 0x2212 };

static GRegex *plain, *grouped, *ambiguous, *group_gap;

static void compile_patterns(void) {
    plain = g_regex_new("^-?(?:(?:0|[1-9]\\d*)(?:[.,]\\d+)?|\\.\\d+)(?:[eE][-+]\\d+)?$",
                        G_REGEX_RAW, 0, NULL);
    grouped = g_regex_new("^-?[1-9]\\d{0,2}(?:(?:,\\d{3})+\\.|(?:\\.\\d{3})+,)\\d+$", G_REGEX_RAW,
                          0, NULL);
    group_gap = g_regex_new("(?<=\\d)[\u00a0\u202f\u2019'](?=\\d{3}\\b)", 0, 0, NULL);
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

/* Without the no-break spaces or apostrophes between thousands, and with ASCII digits and minus.
 * Ordinary spaces stay, as they are what telephone numbers have. */
static char *in_ascii(const char *cell) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_patterns);
    if (g_str_is_ascii(cell) && !strchr(cell, '\''))
        return g_strdup(cell);
    g_autofree char *joined = g_regex_replace_literal(group_gap, cell, -1, 0, "", 0, NULL);
    GString *text = g_string_new(NULL);
    for (const char *at = joined; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        int digit = g_unichar_digit_value(character);
        g_string_append_unichar(text, digit >= 0                ? (gunichar)('0' + digit)
                                      : character == MINUS_SIGN ? '-'
                                                                : character);
    }
    return g_string_free(text, false);
}

static bool is_written_as_number(const char *text) {
    return !text[strspn(text, "0123456789.,eE+-")] &&
           (g_regex_match(plain, text, 0, NULL) || g_regex_match(grouped, text, 0, NULL));
}

bool cf_cell_has_decimal_comma(const char *cell) {
    if (!strchr(cell, ','))
        return false;
    g_autofree char *text = in_ascii(cell);
    const char *mark = last_mark(text);
    return mark && *mark == ',' && is_written_as_number(text) &&
           !g_regex_match(ambiguous, text, 0, NULL);
}

CfCellKind cf_cell_number(const char *cell, bool decimal_commas, double *number) {
    g_autofree char *text = in_ascii(cell);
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
