#include "core/runtime/model/drift.h"

#include <math.h>

/* Not BLAS, whose sums differ between processors: every daemon of a cluster writes the same file.
 */
static double dot(const float *a, const float *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

/* Gram-Schmidt, so that no axis repeats what an earlier one says. */
void cf_drift_set_axes(CfModel *model, const CfMatrix *means) {
    size_t count = means->columns;
    cf_matrix_clear(&model->drift_axes);
    model->drift_axes = cf_matrix_copy(means);
    for (size_t a = 0; a < means->rows; a++) {
        float *axis = cf_matrix_row(&model->drift_axes, a);
        for (const float *earlier = model->drift_axes.values; earlier < axis; earlier += count) {
            double along = dot(axis, earlier, count);
            for (size_t i = 0; i < count; i++)
                axis[i] -= (float)(along * earlier[i]);
        }
        double length = sqrt(dot(axis, axis, count));
        for (size_t i = 0; i < count; i++)
            axis[i] = length > 1e-5 ? (float)(axis[i] / length) : 0;
    }
}

CfDrift cf_drift_of(const CfModel *model, const float *embedding) {
    CfDrift drift = {0};
    const CfMatrix *axes = &model->drift_axes;
    float length = sqrtf(cf_dot(embedding, embedding, axes->columns));
    for (size_t a = 0; a < axes->rows; a++)
        *(a < CF_POPULATION_AXES ? &drift.population[a] : &drift.faults[a - CF_POPULATION_AXES]) =
            cf_dot(embedding, cf_matrix_row(axes, a), axes->columns) / length;
    return drift;
}
