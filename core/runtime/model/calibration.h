/* How strangers score: for one pair of modalities, as measured on held-out people. It is the prior
 * of a decision.
 *
 * Only the upper tail of impostor scores decides a threshold. So a normal curve is laid through two
 * upper quantiles, the top tenth and the top hundredth, rather than through the moments.
 * Few pairs cannot show those, and both quantiles then move down.
 *
 * Past the second, real tails are heavier than that curve, so its slope is raised: always a little,
 * and further if the top thousandth asks for it. That has a limit, because one person filed under
 * two names puts genuine scores among the top thousandth.
 *
 * Last, the curve widens and moves up by its own standard errors. Pairs are not independent, people
 * are, and n people make about n^2 pairs. */
#pragma once

#include <math.h>
#include <stddef.h>

typedef struct {
    double pairs;           /* impostor pairs behind the fit; 0 where there is no calibration */
    double location, scale; /* of a normal curve over atanh(score) */
} CfCalibration;

/* Fits impostor scores from held-out people, and reorders `scores`. Too few of them give an
 * empty calibration. */
CfCalibration cf_calibration_fit(float *scores, size_t count);

/* The same where each distinct pair was scored `repeats` times. */
CfCalibration cf_calibration_fit_repeated(float *scores, size_t count, int repeats);

/* The score that the share `rate` of `scores` exceeds; reorders them. */
float cf_score_exceeded_by(float *scores, size_t count, double rate);

/* The mean and deviation of atanh(score) that a calibration stands for, without its margins. */
void cf_calibration_moments(const CfCalibration *calibration, double *mean, double *deviation);

/* The inverse: the calibration that stands for these. */
CfCalibration cf_calibration_of_moments(double pairs, double mean, double deviation);

/* Fisher's transform, atanh: cosines are bounded, and nearer to normal once it has stretched them.
 */
static inline float cf_fisher_z(float cosine) {
    float bounded = fminf(fmaxf(cosine, -0.999999f), 0.999999f);
    return logf((1 + bounded) / (1 - bounded)) / 2;
}

/* The share of a standard normal curve above `z`, and its inverse. */
double cf_normal_tail(double z);
double cf_normal_quantile(double tail);
