/* One probe modality's training pictures beside the photos: what each step of the default recipe
 * works on. "Photo" stands for the gallery's modality, whatever its name. */
#pragma once

#include "core/runtime/model/model.h"
#include "core/trainer/learn/samples.h"

typedef struct {
    CfSamples probes, photos; /* `subjects` are people: aliases are joined */
    /* For each probe, the row of the photo that it was traced from or taken with: of its own
     * subject's photos, the one with the likest gradients. It is -1 if there is none. */
    int *sources;
    const CfModality *gallery; /* how photos are projected, which training never changes */
} CfPairing;

/* `people` has a person for each subject. `probe` is the untrained projection of the modality. */
CfPairing cf_pairing_new(const CfSamples *samples, const int *people, int probe_modality,
                         int gallery_modality, const CfModality *probe, const CfModality *gallery);

/* A copy with only the people whose entry in `folds` is `fold`, or only the others. */
CfPairing cf_pairing_of_fold(const CfPairing *pairing, const int *folds, int fold, bool inside);

void cf_pairing_clear(CfPairing *pairing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfPairing, cf_pairing_clear)

/* How many people have a probe with a source. */
int cf_pairing_people(const CfPairing *pairing);

/* A fold for each person, below `count`; -1 for one with no probe. The caller frees it. */
int *cf_pairing_folds(const CfPairing *pairing, int count, uint32_t seed);

/* A part's share of each row's embedding, at unit length whatever the part's weight. */
CfMatrix cf_part_directions(const CfPart *part, const CfMatrix *features);

void cf_modality_clear(CfModality *modality);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfModality, cf_modality_clear)

/* Of a modality whose parts are linear and have no gauge. */
CfModality cf_modality_copy(const CfModality *modality);
