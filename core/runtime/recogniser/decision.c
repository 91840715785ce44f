#include "core/runtime/recogniser/decision.h"

#include <stdlib.h>

/* What a prior's mean is worth, in scores: with no cohort, and against one. Its deviation is worth
 * one score for each person behind it, within limits. */
static const double PRIOR_WEIGHT = 1.5, YIELDING_WEIGHT = 0.5;
static const double MOST_PRIOR_DEGREES = 30, LEAST_PRIOR_DEGREES = 8;

/* Strangers of one group score this many deviations above the prior, besides the drift that they
 * are seen to share. Less of it survives a change of modality. */
static const double GROUP_MARGIN = 1.75, CROSS_MODAL_MARGIN = 0.5;

/* The least that is assumed of a pair of modalities with no calibration. */
static const double UNKNOWN_MEAN = 0.1, UNKNOWN_DEVIATION = 0.12;

/* Past the top hundredth, each further deviation makes a stranger ten times rarer. */
static const double KNEE_RATE = 0.01, KNEE = 2.326348;

/* Someone in the cohort who stands out this much may be the probe's own person. */
static const double ALIAS_RATE = 0.002;

/* The axes catch only a part of what two faces share, and drift widens the spread too: hence gains.
 * Clean pictures of one person share a little of the faults' axes, in deviations. */
static const double POPULATION_GAIN = 1.75, FAULT_GAIN = 8, FAULT_ALLOWANCE = 0.25;

/* A rate is seen in the data, not extrapolated, if this many pairs would exceed it. */
enum { SUPPORTING_PAIRS = 3 };

static double tail_at(double deviations) {
    return deviations < KNEE ? cf_normal_tail(deviations) : KNEE_RATE * pow(10, KNEE - deviations);
}

static double deviations_at(double tail) {
    return tail > KNEE_RATE ? cf_normal_quantile(tail) : KNEE + log10(KNEE_RATE / tail);
}

static double spread_of(const CfCurve *curve) {
    return curve->deviation * sqrt(1 + 1 / curve->weight);
}

/* Wallace's approximation takes t to a normal deviate u: u^2 = (n - 1/2) ln(1 + t^2 / n). */
static double chance_above(const CfCurve *curve, double z) {
    double t = (z - curve->mean) / spread_of(curve), n = curve->degrees;
    return tail_at(copysign(sqrt((n - 0.5) * log1p(t * t / n)), t));
}

static double exceeded_with(const CfCurve *curve, double chance) {
    double u = deviations_at(chance), n = curve->degrees;
    return curve->mean + spread_of(curve) * copysign(sqrt(n * expm1(u * u / (n - 0.5))), u);
}

static CfCurve calibrated_prior(const CfCalibration *calibration) {
    CfCurve prior = {.weight = PRIOR_WEIGHT, .pairs = calibration->pairs};
    cf_calibration_moments(calibration, &prior.mean, &prior.deviation);
    prior.degrees = CLAMP(sqrt(calibration->pairs), LEAST_PRIOR_DEGREES, MOST_PRIOR_DEGREES);
    return prior;
}

/* As high and as wide as anything known of the model, and weakly held. Random directions in d
 * dimensions have a deviation of 1 / sqrt(d). */
static CfCurve cautious_prior(const CfModel *model) {
    CfCurve prior = {UNKNOWN_MEAN, fmax(UNKNOWN_DEVIATION, 1 / sqrt(MAX(model->dimension, 1))),
                     YIELDING_WEIGHT, LEAST_PRIOR_DEGREES};
    for (int a = 0; a < model->modality_count; a++)
        for (int b = 0; b <= a; b++)
            if (model->calibration[a][b].pairs > 0) {
                CfCurve known = calibrated_prior(&model->calibration[a][b]);
                prior.mean = fmax(prior.mean, known.mean);
                prior.deviation = fmax(prior.deviation, known.deviation);
            }
    return prior;
}

/* Daemons hold a cohort in different orders, which changes the last bits of its sums. */
static double rounded(double value) {
    return rint(value * 1e6) / 1e6;
}

/* A probe may resemble only a minority of the cohort. So the variance is at least what the upper
 * half's fourth moment implies, which is 1.5 variances squared for a normal curve. */
static CfCurve updated(CfCurve prior, const float *z, size_t count) {
    if (count == 0)
        return prior;
    double n = (double)count, sum = 0, squares = 0, upper = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += z[i];
    double mean = sum / n;
#pragma omp simd reduction(+ : squares, upper)
    for (size_t i = 0; i < count; i++) {
        double off = z[i] - mean, above = (off + fabs(off)) / 2;
        squares += off * off;
        upper += above * above * above * above;
    }
    squares = fmax(squares, sqrt(n * upper / 1.5));
    double shift = mean - prior.mean, weight = YIELDING_WEIGHT;
    squares += prior.degrees * prior.deviation * prior.deviation +
               weight * n / (weight + n) * shift * shift;
    return (CfCurve){rounded(prior.mean + shift * n / (weight + n)),
                     rounded(sqrt(squares / (prior.degrees + n))), weight + n, prior.degrees + n,
                     prior.pairs + n};
}

static int rising(const void *first, const void *second) {
    float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

/* Moves the scores above `bound` to the end, in rising order, and returns how many are not. */
static size_t set_aside(float *z, size_t count, double bound) {
    size_t kept = count;
    for (size_t i = count; i-- > 0;)
        if (z[i] > bound) {
            float held = z[i];
            z[i] = z[--kept];
            z[kept] = held;
        }
    qsort(z + kept, count - kept, sizeof *z, rising);
    return kept;
}

/* Copies of one template score exactly alike. */
static size_t count_distinct(const float *sorted, size_t count) {
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        distinct += i == 0 || sorted[i] != sorted[i - 1];
    return distinct;
}

/* Aliases stand out from the prior and from everyone below them, so the curve takes in scores from
 * below until it meets a gap. But a whole gallery may lie beyond a prior that does not fit it. So
 * those above the gap may outnumber the rest only if n people score as the prior expects, and then
 * with no more than (n + 1)^2 pictures. Reorders `z`. */
static CfCurve updated_without_aliases(CfCurve prior, float *z, size_t count) {
    if (count == 0)
        return prior;
    size_t expected = set_aside(z, count, exceeded_with(&prior, ALIAS_RATE));
    for (size_t kept = expected;;) {
        CfCurve curve = updated(prior, z, kept);
        size_t before = kept;
        while (kept < count && chance_above(&curve, z[kept]) * (double)count > ALIAS_RATE)
            kept++;
        if (kept > before)
            continue;
        if (count_distinct(z + kept, count - kept) <= MAX(kept, (expected + 1) * (expected + 1)))
            return curve;
        kept++;
    }
}

/* The whole cohort corrects the prior. That in turn is the prior for those whom a filter lets
 * through, who may be a population of their own, and for groups where the model's is weak. */
static CfCurves read_cohort(CfCurve prior, CfCohort cohort, int modality) {
    float all[CF_MAX_COHORT], searched[CF_MAX_COHORT];
    size_t count = 0, searched_count = 0;
    for (size_t i = 0; i < cohort.count; i++) {
        if (cohort.scores[i].modality != modality)
            continue;
        searched[searched_count] = all[count] = cf_fisher_z(cohort.scores[i].score);
        searched_count += cohort.scores[i].searched;
        count++;
    }
    CfCurve whole = updated_without_aliases(prior, all, count);
    CfCurves curves = {whole, prior.degrees < MOST_PRIOR_DEGREES ? whole : prior};
    if (searched_count < count) {
        whole.weight = fmin(whole.weight, PRIOR_WEIGHT);
        whole.degrees = fmin(whole.degrees, MOST_PRIOR_DEGREES);
        curves.gallery = updated_without_aliases(whole, searched, searched_count);
    }
    return curves;
}

CfImpostors cf_impostors_of(const CfModel *model, int probe_modality, CfDrift probe_drift,
                            CfCohort cohort, size_t people) {
    CfImpostors impostors = {.people = MAX(people, 1), .caution = 1, .drift = probe_drift};
    for (int m = 0; m < model->modality_count; m++) {
        const CfCalibration *calibration = &model->calibration[probe_modality][m];
        CfCurve prior =
            calibration->pairs > 0 ? calibrated_prior(calibration) : cautious_prior(model);
        impostors.curves[m] = read_cohort(prior, cohort, m);
        impostors.curves[m].margin = m == probe_modality ? GROUP_MARGIN : CROSS_MODAL_MARGIN;
    }
    return impostors;
}

/* The prior's mean holds the drift of the people behind it, so only a larger one counts. */
static double group_mean(const CfCurves *curves, const CfDrift *one, const CfDrift *other) {
    double mean = curves->group.mean, deviation = curves->group.deviation;
    double population = cf_dot(one->population, other->population, CF_POPULATION_AXES);
    double faults = 0;
    for (int a = 0; a < CF_FAULT_AXES; a++) /* a fault moves a face up its axis, not down */
        faults += fmaxf(one->faults[a], 0) * fmaxf(other->faults[a], 0);
    return mean + curves->margin * deviation +
           fmax(POPULATION_GAIN * population - fmax(mean, 0), 0) +
           FAULT_GAIN * fmax(faults - FAULT_ALLOWANCE * deviation, 0);
}

/* The two kinds of strangers, and how many scores of each a stranger's search draws. */
typedef struct {
    const CfCurve *gallery;
    double group_mean, group_deviation;
    double tries, group_tries;
} Strangers;

/* Each person has an equal share of the rate, which that person's templates divide. A large group
 * shows in the cohort and a small one does not, so sqrt(n) of n people count as the probe's. */
static Strangers strangers_for(const CfImpostors *impostors, const CfComparison *comparison) {
    const CfCurves *curves = &impostors->curves[comparison->modality];
    double people = (double)impostors->people;
    double each = (double)(MAX(comparison->templates, 1) * impostors->caution);
    return (Strangers){&curves->gallery, group_mean(curves, &impostors->drift, &comparison->drift),
                       curves->group.deviation, each * people, each * sqrt(people)};
}

double cf_false_match_chance(const CfImpostors *impostors, const CfComparison *comparison) {
    Strangers all = strangers_for(impostors, comparison);
    double z = cf_fisher_z(comparison->score);
    double in_group = cf_normal_tail((z - all.group_mean) / all.group_deviation);
    return fmax(cf_chance_in(all.tries, chance_above(all.gallery, z)),
                cf_chance_in(all.group_tries, in_group));
}

CfThreshold cf_threshold(const CfImpostors *impostors, const CfComparison *comparison,
                         double rate) {
    Strangers all = strangers_for(impostors, comparison);
    double each = cf_chance_in(1 / all.tries, rate);
    double in_group = cf_normal_quantile(cf_chance_in(1 / all.group_tries, rate));
    double z =
        fmax(exceeded_with(all.gallery, each), all.group_mean + all.group_deviation * in_group);
    return (CfThreshold){tanh(z), all.gallery->pairs * each < SUPPORTING_PAIRS};
}

double cf_pair_threshold(const CfModel *model, int first, int second, double rate) {
    CfImpostors impostors = cf_impostors_of(model, first, (CfDrift){0}, (CfCohort){0}, 1);
    return cf_threshold(&impostors, &(CfComparison){.modality = second}, rate).score;
}
