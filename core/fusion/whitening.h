/* What the default recipe learns for one block of features. */
#pragma once

#include "core/base/error.h"
#include "core/learn/samples.h"
#include "core/model/built_in.h"

/* From trusting the features as they are to trusting the training people. */
typedef enum { CF_UNTRAINED, CF_CENTRED, CF_LIGHT, CF_STRONG, CF_GAUGED, CF_STRENGTHS } CfStrength;

extern const char *const cf_strength_names[CF_STRENGTHS];

typedef struct {
    const CfSamples *samples;
    int index; /* of the block */
    size_t offset;
    CfMatrix means;    /* a row for each modality */
    CfMatrix nuisance; /* the scatter to shrink */
} CfWhitening;

/* The modality that galleries hold: photos, or else the first. */
int cf_gallery_modality(const CfSamples *samples);

/* The samples must outlive the result. */
CfWhitening cf_whitening_learn(const CfSamples *samples, const CfRecipe *recipe, int index);
void cf_whitening_clear(CfWhitening *whitening);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfWhitening, cf_whitening_clear)

/* Fills one part, of weight 1, for each modality. */
bool cf_whitening_parts(const CfWhitening *whitening, CfStrength strength, CfPart *parts,
                        GError **error);
