/* Error rates of probes searched in a gallery. The rates are exact, a tie counts against the probe,
 * and memory grows with the pictures and not with their pairs. */
#pragma once

#include "core/trainer/eval/scores.h"

#include <stdint.h>

/* How one probe fared. */
typedef struct {
    int person;
    bool mated;  /* the person is meant to be in the gallery; else the probe is a stranger's */
    size_t rank; /* of the own subject, from 1; 0 where there is no score against it */
    float genuine;
    uint64_t impostors_above; /* impostor pairs, of all probes, that score `genuine` or more */
    int impostor;             /* the best-scoring other person, or -1 */
    float impostor_score;
} CfOutcome;

enum { CF_SCORE_BINS = 1 << 14 }; /* over scores from -1 to 1 */

static inline int cf_score_bin(float score) {
    int bin = (int)((score + 1) * (CF_SCORE_BINS / 2.0F));
    return CLAMP(bin, 0, CF_SCORE_BINS - 1);
}

typedef struct {
    size_t probe_count; /* the probes' rows, and then the refused ones */
    CfOutcome *outcomes;
    size_t person_count;
    size_t subject_count; /* enrolled */
    uint64_t impostor_count;
    uint64_t impostor_bins[CF_SCORE_BINS];
} CfMetrics;

/* Compares by cosine. */
CfMetrics *cf_metrics_new(const CfLabelled *gallery, const CfLabelled *probes);
CfMetrics *cf_metrics_of(const CfScores *scores);
void cf_metrics_free(CfMetrics *metrics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfMetrics, cf_metrics_free)

/* A fraction with its 95% confidence interval, which takes people and not pictures as
 * independent. `value` is still filled in where too few pairs support it. */
typedef struct {
    bool supported;
    double value, low, high;
    double threshold; /* NAN for a rate that has none */
} CfRate;

/* The mean of each probe's value, from 0 to 1, or NAN where the probe takes no part. */
CfRate cf_metrics_mean(const CfMetrics *metrics, const double *values);

/* Mated probes whose subject is among the first `rank` candidates. */
CfRate cf_metrics_rank(const CfMetrics *metrics, size_t rank);

/* Mated probes that are verified at the threshold which this share of impostor pairs passes. */
CfRate cf_metrics_verified(const CfMetrics *metrics, double false_match_rate);

CfRate cf_metrics_auc(const CfMetrics *metrics);
CfRate cf_metrics_eer(const CfMetrics *metrics);

/* Open set: mated probes whose subject comes first and passes the threshold which this share of
 * strangers' searches passes. A mated probe also counts as a stranger, without its subject. */
CfRate cf_metrics_found(const CfMetrics *metrics, double false_alarm_rate);
