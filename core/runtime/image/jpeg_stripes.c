#include "core/runtime/image/jpeg_stripes.h"

#include <string.h>

enum { MARK = 0xFF, FIRST_RESTART = 0xD0, RESTART_CYCLE = 8 };

/* Moves past the next marker and returns its code, or 0 at the end. In entropy code a zero
 * follows a mark that is data, and further marks are padding. */
static uint8_t next_marker(const CfJpegScan *scan, size_t *offset) {
    while (*offset + 1 < scan->size) {
        const uint8_t *mark = memchr(scan->data + *offset, MARK, scan->size - *offset - 1);
        if (!mark)
            break;
        *offset = mark + 1 - scan->data;
        if (mark[1] != 0 && mark[1] != MARK)
            return scan->data[(*offset)++];
    }
    return 0;
}

/* A marker out of turn ends the cutting, and is left for the last stripe's decoder to judge. */
size_t cf_jpeg_stripes(CfJpegScan scan, size_t most, CfJpegStripe *stripes) {
    size_t count = 1, offset = 0, restarts = 0;
    stripes[0] = (CfJpegStripe){0, 0, scan.rows};
    while (scan.restart_interval && count < most &&
           next_marker(&scan, &offset) == FIRST_RESTART + restarts % RESTART_CYCLE) {
        size_t units = ++restarts * scan.restart_interval, row = units / scan.units_per_row;
        if (row >= scan.rows)
            break;
        if (restarts % RESTART_CYCLE || units % scan.units_per_row ||
            row < scan.rows * count / most)
            continue;
        stripes[count - 1].end_row = row;
        stripes[count++] = (CfJpegStripe){offset, row, scan.rows};
    }
    return count;
}
