/* Whether a test set's probes were traced from, or registered with, the pictures that are enrolled.
 *
 * What differs between a face and its mirror image is mostly pose, light and hair: it belongs to
 * the picture, not the person. The cosine between those parts of two pictures' gradients is about
 * 0.03 for another photo of the person, and about 0.5 for a tracing. */
#pragma once

#include "core/trainer/data/features.h"

/* True if three quarters of up to 32 genuine pairs are such. `roles` as from
 * cf_protocol_roles(); `features` supplies the faces, and the pictures are read again. */
bool cf_pairs_are_traced(const CfDataset *dataset, const CfFeatures *features,
                         const uint8_t *roles);
