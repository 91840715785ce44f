/* Writes JSON straight into the caller's string. `name` is a member's name, which needs no escapes,
 * or NULL within an array.
 *
 * cJSON is not used because replies and export lines are on the hot path. Building and printing its
 * tree for 1,000 candidates took three times as long (2.5 ms against 0.8 ms). */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

void json_open(GString *json, const char *name, char bracket);
void json_close(GString *json, char bracket);

/* For these two, a NULL value is null. */
void json_put_text(GString *json, const char *name, const char *text);
void json_put_raw(GString *json, const char *name, const char *value);

void json_put_bool(GString *json, const char *name, bool value);
void json_put_integer(GString *json, const char *name, int64_t value);
/* With the digits that a float32 needs; what is not finite is null. */
void json_put_number(GString *json, const char *name, double value);
/* With as many digits as it takes to read back the same double. */
void json_put_exactly(GString *json, const char *name, double value);
/* To two decimal places. */
void json_put_rounded(GString *json, const char *name, double value);
/* Microseconds since 1970, as RFC 3339 in UTC; 0 is null. */
void json_put_time(GString *json, const char *name, int64_t time);
void json_put_base64(GString *json, const char *name, const void *data, size_t size);
