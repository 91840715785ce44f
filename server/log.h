/* One line for each event, on standard error. Never pass a subject's name, a URL or a secret. */
#pragma once

#include <glib.h>

typedef enum { LEVEL_ERROR, LEVEL_WARNING, LEVEL_INFO, LEVEL_REQUEST, LEVEL_COUNT } LogLevel;

/* Ends with NULL. */
extern const char *const LOG_LEVEL_NAMES[LEVEL_COUNT + 1];

/* Leaves out what is less urgent than `level`. Call it before any thread starts. */
void log_set_level(LogLevel level);

void log_write(LogLevel level, const char *format, ...) G_GNUC_PRINTF(2, 3);
