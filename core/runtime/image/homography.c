#include "core/runtime/image/homography.h"

#include <math.h>

/* In lengths of the picture's longer side: a phone's main camera, and how far others stray. */
static const double USUAL_FOCAL_LENGTH = 0.85, FOCAL_STEP = 1.05;
enum { SHORTER_STEPS = 8, LONGER_STEPS = 28 };
/* The cosine of a corner is known to about 0.02, and the focal length's logarithm to about 0.4. */
static const double PRIOR_WEIGHT = 0.02 / 0.4;

/* The closed form for the unit square, with the columns then scaled. */
CfHomography cf_homography_onto(CfPoint size, const CfPoint corners[4]) {
    CfPoint a = corners[0], b = corners[1], c = corners[2], d = corners[3];
    double sum_x = a.x - b.x + c.x - d.x, sum_y = a.y - b.y + c.y - d.y;
    double area = (double)(b.x - c.x) * (d.y - c.y) - (double)(d.x - c.x) * (b.y - c.y);
    double g = (sum_x * (d.y - c.y) - (d.x - c.x) * sum_y) / area;
    double h = ((b.x - c.x) * sum_y - sum_x * (b.y - c.y)) / area;
    return (CfHomography){{{(b.x - a.x + g * b.x) / size.x, (d.x - a.x + h * d.x) / size.y, a.x},
                           {(b.y - a.y + g * b.y) / size.x, (d.y - a.y + h * d.y) / size.y, a.y},
                           {g / size.x, h / size.y, 1}}};
}

/* The adjugate, since the matrix's scale does not matter. */
CfHomography cf_homography_invert(const CfHomography *map) {
    CfHomography inverse;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            inverse.m[j][i] = map->m[(i + 1) % 3][(j + 1) % 3] * map->m[(i + 2) % 3][(j + 2) % 3] -
                              map->m[(i + 1) % 3][(j + 2) % 3] * map->m[(i + 2) % 3][(j + 1) % 3];
    return inverse;
}

CfPoint cf_homography_apply(const CfHomography *map, CfPoint point) {
    double out[3];
    for (int i = 0; i < 3; i++)
        out[i] = map->m[i][0] * point.x + map->m[i][1] * point.y + map->m[i][2];
    return (CfPoint){out[0] / out[2], out[1] / out[2]};
}

/* With focal length f, the rectangle's sides point along the columns (x, y, f w) of the map from
 * the unit square. f is the one that best makes them perpendicular, near the usual one. */
float cf_rectangle_aspect(const CfPoint corners[4], CfPoint size) {
    CfPoint centred[4];
    for (int i = 0; i < 4; i++)
        centred[i] = (CfPoint){corners[i].x - size.x / 2, corners[i].y - size.y / 2};
    CfHomography map = cf_homography_onto((CfPoint){1, 1}, centred);
    double least_cost = INFINITY, aspect = 1;
    for (int step = -SHORTER_STEPS; step <= LONGER_STEPS; step++) {
        double focal = USUAL_FOCAL_LENGTH * fmaxf(size.x, size.y) * pow(FOCAL_STEP, step);
        double across = 0, down = 0, product = 0;
        for (int i = 0; i < 3; i++) {
            double weight = i < 2 ? 1 : focal * focal;
            across += weight * map.m[i][0] * map.m[i][0];
            down += weight * map.m[i][1] * map.m[i][1];
            product += weight * map.m[i][0] * map.m[i][1];
        }
        double cost = hypot(product / sqrt(across * down), PRIOR_WEIGHT * step * log(FOCAL_STEP));
        if (cost < least_cost) {
            least_cost = cost;
            aspect = sqrt(across / down);
        }
    }
    return aspect;
}
