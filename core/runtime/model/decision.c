#include "core/runtime/model/decision.h"

#include <math.h>

/* What a calibration is worth, in scores. Its mean gives way sooner to a cohort that scores higher
 * than to one that scores lower. */
static const double PRIOR_WEIGHT = 1.5, YIELDING_WEIGHT = 0.5;
static const double MOST_PRIOR_DEGREES = 30, LEAST_PRIOR_DEGREES = 8;

/* The least that is assumed of a pair of modalities with no calibration. */
static const double UNKNOWN_MEAN = 0.1, UNKNOWN_DEVIATION = 0.12;

/* Past the top hundredth, each further deviation makes a stranger ten times rarer. */
static const double KNEE_RATE = 0.01, KNEE = 2.326348;

/* A cohort may hold the probe's own person under so many other names, which stand out this much. */
enum { MOST_ALIASES = 3 };
static const double ALIAS_RATE = 0.002;

/* Faults that two pictures share raise their score, and widen its spread too: hence a gain above 1.
 * Clean pictures of one person share a little of those axes, in deviations. */
static const double FAULT_GAIN = 3, FAULT_ALLOWANCE = 0.2;

/* Of the strangers' deviation, what is left once their drift is known. */
static const double DEVIATION_LEFT = 0.85;

/* A rate is seen in the data, not extrapolated, if this many pairs would exceed it. */
enum { SUPPORTING_PAIRS = 3 };

static double tail_at(double deviations) {
    return deviations < KNEE ? cf_normal_tail(deviations) : KNEE_RATE * pow(10, KNEE - deviations);
}

static double deviations_at(double tail) {
    return tail > KNEE_RATE ? cf_normal_quantile(tail) : KNEE + log10(KNEE_RATE / tail);
}

static double spread_of(const CfPosterior *posterior) {
    return posterior->deviation * sqrt(1 + 1 / posterior->weight);
}

/* Wallace's approximation takes t to a normal deviate u: u^2 = (n - 1/2) ln(1 + t^2 / n). */
static double chance_above(const CfPosterior *posterior, double z) {
    double t = (z - posterior->mean) / spread_of(posterior), n = posterior->degrees;
    return tail_at(copysign(sqrt((n - 0.5) * log1p(t * t / n)), t));
}

static double exceeded_with(const CfPosterior *posterior, double chance) {
    double u = deviations_at(chance), n = posterior->degrees;
    return posterior->mean + spread_of(posterior) * copysign(sqrt(n * expm1(u * u / (n - 0.5))), u);
}

static CfPosterior calibrated_prior(const CfCalibration *calibration) {
    CfPosterior prior = {.weight = PRIOR_WEIGHT, .pairs = calibration->pairs};
    cf_calibration_moments(calibration, &prior.mean, &prior.deviation);
    prior.degrees = CLAMP(sqrt(calibration->pairs), LEAST_PRIOR_DEGREES, MOST_PRIOR_DEGREES);
    return prior;
}

/* As high and as wide as anything known of the model, and weakly held. Random directions in d
 * dimensions have a deviation of 1 / sqrt(d). */
static CfPosterior cautious_prior(const CfModel *model) {
    CfPosterior prior = {UNKNOWN_MEAN, fmax(UNKNOWN_DEVIATION, 1 / sqrt(MAX(model->dimension, 1))),
                         YIELDING_WEIGHT, LEAST_PRIOR_DEGREES};
    for (int a = 0; a < model->modality_count; a++)
        for (int b = 0; b <= a; b++)
            if (model->calibration[a][b].pairs > 0) {
                CfPosterior known = calibrated_prior(&model->calibration[a][b]);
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
static CfPosterior updated(CfPosterior prior, const float *z, size_t count) {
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
    double shift = mean - prior.mean, weight = shift > 0 ? YIELDING_WEIGHT : prior.weight;
    squares += prior.degrees * prior.deviation * prior.deviation +
               weight * n / (weight + n) * shift * shift;
    return (CfPosterior){rounded(prior.mean + shift * n / (weight + n)),
                         rounded(sqrt(squares / (prior.degrees + n))), weight + n,
                         prior.degrees + n, prior.pairs + n};
}

static void move_highest_last(float *z, size_t count) {
    size_t highest = 0;
    for (size_t i = 1; i < count; i++)
        highest = z[i] > z[highest] ? i : highest;
    float held = z[highest];
    z[highest] = z[count - 1];
    z[count - 1] = held;
}

/* Leaves out the highest few scores if they would be matches themselves. Reorders `z`. */
static CfPosterior updated_without_aliases(CfPosterior prior, float *z, size_t count) {
    size_t kept = count - MIN(MOST_ALIASES, count == 1 ? 1 : count / 2);
    for (size_t end = count; end > kept; end--)
        move_highest_last(z, end);
    CfPosterior rest = updated(prior, z, kept);
    while (kept < count && chance_above(&rest, z[kept]) * (double)count > ALIAS_RATE)
        kept++;
    return updated(prior, z, kept);
}

/* The whole cohort corrects the prior. That in turn is the prior for the part that was searched,
 * which a filter may have made a population of its own. */
static CfPosterior read_cohort(CfPosterior prior, CfCohort cohort, int modality) {
    float all[CF_MAX_COHORT], searched[CF_MAX_COHORT];
    size_t count = 0, searched_count = 0;
    for (size_t i = 0; i < cohort.count; i++) {
        if (cohort.scores[i].modality != modality)
            continue;
        searched[searched_count] = all[count] = cf_fisher_z(cohort.scores[i].score);
        searched_count += cohort.scores[i].searched;
        count++;
    }
    CfPosterior posterior = updated_without_aliases(prior, all, count);
    if (searched_count == count)
        return posterior;
    posterior.weight = fmin(posterior.weight, PRIOR_WEIGHT);
    posterior.degrees = fmin(posterior.degrees, MOST_PRIOR_DEGREES);
    return updated_without_aliases(posterior, searched, searched_count);
}

CfImpostors cf_impostors_of(const CfModel *model, int probe_modality, CfDrift probe_drift,
                            CfCohort cohort, size_t compared) {
    CfImpostors impostors = {.compared = MAX(compared, 1), .drift = probe_drift};
    for (int m = 0; m < model->modality_count; m++) {
        const CfCalibration *calibration = &model->calibration[probe_modality][m];
        CfPosterior prior =
            calibration->pairs > 0 ? calibrated_prior(calibration) : cautious_prior(model);
        impostors.posteriors[m] = read_cohort(prior, cohort, m);
    }
    return impostors;
}

/* The cohort shows only the drift that most of it shares with the probe, and one template may share
 * more. So a score must also stand out among strangers who have drifted as that template has. */
static CfPosterior given_drift(const CfImpostors *impostors, const CfComparison *comparison) {
    CfPosterior posterior = impostors->posteriors[comparison->modality];
    const CfDrift *probe = &impostors->drift, *other = &comparison->drift;
    double population = cf_dot(probe->population, other->population, CF_POPULATION_AXES);
    double faults = cf_dot(probe->faults, other->faults, CF_FAULT_AXES);
    double shared =
        population + FAULT_GAIN * fmax(faults - FAULT_ALLOWANCE * posterior.deviation, 0);
    if (shared > 0) {
        posterior.mean = shared;
        posterior.deviation *= DEVIATION_LEFT;
    }
    return posterior;
}

/* Templates count as independent, which errs towards caution where one person has several. */
double cf_false_match_chance(const CfImpostors *impostors, const CfComparison *comparison) {
    CfPosterior drifted = given_drift(impostors, comparison);
    double z = cf_fisher_z(comparison->score);
    double each = fmax(chance_above(&impostors->posteriors[comparison->modality], z),
                       chance_above(&drifted, z));
    return -expm1((double)impostors->compared * log1p(-each));
}

CfDecision cf_decide(const CfImpostors *impostors, const CfComparison *comparison, double rate) {
    CfPosterior drifted = given_drift(impostors, comparison);
    double each = -expm1(log1p(-rate) / (double)impostors->compared);
    double z = fmax(exceeded_with(&impostors->posteriors[comparison->modality], each),
                    exceeded_with(&drifted, each));
    return (CfDecision){tanh(z), drifted.pairs * each < SUPPORTING_PAIRS};
}

double cf_pair_threshold(const CfModel *model, int first, int second, double rate) {
    CfImpostors impostors = cf_impostors_of(model, first, (CfDrift){0}, (CfCohort){0}, 1);
    return cf_decide(&impostors, &(CfComparison){.modality = second}, rate).threshold;
}
