/* Random variations of a training face: what another alignment or exposure would have given. */
#pragma once

#include "core/runtime/feature/feature.h"

/* A network's crop with a margin, and in finer pixels, so that a variation loses neither its
 * corners nor its sharpness. The caller clears `wide`, also on failure. */
bool cf_align_wide(const CfFeature *block, CfPicture *picture, const CfFace *face, CfAligned *wide,
                   GError **error);

typedef struct {
    float angle, scale;
    CfPoint shift;
    bool mirrored;
    float gamma, gain;
} CfVariation;

CfVariation cf_variation_draw(GRand *random);

/* The network's input for this variation's geometry, treated as in serving. The caller clears it.
 */
CfImage cf_vary_geometry(const CfFeature *block, const CfAligned *wide, CfVariation variation);

void cf_vary_tones(CfImage *image, CfVariation variation);
