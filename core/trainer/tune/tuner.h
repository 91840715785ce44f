/* Tuning a branch: a copy of the photo network learns to give, for a sketch or an infrared frame,
 * what the fixed network gives for that person's photos. It is DSR's idea one level down, as in
 * Domain Specific Units (de Freitas Pereira, Anjos and Marcel, 2019): each modality has its own
 * mapping onto shared targets.
 *
 * Only the earlier convolutions learn, since style lives there and identity in the later ones. The
 * optimiser is Adam, and each filter's rate is in proportion to its own size, because folded batch
 * normalisation leaves filters of very different scales. loss.h has the loss.
 *
 * One thread calls a tuner. It spreads each batch over the spare cores, and adds the pictures'
 * gradients in a fixed order, so the seed alone decides the result. The helpers share no lock: each
 * writes only its own picture's gradient, and then its own range of the parameters. */
#pragma once

#include "core/runtime/base/progress.h"
#include "core/runtime/feature/feature.h"
#include "core/runtime/linalg/matrix.h"

enum { CF_TUNING_BATCH = 12 };

typedef struct {
    CfAligned probe; /* from cf_align_wide() */
    CfAligned photo; /* the same, whose feature maps the probe is to give; or all zero */
    int person;
} CfTuningPair;

/* Steps over several runs and tuners. */
typedef struct {
    const CfProgress *shown;
    size_t done, total;
} CfTuningProgress;

typedef struct {
    const CfTuningPair *pairs;
    size_t pair_count;
    const CfMatrix *people; /* as for cf_identity_loss() */
    size_t steps;
    float rate; /* of a filter's root mean square; it warms up to this, and then falls to zero */
    CfTuningProgress *progress;
} CfTuningRun;

typedef struct CfTuner CfTuner;

/* Fails if the block's network cannot be tuned, and says why. */
CfTuner *cf_tuner_new(const CfFeature *block, uint32_t seed, GError **error);
void cf_tuner_free(CfTuner *tuner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfTuner, cf_tuner_free)

/* Goes on from where the last run ended. Returns the mean loss of its last tenth. */
float cf_tuner_run(CfTuner *tuner, const CfTuningRun *run);

/* The parameters that learn, at `share` of the way from where they began to where they are. The
 * caller releases them. */
GBytes *cf_tuner_weights(const CfTuner *tuner, float share);
