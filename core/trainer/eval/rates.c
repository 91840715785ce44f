/* Every rate is a mean over probes. One person's probes fail together, so its interval is Wilson's
 * at the effective count p (1 - p) / V, where V is the variance of the mean over people. */
#include "core/trainer/eval/metrics.h"

#include <math.h>

static const double Z_95 = 1.959964;

/* A rate of false matches is supported where it allows this many: with none seen in n tries, the
 * rate is below 3 / n with 95% confidence. */
static const double LEAST_FALSE_MATCHES = 3;

/* What a probe adds to a rate, from 0 to 1, or NAN where it takes no part. */
typedef double (*ProbeValue)(const CfOutcome *outcome, double limit);

typedef struct {
    double sum, count;
} Share;

/* `spread` is the probes' own sum of squares, which V takes as its least. */
static double effective_count(const Share *shares, size_t length, Share all, double spread) {
    double mean = all.sum / all.count, squares = 0, people = 0;
    for (size_t i = 0; i < length; i++) {
        squares += pow(shares[i].sum - mean * shares[i].count, 2);
        people += shares[i].count > 0;
    }
    return spread < 1e-9 ? people
                         : mean * (1 - mean) * all.count * all.count / MAX(squares, spread);
}

static CfRate wilson(double p, double count) {
    double pull = Z_95 * Z_95 / count;
    double centre = (p + pull / 2) / (1 + pull);
    double reach = sqrt(pull * (p * (1 - p) + pull / 4)) / (1 + pull);
    return (CfRate){true, p, CLAMP(centre - reach, 0, p), CLAMP(centre + reach, p, 1), NAN};
}

CfRate cf_metrics_mean(const CfMetrics *metrics, const double *values) {
    g_autofree Share *shares = g_new0(Share, metrics->person_count);
    Share all = {0};
    double squares = 0;
    for (size_t i = 0; i < metrics->probe_count; i++) {
        double value = values[i];
        if (isnan(value))
            continue;
        Share *share = &shares[metrics->outcomes[i].person];
        *share = (Share){share->sum + value, share->count + 1};
        all = (Share){all.sum + value, all.count + 1};
        squares += value * value;
    }
    if (all.count == 0)
        return (CfRate){.high = 1, .threshold = NAN};
    double spread = squares - all.sum * all.sum / all.count;
    return wilson(all.sum / all.count, effective_count(shares, metrics->person_count, all, spread));
}

static CfRate mean_of(const CfMetrics *metrics, ProbeValue value_of, double limit) {
    g_autofree double *values = g_new(double, metrics->probe_count + 1);
    for (size_t i = 0; i < metrics->probe_count; i++)
        values[i] = value_of(&metrics->outcomes[i], limit);
    return cf_metrics_mean(metrics, values);
}

static double ranked(const CfOutcome *outcome, double limit) {
    return outcome->mated ? (double)(outcome->rank && outcome->rank <= limit) : NAN;
}

CfRate cf_metrics_rank(const CfMetrics *metrics, size_t rank) {
    return mean_of(metrics, ranked, rank);
}

static double verified(const CfOutcome *outcome, double limit) {
    return outcome->mated ? (double)(outcome->rank && outcome->impostors_above <= limit) : NAN;
}

/* The lowest edge of a bin that at most `allowed` impostors reach. */
static double threshold_for(const CfMetrics *metrics, double allowed) {
    int bin = CF_SCORE_BINS;
    for (uint64_t above = 0; bin > 0; bin--) {
        above += metrics->impostor_bins[bin - 1];
        if (above > allowed)
            break;
    }
    return 2.0 * bin / CF_SCORE_BINS - 1;
}

/* Rounded down, except for the error of the product itself. */
static double allowed_of(double rate, double count) {
    return floor(rate * count + 1e-6);
}

CfRate cf_metrics_verified(const CfMetrics *metrics, double false_match_rate) {
    double allowed = allowed_of(false_match_rate, metrics->impostor_count);
    CfRate rate = mean_of(metrics, verified, allowed);
    rate.supported &= allowed >= LEAST_FALSE_MATCHES;
    rate.threshold = threshold_for(metrics, allowed);
    return rate;
}

static double impostors_beaten(const CfOutcome *outcome, double limit) {
    if (!outcome->mated)
        return NAN;
    return outcome->rank ? 1 - outcome->impostors_above / MAX(limit, 1) : 0;
}

CfRate cf_metrics_auc(const CfMetrics *metrics) {
    CfRate rate = mean_of(metrics, impostors_beaten, metrics->impostor_count);
    rate.supported &= metrics->impostor_count > 0;
    return rate;
}

/* The least rate e at which a share e of false matches leaves at most e of the probes missed. */
CfRate cf_metrics_eer(const CfMetrics *metrics) {
    double low = 0, high = 1, pairs = metrics->impostor_count;
    for (int step = 0; step < 40; step++) {
        double middle = (low + high) / 2;
        double missed = 1 - mean_of(metrics, verified, middle * pairs).value;
        *(missed <= middle ? &high : &low) = middle;
    }
    CfRate hits = cf_metrics_verified(metrics, high);
    double equal = round(high * 1e10) / 1e10;
    return (CfRate){cf_metrics_auc(metrics).supported, equal, MIN(equal, 1 - hits.high),
                    MAX(equal, 1 - hits.low), hits.threshold};
}

static double found(const CfOutcome *outcome, double limit) {
    return outcome->mated ? (double)(outcome->rank == 1 && outcome->genuine > limit) : NAN;
}

static int falling(const void *a, const void *b) {
    float x = *(const float *)a, y = *(const float *)b;
    return (x < y) - (x > y);
}

CfRate cf_metrics_found(const CfMetrics *metrics, double false_alarm_rate) {
    g_autofree float *tops = g_new(float, metrics->probe_count + 1);
    size_t searches = 0;
    for (size_t i = 0; i < metrics->probe_count; i++)
        if (metrics->outcomes[i].impostor >= 0)
            tops[searches++] = metrics->outcomes[i].impostor_score;
    qsort(tops, searches, sizeof *tops, falling);
    size_t allowed = (size_t)allowed_of(false_alarm_rate, searches);
    double threshold = allowed < searches ? tops[allowed] : -1;
    CfRate rate = mean_of(metrics, found, threshold);
    rate.threshold = threshold;
    rate.supported &= allowed >= LEAST_FALSE_MATCHES;
    return rate;
}
