#include "core/runtime/feature/intensity.h"

#include "core/runtime/feature/blur.h"

#include <string.h>

size_t cf_intensity_length(const CfFeature *feature) {
    return (size_t)(feature->crop.width / feature->cell) * (feature->crop.height / feature->cell);
}

void cf_intensity_measure(const CfFeature *feature, const CfImage *grey, float *out) {
    g_auto(CfMatrix) crop = cf_blurred(grey, feature->blur);
    size_t cell = feature->cell, columns = crop.columns / cell, rows = crop.rows / cell;
    memset(out, 0, rows * columns * sizeof(float));
    for (size_t y = 0; y < rows * cell; y++)
        for (size_t column = 0; column < columns; column++)
            for (size_t x = column * cell; x < (column + 1) * cell; x++)
                out[y / cell * columns + column] += cf_matrix_row(&crop, y)[x];
}
