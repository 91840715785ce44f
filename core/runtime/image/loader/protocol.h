/* What a program and its crossface-loader process say to each other, over a socket that is the
 * loader's standard input. A request is followed by the file. A successful reply to a request for
 * pixels is followed by their contiguous rows: grey or RGB, then alpha if any. */
#pragma once

#include "core/runtime/base/deadline.h"

#include <stdint.h>
#include <sys/socket.h>

/* A loader ends when it has had no request for this long. */
enum { CF_LOADER_IDLE_SECONDS = 30 };

/* The exit statuses of a loader that cannot serve. The last is the dynamic linker's. */
enum { CF_LOADER_NO_LIBVIPS = 125, CF_LOADER_NOT_CONFINED = 126, CF_LOADER_NO_LIBRARY = 127 };

typedef enum {
    CF_LOAD_TIFF,
    CF_LOAD_WEBP,
    CF_LOAD_GIF,
    CF_LOAD_HEIF,
    CF_LOAD_JPEG_2000,
    CF_LOAD_PDF,
} CfLoaderFormat;

typedef struct {
    uint32_t format, wants_pixels;
    uint64_t size;
    uint64_t memory, seconds; /* the limits: bytes, and processor time */
} CfLoaderRequest;

typedef struct {
    uint32_t failed, status; /* a CfStatus */
    char cause[200];
    int32_t width, height, orientation, pages;
    float resolution[2];    /* across and down */
    int32_t channels, bits; /* of the rows: 1 to 4, and 8 or 16 */
    int32_t stored_bytes;   /* of a pixel, as the file's codec gives it */
} CfLoaderReply;

/* Both move all the bytes, or fail because the other side has gone or `deadline` has passed. That
 * is seen only if the socket has a timeout. */
bool cf_loader_send(int socket, const void *data, size_t size, CfDeadline deadline);
bool cf_loader_receive(int socket, void *data, size_t size, CfDeadline deadline);
