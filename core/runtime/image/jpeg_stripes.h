/* Cuts a JPEG's one scan into stripes that decode apart. Many cameras write restart markers, and
 * what follows one depends on nothing before it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *data; /* its entropy code, and whatever follows in the file */
    size_t size;
    size_t rows, units_per_row; /* of minimum coded units */
    size_t restart_interval;    /* in those units; 0 for none */
} CfJpegScan;

typedef struct {
    size_t offset; /* in the scan's data; the next marker is the first of its cycle of eight */
    size_t first_row, end_row;
} CfJpegStripe;

/* Writes 1 to `most` stripes of about equal height, and returns how many. */
size_t cf_jpeg_stripes(CfJpegScan scan, size_t most, CfJpegStripe *stripes);
