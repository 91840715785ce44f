/* The sparse-representation classifier (SRC). With templates t_j and probe p of unit length,
 *
 *   x = argmin 1/2 |p - sum_j x_j t_j|^2 + penalty |x|_1
 *
 * and a subject's residual is |p - sum x_j t_j| over that subject's templates alone. The least
 * residual wins. A subject that takes no part has residual 1: break such ties by cosine. */
#pragma once

#include "core/runtime/linalg/matrix.h"

/* How many templates, the nearest by cosine, are worth re-ranking in a large gallery. */
enum { CF_SPARSE_SHORTLIST = 256 };

/* `templates` has a row for each, and `subjects` their indices below `subject_count`. Writes
 * `subject_count` residuals. Safe from several threads at once. */
void cf_sparse_residuals(const float *probe, const CfMatrix *templates, const int *subjects,
                         size_t subject_count, float *residuals);
