#include "core/runtime/model/projection.h"

#include <math.h>
#include <string.h>

size_t cf_projection_outputs(const CfProjection *projection) {
    const CfMatrix *modes = projection->modes;
    if (projection->kind == CF_PROJECTION_TENSOR)
        return modes[0].rows * modes[1].rows * modes[2].rows;
    return projection->weights.rows ? projection->weights.rows : projection->inputs;
}

static CfMatrix centred(const CfProjection *projection, const CfMatrix *samples) {
    CfMatrix result = cf_matrix_copy(samples);
    for (size_t row = 0; row < result.rows; row++) {
        float *values = cf_matrix_row(&result, row);
        for (size_t i = 0; i < projection->mean.columns; i++)
            values[i] -= projection->mean.values[i];
        for (size_t i = 0; i < projection->style.rows; i++) {
            const float *direction = cf_matrix_row(&projection->style, i);
            cf_add_scaled(values, -cf_dot(values, direction, result.columns), direction,
                          result.columns);
        }
        if (projection->renormalize)
            cf_normalize(values, result.columns);
    }
    return result;
}

static CfMatrix product(const CfMatrix *a, const CfMatrix *b) {
    CfMatrix result = cf_matrix_new(a->rows, b->rows);
    cf_matrix_times_transposed(a, b, result.values);
    return result;
}

static float squared_length(const CfMatrix *matrix, size_t row) {
    return cf_dot(cf_matrix_row(matrix, row), cf_matrix_row(matrix, row), matrix->columns);
}

/* |z - b|^2 = |z|^2 + |b|^2 - 2 z.b, so one product gives every distance. */
static CfMatrix kernel_values(const CfProjection *projection, const CfMatrix *samples) {
    CfMatrix result = product(samples, &projection->basis);
    g_autofree float *basis_lengths = g_new(float, result.columns);
    for (size_t i = 0; i < result.columns; i++)
        basis_lengths[i] = squared_length(&projection->basis, i);
    float decay = -0.5f / (projection->sigma * projection->sigma);
    for (size_t row = 0; row < result.rows; row++) {
        float *values = cf_matrix_row(&result, row), length = squared_length(samples, row);
        for (size_t i = 0; i < result.columns; i++)
            values[i] = expf(decay * fmaxf(length + basis_lengths[i] - 2 * values[i], 0));
    }
    return result;
}

/* U T' contracts the tensor's last index and puts the new one first, so after one step for each
 * mode, last to first, the indices are back in their order. */
static void project_tensor(const CfProjection *projection, const float *sample, float *out) {
    size_t size = projection->inputs;
    g_auto(CfMatrix) tensor = {1, size, g_memdup2(sample, size * sizeof(float))};
    for (int mode = CF_TENSOR_MODES - 1; mode >= 0; mode--) {
        const CfMatrix *map = &projection->modes[mode];
        CfMatrix unfolded = {size / map->columns, map->columns, tensor.values};
        tensor = product(map, &unfolded);
        cf_matrix_clear(&unfolded);
        size = tensor.rows * tensor.columns;
    }
    memcpy(out, tensor.values, size * sizeof(float));
}

CfMatrix cf_projection_apply(const CfProjection *projection, const CfMatrix *samples) {
    if (projection->kind == CF_PROJECTION_LINEAR && !projection->weights.rows)
        return centred(projection, samples);
    g_auto(CfMatrix) inputs = centred(projection, samples);
    if (projection->kind == CF_PROJECTION_LINEAR)
        return product(&inputs, &projection->weights);
    if (projection->kind == CF_PROJECTION_KERNEL) {
        g_auto(CfMatrix) similarities = kernel_values(projection, &inputs);
        return product(&similarities, &projection->weights);
    }
    CfMatrix result = cf_matrix_new(inputs.rows, cf_projection_outputs(projection));
    for (size_t row = 0; row < inputs.rows; row++)
        project_tensor(projection, cf_matrix_row(&inputs, row), cf_matrix_row(&result, row));
    return result;
}

static bool tensor_is_whole(const CfProjection *projection) {
    size_t size = 1;
    for (int mode = 0; mode < CF_TENSOR_MODES; mode++) {
        const CfMatrix *map = &projection->modes[mode];
        if (map->rows == 0 || map->rows > map->columns || map->columns > projection->inputs)
            return false;
        size *= map->columns;
    }
    return size == projection->inputs;
}

bool cf_projection_is_whole(const CfProjection *projection) {
    const CfMatrix *mean = &projection->mean, *weights = &projection->weights;
    size_t inputs = projection->inputs;
    if (inputs == 0 || mean->rows > 1 || mean->columns != mean->rows * inputs ||
        (projection->style.rows && projection->style.columns != inputs))
        return false;
    if (projection->kind == CF_PROJECTION_LINEAR)
        return weights->rows == 0 || weights->columns == inputs;
    if (projection->kind == CF_PROJECTION_KERNEL)
        return projection->sigma > 0 && weights->rows > 0 && weights->columns > 0 &&
               weights->columns == projection->basis.rows && projection->basis.columns == inputs;
    return tensor_is_whole(projection);
}

void cf_projection_clear(CfProjection *projection) {
    cf_matrix_clear(&projection->mean);
    cf_matrix_clear(&projection->style);
    cf_matrix_clear(&projection->weights);
    cf_matrix_clear(&projection->basis);
    for (int mode = 0; mode < CF_TENSOR_MODES; mode++)
        cf_matrix_clear(&projection->modes[mode]);
    *projection = (CfProjection){0};
}
