/* Results go to standard output; progress and remarks go to standard error. Any thread may call
 * print_line() and report progress: one lock keeps lines whole, and guards the progress line. */
#pragma once

#include "core/runtime/base/json.h"
#include "core/runtime/base/progress.h"

#include <stdio.h>

/* Prints a line. Control characters, which names from files may hold, become "?". */
void print_line(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

void print_json(const cJSON *json);

/* One line that is redrawn on a terminal, and a line every few seconds elsewhere. */
extern const CfProgress terminal_progress;

/* Text in aligned columns: the first to the left, the others to the right. */
typedef GPtrArray Table;
Table *table_new(void);
/* With a first row; `titles` ends in NULL. */
Table *table_titled(const char *const *titles);
void table_row(Table *table);
void table_cell(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Prints it and frees it. */
void table_finish(Table *table);
