/* How likely a stranger is to reach a score, for one probe. docs/decisions.md explains the rule.
 *
 * A score, as z = atanh(score), must stand out from two kinds of strangers:
 *
 *     the gallery's  Student's t: the model's prior, corrected by the probe's scores against a
 *                    cohort of those enrolled, with a far tail made exponential for look-alikes
 *     its own group  a normal curve: that prior, moved up by a margin and by the drift that the two
 *                    faces share; no gallery lowers it */
#pragma once

#include "core/runtime/model/drift.h"

/* The probe's score against one person who is not its best candidate. A person counts once for each
 * modality, since a person's templates score alike. */
typedef struct {
    float score;
    int modality;
    bool searched; /* false where a filter leaves the person out */
} CfCohortScore;

enum { CF_MAX_COHORT = 1024 };

typedef struct {
    CfCohortScore *scores; /* in any order */
    size_t count;          /* from 0 to CF_MAX_COHORT */
} CfCohort;

/* A belief about z, whose mean is worth `weight` scores and its deviation `degrees`. */
typedef struct {
    double mean, deviation, weight, degrees;
    double pairs; /* of impostors, in the calibration and the cohort */
} CfCurve;

typedef struct {
    CfCurve gallery, group;
    double margin; /* of the group, in deviations */
} CfCurves;

/* How strangers score against one probe. It owns no memory. */
typedef struct {
    size_t people;  /* compared with: 1 in a verification */
    size_t caution; /* every chance is as that of so many tries; it starts as 1 */
    CfDrift drift;
    CfCurves curves[CF_MAX_MODALITIES]; /* by the templates' modality */
} CfImpostors;

CfImpostors cf_impostors_of(const CfModel *model, int probe_modality, CfDrift probe_drift,
                            CfCohort cohort, size_t people);

/* The probe against one person's best template of one modality. */
typedef struct {
    float score;
    int modality;
    CfDrift drift;
    size_t templates; /* that the person has of that modality; 0 counts as 1 */
} CfComparison;

/* The chance that a stranger's probe stands out this much against anyone compared. */
double cf_false_match_chance(const CfImpostors *impostors, const CfComparison *comparison);

typedef struct {
    double score;
    bool extrapolated; /* too few pairs of impostors were seen to show so low a rate */
} CfThreshold;

/* The score at which that chance falls to `rate`. The comparison's own score is not read. */
CfThreshold cf_threshold(const CfImpostors *impostors, const CfComparison *comparison, double rate);

/* The threshold for one pair of ordinary pictures, with no gallery to read. */
double cf_pair_threshold(const CfModel *model, int first, int second, double rate);

/* The chance that any of several tries succeeds. With 1 / `tries`, it is the inverse. */
static inline double cf_chance_in(double tries, double chance) {
    return -expm1(tries * log1p(-chance));
}
