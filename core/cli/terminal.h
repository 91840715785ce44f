/* Results go to standard output; progress and remarks go to standard error. */
#pragma once

#include "core/runtime/base/json.h"
#include "core/runtime/base/progress.h"

#include <stdio.h>

/* Prints a line. Control characters, which names from files may hold, become "?". */
void say(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

void print_json(const cJSON *json);

/* One line that is redrawn on a terminal, and a line every few seconds elsewhere. */
extern const CfProgress terminal_progress;

/* Text in aligned columns: the first to the left, the others to the right. */
typedef GPtrArray Grid;
Grid *grid_new(void);
/* With a first row; `titles` ends in NULL. */
Grid *grid_titled(const char *const *titles);
void grid_row(Grid *grid);
void grid_cell(Grid *grid, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Prints it and frees it. */
void grid_finish(Grid *grid);
