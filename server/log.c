#include "server/log.h"

#include <stdio.h>
#include <time.h>

enum { LINE_SIZE = 2048 };

const char *const LOG_LEVEL_NAMES[LEVEL_COUNT + 1] = {"error", "warning", "info", "request"};

static LogLevel least_urgent = LEVEL_REQUEST;

void log_set_level(LogLevel level) {
    least_urgent = level;
}

static int write_prefix(char line[LINE_SIZE], LogLevel level) {
    gint64 now = g_get_real_time();
    struct tm parts;
    gmtime_r(&(time_t){now / G_USEC_PER_SEC}, &parts);
    int length = (int)strftime(line, LINE_SIZE, "%FT%T", &parts);
    return length + snprintf(line + length, LINE_SIZE - length, ".%03dZ %s ",
                             (int)(now / 1000 % 1000), LOG_LEVEL_NAMES[level]);
}

void log_write(LogLevel level, const char *format, ...) {
    if (level > least_urgent)
        return;
    char line[LINE_SIZE];
    int length = write_prefix(line, level);
    va_list values;
    va_start(values, format);
    g_vsnprintf(line + length, LINE_SIZE - length, format, values);
    va_end(values);
    for (; line[length]; length++)
        if (g_ascii_iscntrl(line[length]))
            line[length] = ' '; /* so that no text can forge a line */
    line[length++] = '\n';
    fwrite(line, 1, length, stderr);
}
