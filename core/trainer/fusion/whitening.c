#include "core/trainer/fusion/whitening.h"

#include "core/runtime/linalg/symmetric.h"

#include <float.h>
#include <math.h>

static const float TOTAL_SHARE = 0.25f, LEAST_RIDGE = 0.7f, STYLE_CAUTION = 2;

enum { MOST_STYLE_DIRECTIONS = 24, PEOPLE_A_DIRECTION = 8 };

void cf_centre_part(const CfPairing *pairing, CfPart *part) {
    const CfMatrix *features = &pairing->probes.features;
    CfMatrix *mean = &part->projection.mean;
    float people = (float)cf_samples_people(&pairing->probes);
    float share = mean->rows ? people / (people + CF_AMPLE_PEOPLE) : 1;
    if (!mean->rows)
        *mean = cf_matrix_new(1, part->projection.inputs);
    cf_scale(mean->values, 1 - share, mean->columns);
    for (size_t row = 0; row < features->rows; row++)
        cf_add_scaled(mean->values, share / features->rows,
                      cf_matrix_row(features, row) + part->offset, mean->columns);
}

static void add_scatter(CfMatrix *sum, const CfMatrix *rows, float share) {
    g_auto(CfMatrix) scatter = cf_matrix_scatter(rows);
    double size = cf_matrix_mean_diagonal(&scatter);
    if (size > FLT_EPSILON / rows->columns)
        cf_matrix_add(sum, 0, 0, (float)(share / size), &scatter);
}

/* S_w + S_t / 4 */
static CfMatrix nuisance(const CfPairing *pairing, int block, const CfPart *part) {
    g_auto(CfMatrix) probes = cf_part_directions(part, &pairing->probes.features);
    g_auto(CfMatrix) photos =
        cf_part_directions(&pairing->gallery->parts[block], &pairing->photos.features);
    CfMatrix sum = cf_matrix_new(probes.columns, probes.columns);
    add_scatter(&sum, &probes, TOTAL_SHARE / 2);
    add_scatter(&sum, &photos, TOTAL_SHARE / 2);
    for (size_t row = 0; row < probes.rows; row++) {
        float *difference = cf_matrix_row(&probes, row);
        if (pairing->sources[row] < 0)
            cf_scale(difference, 0, probes.columns);
        else
            cf_add_scaled(difference, -1, cf_matrix_row(&photos, pairing->sources[row]),
                          probes.columns);
    }
    add_scatter(&sum, &probes, 1);
    return sum;
}

static float ridge_of(const CfPairing *pairing) {
    return MAX((float)CF_AMPLE_PEOPLE / MAX(cf_pairing_people(pairing), 1), LEAST_RIDGE);
}

bool cf_find_style(const CfPairing *pairing, int block, CfPart *part, GError **error) {
    size_t length = part->projection.inputs;
    size_t count = MIN(cf_pairing_people(pairing) / PEOPLE_A_DIRECTION, MOST_STYLE_DIRECTIONS);
    count = MIN(count, length / 4);
    cf_matrix_clear(&part->projection.style);
    if (count == 0)
        return true;
    g_auto(CfMatrix) scatter = nuisance(pairing, block, part);
    g_auto(CfEigen) eigen = {0};
    if (!cf_eigen_solve(&scatter, NULL, CF_LARGEST_FIRST, count, &eigen, error))
        return false;
    double rest = cf_matrix_mean_diagonal(&scatter) * length;
    for (size_t i = 0; i < count; i++)
        rest -= eigen.values[i];
    double ridge = STYLE_CAUTION * fmax(ridge_of(pairing), 1);
    for (size_t i = 0; i < count; i++) {
        double kept = (ridge + rest / (length - count)) / (ridge + eigen.values[i]);
        cf_scale(cf_matrix_row(&eigen.vectors, i), (float)sqrt(fmax(1 - kept, 0)), length);
    }
    part->projection.style = cf_matrix_copy(&eigen.vectors);
    return true;
}

bool cf_whiten_part(const CfPairing *pairing, int block, float caution, CfPart *part,
                    GError **error) {
    cf_centre_part(pairing, part);
    part->projection.weights = nuisance(pairing, block, part);
    cf_matrix_add_to_diagonal(&part->projection.weights, caution * ridge_of(pairing));
    return cf_symmetric_invert(&part->projection.weights, error);
}
