/* How pairs of held-out people's pictures score, in each block at each strength. A score is
 * linear in these, so any choice of strengths and weights can be judged without training again. */
#pragma once

#include "core/base/progress.h"
#include "core/fusion/whitening.h"

typedef struct {
    int search;        /* the same for all pairs of one probe in one fold, which are consecutive */
    int person, other; /* in the probe, and in the gallery */
    float scores[CF_BUILT_IN_BLOCKS][CF_STRENGTHS];
} CfPair;

/* Of one pair of modalities. */
typedef struct {
    GArray *genuine, *impostor; /* CfPair */
    /* Over the impostors: the mean of each score, and of its products with the others. */
    double mean[CF_BUILT_IN_BLOCKS][CF_STRENGTHS];
    double square[CF_BUILT_IN_BLOCKS][CF_STRENGTHS];
    double product[CF_STRENGTHS][CF_STRENGTHS]; /* gradients by network */
} CfPairs;

typedef struct {
    int modality_count, subject_count;
    int rounds;  /* how often each person was held out */
    int aliases; /* couples of subjects that were left out as being one person */
    CfPairs of[CF_MAX_MODALITIES][CF_MAX_MODALITIES]; /* at [a][b] for a <= b */
} CfEvidence;

/* Which of two modalities searches the other. */
static inline int cf_probe_modality(const CfSamples *samples, int a, int b) {
    return b == cf_gallery_modality(samples) ? a : b;
}

/* Trains on folds of people; with too few people for that, there are no pairs. */
CfEvidence *cf_evidence_gather(const CfSamples *samples, const CfRecipe *recipe, uint32_t seed,
                               const CfProgress *progress, GError **error);
void cf_evidence_free(CfEvidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfEvidence, cf_evidence_free)
