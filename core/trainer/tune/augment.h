/* Random variations of a training face: what another alignment or exposure would have given and,
 * for a probe with its photo, another artist or another person. */
#pragma once

#include "core/runtime/feature/feature.h"

/* A network's crop with a margin, and in finer pixels, so that a variation loses neither its
 * corners nor its sharpness. The caller clears `wide`, also on failure. */
bool cf_align_wide(const CfFeature *block, CfPicture *picture, const CfFace *face, CfAligned *wide,
                   GError **error);

enum { CF_RESHAPING_WAVES = 7 };

typedef struct {
    float angle, scale;
    CfPoint shift;
    bool mirrored;
    float gamma, gain;
    float blend; /* the photo's share of the probe's pixels; mostly 0 */
    bool reshapes;
    float waves[CF_RESHAPING_WAVES][2]; /* the amplitude and phase of each */
} CfVariation;

CfVariation cf_variation_draw(GRand *random);

/* The network's input for this variation's geometry, treated as in serving. The caller clears it.
 */
CfImage cf_vary_geometry(const CfFeature *block, const CfAligned *wide, CfVariation variation);

/* Stretches and squeezes the face smoothly, if the variation says so. A probe and its photo that
 * are reshaped alike show a new person, and people are what a small set lacks. */
void cf_vary_shape(CfImage *image, CfVariation variation);

/* A blend of a drawing and its photo stands for the artists who shade and colour. */
void cf_vary_medium(CfImage *probe, const CfImage *photo, CfVariation variation);

void cf_vary_tones(CfImage *image, CfVariation variation);
