#include "server/text/json_writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { NUMBER_SIZE = 48 };

static void begin_value(GString *json, const char *name) {
    if (json->len && !strchr("{[\n", json->str[json->len - 1]))
        g_string_append_c(json, ',');
    if (name) {
        g_string_append_c(json, '"');
        g_string_append(json, name);
        g_string_append(json, "\":");
    }
}

void json_open(GString *json, const char *name, char bracket) {
    begin_value(json, name);
    g_string_append_c(json, bracket);
}

void json_close(GString *json, char bracket) {
    g_string_append_c(json, bracket);
}

void json_put_raw(GString *json, const char *name, const char *value) {
    begin_value(json, name);
    g_string_append(json, value ? value : "null");
}

void json_put_text(GString *json, const char *name, const char *text) {
    if (!text) {
        json_put_raw(json, name, NULL);
        return;
    }
    json_open(json, name, '"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            g_string_append_c(json, '\\');
        if ((unsigned char)*text < ' ')
            g_string_append_printf(json, "\\u%04x", *text);
        else
            g_string_append_c(json, *text);
    }
    json_close(json, '"');
}

void json_put_bool(GString *json, const char *name, bool value) {
    json_put_raw(json, name, value ? "true" : "false");
}

void json_put_integer(GString *json, const char *name, int64_t value) {
    char text[NUMBER_SIZE];
    snprintf(text, sizeof text, "%" PRId64, value);
    json_put_raw(json, name, text);
}

void json_put_number(GString *json, const char *name, double value) {
    char text[NUMBER_SIZE];
    json_put_raw(json, name,
                 isfinite(value) ? g_ascii_formatd(text, sizeof text, "%.9g", value) : NULL);
}

void json_put_exactly(GString *json, const char *name, double value) {
    static const char *const FORMATS[] = {"%.15g", "%.16g", "%.17g"};
    char text[NUMBER_SIZE];
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, FORMATS[i], value), NULL) == value)
            break;
    json_put_raw(json, name, isfinite(value) ? text : NULL);
}

void json_put_rounded(GString *json, const char *name, double value) {
    json_put_number(json, name, round(value * 100) / 100);
}

void json_put_time(GString *json, const char *name, int64_t time) {
    char text[NUMBER_SIZE];
    struct tm parts;
    gmtime_r(&(time_t){time / G_USEC_PER_SEC}, &parts);
    size_t length = strftime(text, sizeof text, "\"%FT%T", &parts);
    snprintf(text + length, sizeof text - length, ".%06dZ\"", (int)(time % G_USEC_PER_SEC));
    json_put_raw(json, name, time ? text : NULL);
}

void json_put_base64(GString *json, const char *name, const void *data, size_t size) {
    json_open(json, name, '"');
    size_t length = json->len;
    g_string_set_size(json, length + (size / 3 + 2) * 4);
    int state = 0, saved = 0;
    length += g_base64_encode_step(data, size, false, json->str + length, &state, &saved);
    length += g_base64_encode_close(false, json->str + length, &state, &saved);
    g_string_truncate(json, length);
    json_close(json, '"');
}
