#include "core/runtime/image/png_inflate.h"

#include "core/runtime/base/memory.h"

#include <libdeflate.h>
#include <stdbool.h>
#include <string.h>

enum { SIGNATURE = 8, CHUNK_HEAD = 8, CHECKSUM = 4, ZLIB_HEAD = 2, BLOCK_HEAD = 5, BLOCK = 65535 };

static uint32_t big_endian(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

/* Joins the IDAT chunks, and returns the offset of the first; 0 if one is damaged. */
static size_t join_chunks(const uint8_t *file, size_t file_size, GByteArray *stream) {
    size_t first = 0;
    for (size_t at = SIGNATURE; at + CHUNK_HEAD + CHECKSUM <= file_size;) {
        const uint8_t *type = file + at + 4, *data = file + at + CHUNK_HEAD;
        size_t length = big_endian(file + at);
        bool has_pixels = memcmp(type, "IDAT", 4) == 0;
        if (first && !has_pixels)
            break;
        if (length > file_size - at - CHUNK_HEAD - CHECKSUM ||
            (has_pixels && libdeflate_crc32(0, type, 4 + length) != big_endian(data + length)))
            return 0;
        if (has_pixels) {
            first = first ? first : at;
            g_byte_array_append(stream, data, length);
        }
        at += CHUNK_HEAD + length + CHECKSUM;
    }
    return first;
}

/* Returns the stream's Adler-32, which it has checked; NULL on failure. */
static const uint8_t *inflate(const GByteArray *stream, uint8_t *out, size_t size) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    size_t used = 0;
    bool done = inflater && libdeflate_zlib_decompress_ex(inflater, stream->data, stream->len, out,
                                                          size, &used, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done ? stream->data + used - CHECKSUM : NULL;
}

/* Moves the rows, which lie further on in the same buffer, each block behind its head. */
static void store_blocks(uint8_t *out, const uint8_t *rows, size_t size) {
    for (size_t done = 0; done < size; done += BLOCK, out += BLOCK_HEAD + BLOCK) {
        uint16_t length = MIN(BLOCK, size - done), inverse = ~length;
        uint8_t head[] = {done + BLOCK >= size, length, length >> 8, inverse, inverse >> 8};
        memcpy(out, head, BLOCK_HEAD);
        memmove(out + BLOCK_HEAD, rows + done, length);
    }
}

GBytes *cf_png_inflated(const uint8_t *file, size_t file_size, size_t size) {
    g_autoptr(GByteArray) stream = g_byte_array_sized_new(file_size);
    size_t first = join_chunks(file, file_size, stream);
    size_t blocks = size + BLOCK_HEAD * ((size + BLOCK - 1) / BLOCK);
    size_t start = first + CHUNK_HEAD + ZLIB_HEAD;
    size_t copy_size = start + blocks + 2 * CHECKSUM;
    g_autofree uint8_t *copy = first ? cf_on_huge_pages(g_try_malloc(copy_size), copy_size) : NULL;
    const uint8_t *sum = copy ? inflate(stream, copy + start + blocks - size, size) : NULL;
    if (!sum)
        return NULL;
    uint32_t length = GUINT32_TO_BE(ZLIB_HEAD + blocks + CHECKSUM);
    memcpy(copy, file, first + CHUNK_HEAD);
    memcpy(copy + first, &length, sizeof length);
    memcpy(copy + first + CHUNK_HEAD, (uint8_t[]){0x78, 0x01}, ZLIB_HEAD);
    store_blocks(copy + start, copy + start + blocks - size, size);
    memcpy(copy + start + blocks, sum, CHECKSUM);
    memset(copy + start + blocks + CHECKSUM, 0, CHECKSUM);
    return g_bytes_new_take(g_steal_pointer(&copy), copy_size);
}
