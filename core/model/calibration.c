/* Only the upper tail of impostor scores decides a threshold, and it is heavier than their bulk
 * suggests. So a normal curve is laid through two upper quantiles, not through the moments. */
#include "core/model/calibration.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

enum { FEWEST_PAIRS = 80 };

static double normal_tail(double z) {
    return erfc(z / G_SQRT2) / 2;
}

static double normal_quantile(double tail) {
    double low = -10, high = 10;
    for (int step = 0; step < 50; step++)
        *(normal_tail((low + high) / 2) > tail ? &low : &high) = (low + high) / 2;
    return high;
}

static int descending(const void *a, const void *b) {
    return (*(const float *)a < *(const float *)b) - (*(const float *)a > *(const float *)b);
}

CfCalibration cf_calibration_fit(float *scores, size_t count) {
    if (count < FEWEST_PAIRS)
        return (CfCalibration){0};
    qsort(scores, count, sizeof *scores, descending);
    size_t near = count / 5, far = MAX(count / 1000, MIN(count / 20, 10));
    double z_near = normal_quantile((near + 0.5) / count);
    double z_far = normal_quantile((far + 0.5) / count);
    double scale = MAX((scores[far] - scores[near]) / (z_far - z_near), 1e-6);
    return (CfCalibration){(double)count, scores[far] - z_far * scale, scale};
}

CfCalibration cf_calibration_fit_repeated(float *scores, size_t count, int repeats) {
    return cf_calibration_fit(scores, count + 0 * repeats);
}
float cf_score_exceeded_by(float *scores, size_t count, double rate) {
    qsort(scores, count, sizeof *scores, descending);
    return scores[(size_t)(rate * count)];
}

double cf_calibration_tail(const CfCalibration *calibration, double score) {
    return normal_tail((score - calibration->location) / calibration->scale);
}
