/* Where a face has edges, and which way they run. Directions are unsigned, because a pencil line
 * and a photographed edge agree in direction but not in which side is dark.
 *
 *   1. Grey levels go through a square root, which opens shadows, and lose most of their slow
 *      shading, which a sketch does not have.
 *   2. A gradient of length m at angle t gives the channels m / sqrt(2), m cos 2kt and m sin 2kt
 *      for k = 1..4: the Fourier series of an orientation histogram, with no bins to fall between.
 *   3. Each channel is pooled into cells under overlapping tents, and each cell is divided by the
 *      energy in and around it, which removes lighting and pen pressure.
 *   4. Each channel's plane of cells goes through a 2-D DCT. The coefficients of lowest spatial and
 *      angular frequency are kept, since the rest do not survive a small misalignment. Each is
 *      scaled by the root of its spatial frequency, since the lowest are what all faces share.
 *
 * Arrays are channels x cell rows x cell columns. */
#pragma once

#include "core/runtime/feature/settings.h"

size_t cf_gradient_length(const CfFeature *feature);

/* The result is not scaled to unit length. */
void cf_gradient_measure(const CfFeature *feature, const CfImage *grey, float *out);
