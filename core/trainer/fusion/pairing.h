/* One probe modality's training pictures beside the photos: what each step of the default recipe
 * works on. "Photo" stands for the gallery's modality, whatever its name. */
#pragma once

#include "core/runtime/model/model.h"
#include "core/trainer/learn/cross_validation.h"

enum {
    CF_FEW_PEOPLE = 50, /* below it, folds are fewer and larger, so that they hold impostor pairs */
    CF_AMPLE_PEOPLE = 400, /* a smaller set may be one artist or camera, and is trusted less */
};

typedef struct {
    CfSamples probes, photos; /* `subjects` are people: aliases are joined */
    /* For each probe, the row of the photo that it was traced from or taken with: of its own
     * subject's photos, the one with the likest gradients. It is -1 if there is none. */
    int *sources;
    const CfModality *gallery;   /* how photos are projected, which training never changes */
    const CfModality *untrained; /* how probes are projected before it */
} CfPairing;

/* `people` has a person for each subject, or is NULL. The two modalities are borrowed, and the
 * caller clears every pairing that is returned. */
CfPairing cf_pairing_new(const CfSamples *samples, const int *people, int probe_modality,
                         int gallery_modality, const CfModality *untrained,
                         const CfModality *gallery);

CfPairing cf_pairing_copy(const CfPairing *pairing);

/* A copy with only one side of a fold of the probes' people. People with no probe always train. */
CfPairing cf_pairing_of_fold(const CfPairing *pairing, const CfFold *fold, CfFoldSide side);

void cf_pairing_clear(CfPairing *pairing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfPairing, cf_pairing_clear)

/* How many people have a probe with a source. */
int cf_pairing_people(const CfPairing *pairing);

/* A part's share of each row's embedding, at unit length whatever the part's weight. */
CfMatrix cf_part_directions(const CfPart *part, const CfMatrix *features);

/* The mean of a part's inputs, over at least one row. */
CfMatrix cf_part_mean(const CfPart *part, const CfMatrix *features);

void cf_modality_clear(CfModality *modality);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfModality, cf_modality_clear)

/* Of a modality whose parts are linear and have no gauge. */
CfModality cf_modality_copy(const CfModality *modality);
