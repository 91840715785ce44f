#include "core/runtime/image/image.h"

#include <math.h>

CfImage cf_image_new(int width, int height, int channels) {
    return (CfImage){width, height, channels, g_malloc_n((size_t)width * height, channels)};
}

CfImage cf_image_mirrored(const CfImage *image) {
    CfImage mirror = cf_image_new(image->width, image->height, image->channels);
    size_t step = image->channels, length = step * image->width;
    for (size_t row = 0; row < length * image->height; row += length)
        for (size_t x = 0; x < length; x += step)
            for (size_t channel = 0; channel < step; channel++)
                mirror.pixels[row + x + channel] = image->pixels[row + length - step - x + channel];
    return mirror;
}

CfImage cf_image_copy(const CfImage *image) {
    CfImage copy = *image;
    copy.pixels = g_memdup2(image->pixels, (size_t)image->width * image->height * image->channels);
    return copy;
}

CfImage cf_image_transposed(const CfImage *image) {
    size_t width = image->width, height = image->height, channels = image->channels;
    CfImage result = cf_image_new(image->height, image->width, image->channels);
    for (size_t channel = 0; channel < channels; channel++)
        for (size_t x = 0; x < width; x++) {
            const uint8_t *column = image->pixels + x * channels + channel;
            uint8_t *row = result.pixels + x * height * channels + channel;
            for (size_t y = 0; y < height; y++)
                row[y * channels] = column[y * width * channels];
        }
    return result;
}

CfImage cf_image_grey(const CfImage *image) {
    CfImage grey = cf_image_new(image->width, image->height, 1);
    for (size_t i = 0; i < (size_t)image->width * image->height; i++) {
        const uint8_t *pixel = image->pixels + i * image->channels;
        grey.pixels[i] = image->channels == 1 ? *pixel : (pixel[0] + pixel[1] + pixel[2] + 1) / 3;
    }
    return grey;
}

void cf_image_clear(CfImage *image) {
    g_free(image->pixels);
    *image = (CfImage){0};
}

float cf_point_distance(CfPoint from, CfPoint to) {
    return hypotf(to.x - from.x, to.y - from.y);
}

CfPoint cf_point_mean(const CfPoint *points, int count) {
    CfPoint sum = {0, 0};
    for (int i = 0; i < count; i++)
        sum = (CfPoint){sum.x + points[i].x, sum.y + points[i].y};
    return (CfPoint){sum.x / count, sum.y / count};
}

CfPoint cf_similarity_apply(CfSimilarity map, CfPoint point) {
    return (CfPoint){map.a * point.x - map.b * point.y + map.dx,
                     map.b * point.x + map.a * point.y + map.dy};
}

CfSimilarity cf_similarity_chain(CfSimilarity first, CfSimilarity then) {
    CfPoint shift = cf_similarity_apply(then, (CfPoint){first.dx, first.dy});
    return (CfSimilarity){then.a * first.a - then.b * first.b, then.a * first.b + then.b * first.a,
                          shift.x, shift.y};
}

float cf_similarity_scale(CfSimilarity map) {
    return hypotf(map.a, map.b);
}

CfSimilarity cf_similarity_pinned(float a, float b, CfPoint from, CfPoint to) {
    CfPoint moved = cf_similarity_apply((CfSimilarity){a, b, 0, 0}, from);
    return (CfSimilarity){a, b, to.x - moved.x, to.y - moved.y};
}

CfSimilarity cf_similarity_invert(CfSimilarity map) {
    float norm = map.a * map.a + map.b * map.b;
    return cf_similarity_pinned(map.a / norm, -map.b / norm, (CfPoint){map.dx, map.dy},
                                (CfPoint){0, 0});
}

/* With centred points as complex numbers, a + ib = sum(conj(from) to) / sum(|from|^2). */
CfSimilarity cf_similarity_fit(const CfPoint *from, const CfPoint *to, int count) {
    CfPoint from_mean = cf_point_mean(from, count), to_mean = cf_point_mean(to, count);
    double a = 0, b = 0, norm = 0;
    for (int i = 0; i < count; i++) {
        double x = from[i].x - from_mean.x, y = from[i].y - from_mean.y;
        double u = to[i].x - to_mean.x, v = to[i].y - to_mean.y;
        a += x * u + y * v;
        b += x * v - y * u;
        norm += x * x + y * y;
    }
    return cf_similarity_pinned(a / norm, b / norm, from_mean, to_mean);
}
