/* How strangers score: for one pair of modalities, the chance that an impostor pair exceeds a
 * threshold. */
#pragma once

#include <stdbool.h>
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

/* The chance that one impostor pair scores above `score`. */
double cf_calibration_tail(const CfCalibration *calibration, double score);
