/* The loss of one training pair. With y the branch's unit output for the probe, t the mean of the
 * fixed network's over the person's photos, and p_j the same for the other training people:
 *
 *   1 - y.t  +  0.1 (log(e^(16 y.t) + sum_j e^(16 y.p_j)) - 16 y.t)  +  2 |a - b|^2 / |b|^2
 *
 * A mean over photos has lost their poses. For a reshaped pair, t is the fixed network's output for
 * its photo, and there is no p_j. The second term keeps a probe from resembling everybody.
 * In the third, a and b are late feature maps of the probe and of its own photo: the faces are
 * aligned alike, so each place of the map is a lesson of its own, where the output is only one. */
#pragma once

#include "core/runtime/linalg/matrix.h"

/* The first two terms; writes their gradient by `output`, which need not have unit length.
 * `people` has a row for each person: of unit length, or zero for one who takes no part. */
float cf_identity_loss(const float *output, const CfMatrix *people, int person, float *gradient);

/* The third; adds its gradient by `map`. */
float cf_feature_map_loss(const float *map, const float *target, size_t count, float *gradient);
