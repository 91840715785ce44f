#include "core/image/image.h"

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
