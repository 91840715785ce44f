/* CSV text as rows of cells. */
#pragma once

#include "core/runtime/base/error.h"

enum { CF_MAX_COLUMNS = 1000 };

/* The text of a UTF-8 file, or of a UTF-16 file with a byte order mark, with "\n" for every line
 * end. On failure `line` is the line at fault, or 0. The caller frees the text. */
char *cf_table_text(GBytes *bytes, size_t *line, GError **error);

/* Gets a row's cells, less surrounding blanks, and returns false to stop. */
typedef bool (*CfRowReader)(const GPtrArray *cells, void *context, GError **error);

/* Reads each row of `text` that has a filled cell. `line` comes in as the number of the first
 * line, and is that of the current row's start during each call and after a failure. */
bool cf_table_read(const char *text, char separator, size_t *line, CfRowReader read, void *context,
                   GError **error);
