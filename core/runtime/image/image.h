/* Pixels and plane geometry. Coordinates are continuous, with (0, 0) at the top-left corner of
 * the top-left pixel, so that scaling a picture scales its coordinates. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Contiguous rows of 8-bit pixels: one channel for grey, or three in RGB order. */
typedef struct {
    int width, height, channels;
    uint8_t *pixels;
} CfImage;

/* The caller clears each of these. The pixels of a new image are not initialised. */
CfImage cf_image_new(int width, int height, int channels);
CfImage cf_image_mirrored(const CfImage *image); /* left to right */
CfImage cf_image_copy(const CfImage *image);
CfImage cf_image_transposed(const CfImage *image);
CfImage cf_image_grey(const CfImage *image); /* the mean of the channels */
void cf_image_clear(CfImage *image);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfImage, cf_image_clear)

typedef struct {
    float x, y;
} CfPoint;

float cf_point_distance(CfPoint from, CfPoint to);
CfPoint cf_point_mean(const CfPoint *points, int count);

/* A rotation, scaling and shift: (x, y) goes to (a x - b y + dx, b x + a y + dy). */
typedef struct {
    float a, b, dx, dy;
} CfSimilarity;

CfPoint cf_similarity_apply(CfSimilarity map, CfPoint point);
CfSimilarity cf_similarity_invert(CfSimilarity map);
CfSimilarity cf_similarity_chain(CfSimilarity first, CfSimilarity then);
float cf_similarity_scale(CfSimilarity map);

/* The map with this rotation and scaling that takes `from` to `to`. */
CfSimilarity cf_similarity_pinned(float a, float b, CfPoint from, CfPoint to);

/* The least-squares map that takes `from` to `to`; exact for two points. */
CfSimilarity cf_similarity_fit(const CfPoint *from, const CfPoint *to, int count);
