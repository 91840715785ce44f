/* How likely a stranger is to reach a score, for one probe. The daemon and `eval` decide by this.
 *
 * The model's calibration is a prior, which the probe's scores against other people then correct.
 * Strangers' z = atanh(score) is taken as normal with unknown mean and variance, under a conjugate
 * prior. One more stranger then follows Student's t, whose far tail is made exponential for
 * look-alikes. The constants were chosen on training people.
 * docs/decisions.md has the formulas and the evidence. */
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

/* A posterior about atanh(score), whose mean is worth `weight` scores and its deviation `degrees`.
 */
typedef struct {
    double mean, deviation, weight, degrees;
    double pairs; /* of impostors, in the calibration and the cohort */
} CfPosterior;

/* How strangers score against one probe. It owns no memory. */
typedef struct {
    size_t compared; /* templates: one subject's in a verification, or all that were searched */
    CfDrift drift;
    CfPosterior posteriors[CF_MAX_MODALITIES]; /* by the templates' modality */
} CfImpostors;

CfImpostors cf_impostors_of(const CfModel *model, int probe_modality, CfDrift probe_drift,
                            CfCohort cohort, size_t compared);

/* The probe against one template. */
typedef struct {
    float score;
    int modality;
    CfDrift drift;
} CfComparison;

/* The chance that a stranger's probe stands out this much against any template compared. */
double cf_false_match_chance(const CfImpostors *impostors, const CfComparison *comparison);

typedef struct {
    double threshold;  /* a cosine */
    bool extrapolated; /* too few pairs of impostors were seen to show so low a rate */
} CfDecision;

/* The score at which that chance falls to `rate`. The comparison's own score is not read. */
CfDecision cf_decide(const CfImpostors *impostors, const CfComparison *comparison, double rate);

/* The threshold for one pair of ordinary pictures, with no gallery to read. */
double cf_pair_threshold(const CfModel *model, int first, int second, double rate);
