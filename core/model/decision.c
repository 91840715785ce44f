#include "core/model/decision.h"

#include <math.h>
#include <string.h>

/* A rate is seen in the data, not extrapolated, if this many impostor pairs would exceed it. */
enum { SUPPORTING_PAIRS = 3 };

/* The expected number of false matches, which bounds the chance of any, however the templates
 * are correlated. */
static double false_matches(const CfCalibration *calibrations, const size_t *templates, int count,
                            double threshold) {
    double expected = 0;
    for (int m = 0; m < count; m++)
        if (templates[m])
            expected += templates[m] * cf_calibration_tail(&calibrations[m], threshold);
    return expected;
}

static CfDecision decide(const CfCalibration *calibrations, const size_t *templates, int count,
                         double rate) {
    double low = -1, high = 1;
    for (int step = 0; step < 24; step++) {
        double middle = (low + high) / 2;
        *(false_matches(calibrations, templates, count, middle) > rate ? &low : &high) = middle;
    }
    CfDecision decision = {.decided = true, .threshold = high};
    for (int m = 0; m < count; m++)
        if (templates[m] &&
            calibrations[m].pairs * cf_calibration_tail(&calibrations[m], high) < SUPPORTING_PAIRS)
            decision.extrapolated = true;
    return decision;
}

CfDecision cf_decide(const CfModel *model, int probe_modality,
                     const size_t templates[CF_MAX_MODALITIES], double rate) {
    const CfCalibration *calibrations = model->calibration[probe_modality];
    size_t total = 0;
    for (int m = 0; m < model->modality_count; m++) {
        if (templates[m] && calibrations[m].pairs <= 0)
            return (CfDecision){.reason =
                                    "the model has no calibration for this pair of "
                                    "modalities; run crossface calibrate, or give a threshold"};
        total += templates[m];
    }
    if (total == 0)
        return (CfDecision){.reason = "there are no templates to compare with"};
    return decide(calibrations, templates, model->modality_count, rate);
}

void cf_decide_with_gallery(const CfModel *model, int probe_modality, const float *scores,
                            size_t count, size_t searched, double rate, CfDecision *decision) {
    if (!cf_is_photo(model->modalities[probe_modality].name))
        return;
    g_autofree float *sample = g_memdup2(scores, count * sizeof *scores);
    CfCalibration own = cf_calibration_fit(sample, count);
    if (own.pairs <= 0)
        return;
    CfDecision from_gallery = decide(&own, &searched, 1, rate);
    if (!decision->decided || from_gallery.threshold > decision->threshold)
        *decision = from_gallery;
}
