/* Numbers as spreadsheets write them. What a number would not preserve stays text: leading zeros
 * or a plus sign, as in badges and telephone numbers, and more digits than a double holds. */
#pragma once

#include <stdbool.h>

typedef enum {
    CF_CELL_TEXT,
    CF_CELL_NUMBER,
    CF_CELL_AMBIGUOUS, /* such as 1,234 in a file that shows no decimal comma */
} CfCellKind;

/* Whether the cell is a number whose comma can only mark decimals. */
bool cf_cell_has_decimal_comma(const char *cell);

/* `decimal_commas` says whether any cell of the file has one. */
CfCellKind cf_cell_number(const char *cell, bool decimal_commas, double *number);
