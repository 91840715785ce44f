/* Inflating is two thirds of the time that a scanned page takes, and libdeflate does it about three
 * times as fast as the zlib inside libpng, but only in one piece. So the file is copied with its
 * pixel data inflated, as deflate's stored blocks, and libpng reads that copy. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* `size` is that of the filtered rows. The copy's CRC is blank, as the file's have been
 * checked. NULL if the data is not exactly that long or is damaged, which libpng can then explain.
 * The caller releases the copy. */
GBytes *cf_png_inflated(const uint8_t *file, size_t file_size, size_t size);
