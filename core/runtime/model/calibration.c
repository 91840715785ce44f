#include "core/runtime/model/calibration.h"

#include <glib.h>
#include <math.h>

enum { FEWEST_SCORES = 80, FEWEST_PAIRS = 20, FEWEST_ABOVE = 8 };

static const double LEAST_STEEPENING = 1.1, USUAL_STEEPENING = 1.2, MOST_STEEPENING = 1.3;
static const double TOP_HUNDREDTH = 2.326348; /* of a normal curve, in deviations */

double cf_normal_tail(double z) {
    return erfc(z / G_SQRT2) / 2;
}

double cf_normal_quantile(double tail) {
    double low = -8, high = 8;
    for (int step = 0; step < 24; step++) {
        double middle = (low + high) / 2;
        if (cf_normal_tail(middle) > tail)
            low = middle;
        else
            high = middle;
    }
    return high;
}

/* Hoare's selection. */
float cf_score_exceeded_by(float *scores, size_t count, double rate) {
    ptrdiff_t wanted = (ptrdiff_t)(rate * count), first = 0, last = (ptrdiff_t)count - 1;
    while (first < last) {
        float pivot = scores[wanted];
        ptrdiff_t up = first, down = last;
        while (up <= down) {
            while (scores[up] > pivot)
                up++;
            while (scores[down] < pivot)
                down--;
            if (up <= down) {
                float held = scores[up];
                scores[up++] = scores[down];
                scores[down--] = held;
            }
        }
        first = down < wanted ? up : first;
        last = wanted < up ? down : last;
    }
    return scores[wanted];
}

typedef struct {
    double z, score;
} Quantile;

static Quantile quantile(float *scores, size_t count, double rate) {
    return (Quantile){cf_normal_quantile(rate),
                      cf_fisher_z(cf_score_exceeded_by(scores, count, rate))};
}

static double slope(Quantile from, Quantile to) {
    return fmax((to.score - from.score) / (to.z - from.z), 1e-4);
}

CfCalibration cf_calibration_fit_repeated(float *scores, size_t count, int repeats) {
    double pairs = floor((double)count / repeats);
    if (count < FEWEST_SCORES || pairs < FEWEST_PAIRS)
        return (CfCalibration){0};
    double rate = CLAMP(FEWEST_ABOVE / pairs, 0.01, 0.1);
    Quantile anchor = quantile(scores, count, rate);
    double bulk =
        slope(quantile(scores, count, CLAMP(10 * FEWEST_ABOVE / pairs, 0.1, 0.9)), anchor);
    double tail = pairs * 0.001 < FEWEST_ABOVE ? 0 : slope(anchor, quantile(scores, count, 0.001));
    double scale = CLAMP(tail, LEAST_STEEPENING * bulk, MOST_STEEPENING * bulk);
    scale *= 1 + 1 / sqrt(pairs);
    double doubt = 1 / sqrt(sqrt(pairs));
    return (CfCalibration){pairs, anchor.score + (doubt - anchor.z) * scale, scale};
}

CfCalibration cf_calibration_fit(float *scores, size_t count) {
    return cf_calibration_fit_repeated(scores, count, 1);
}

/* Both curves pass through the same top hundredth. This is its place on the stored one. */
static double top_hundredth(double pairs) {
    return TOP_HUNDREDTH - 1 / sqrt(sqrt(pairs));
}

void cf_calibration_moments(const CfCalibration *calibration, double *mean, double *deviation) {
    *deviation = calibration->scale / USUAL_STEEPENING;
    *mean = calibration->location + top_hundredth(calibration->pairs) * calibration->scale -
            TOP_HUNDREDTH * *deviation;
}

CfCalibration cf_calibration_of_moments(double pairs, double mean, double deviation) {
    double scale = USUAL_STEEPENING * deviation;
    return (CfCalibration){pairs, mean + TOP_HUNDREDTH * deviation - top_hundredth(pairs) * scale,
                           scale};
}
