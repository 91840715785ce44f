/* Histograms of gradient orientation. Orientations are unsigned, because a pencil line and a
 * photographed edge agree in direction but not in which side is dark.
 *
 *   1. Each pixel shares the square root of its gradient's length between the two nearest
 *      orientations and the four nearest cells.
 *   2. Each cell is divided by the energy around it, and its square root is taken.
 *   3. Optionally, each orientation's plane of cells is reduced to a band of its 2-D DCT. The
 *      lowest frequencies are what all faces share, and the highest are noise.
 *
 * Arrays are orientations x cell rows x cell columns. */
#include "core/feature/gradient.h"

#include "core/base/simd.h"

#include <math.h>
#include <string.h>

enum { SKIPPED_FREQUENCIES = 6 };

static int cell_columns(const CfFeature *feature) {
    return feature->crop.width / feature->cell;
}

static int cell_rows(const CfFeature *feature) {
    return feature->crop.height / feature->cell;
}

size_t cf_gradient_length(const CfFeature *feature) {
    int cells = cell_rows(feature) * cell_columns(feature);
    int kept = MIN(feature->frequencies, MAX(cells - SKIPPED_FREQUENCIES, 0));
    return (size_t)CF_ORIENTATIONS * (feature->frequencies ? kept : cells);
}

/* The direction of (x, y) in half turns, 0 to 1, within a thousandth. */
static inline float half_turns(float x, float y) {
    float across = fabsf(x), down = fabsf(y);
    float ratio = MIN(across, down) / (MAX(across, down) + 1e-12f);
    float angle = ratio * (0.25f + (1 - ratio) * (0.0779f + 0.0211f * ratio));
    angle = down > across ? 0.5f - angle : angle;
    return x * y < 0 ? 1 - angle : angle;
}

/* Row y of the crop as orientations x columns. */
CF_SIMD_CLONES
static void orient_row(const CfMatrix *crop, int y, float *restrict out, float *restrict scratch) {
    int width = (int)crop->columns;
    const float *row = cf_matrix_row(crop, y), *above = cf_matrix_row(crop, MAX(y - 1, 0));
    const float *below = cf_matrix_row(crop, MIN(y + 1, (int)crop->rows - 1));
    float *strength = scratch, *bin = scratch + width;
    for (int x = 1; x < width - 1; x++)
        bin[x] = row[x + 1] - row[x - 1];
    bin[0] = bin[width - 1] = 0;
    for (int x = 0; x < width; x++) {
        float dx = bin[x], dy = below[x] - above[x];
        strength[x] = sqrtf(sqrtf(dx * dx + dy * dy));
        bin[x] = CF_ORIENTATIONS * half_turns(dx, dy);
    }
    for (int o = 0; o < CF_ORIENTATIONS; o++)
        for (int x = 0; x < width; x++) {
            float apart = fabsf(bin[x] - o);
            float share = 1 - MIN(apart, CF_ORIENTATIONS - apart);
            out[o * width + x] = strength[x] * MAX(share, 0);
        }
}

/* How much of pixel `at` falls to cell `index`. */
static float cell_share(int at, int index, int cell) {
    return MAX(1 - fabsf((at + 0.5f) / cell - 0.5f - index), 0);
}

CF_SIMD_CLONES
static void add_scaled(float *restrict sum, const float *values, float scale, size_t count) {
    for (size_t i = 0; i < count; i++)
        sum[i] += scale * values[i];
}

static CfMatrix pool_cells(const CfFeature *feature, const CfMatrix *crop) {
    int rows = cell_rows(feature), columns = cell_columns(feature), cell = feature->cell;
    size_t width = crop->columns;
    g_auto(CfMatrix) line = cf_matrix_new(CF_ORIENTATIONS + 2, width);
    g_auto(CfMatrix) strips = cf_matrix_new(CF_ORIENTATIONS * rows, width);
    for (int y = 0; y < (int)crop->rows; y++) {
        orient_row(crop, y, line.values, cf_matrix_row(&line, CF_ORIENTATIONS));
        int first = (2 * y + 1 + cell) / (2 * cell) - 1;
        for (int row = MAX(first, 0); row < MIN(first + 2, rows); row++)
            for (int o = 0; o < CF_ORIENTATIONS; o++)
                add_scaled(cf_matrix_row(&strips, o * rows + row), cf_matrix_row(&line, o),
                           cell_share(y, row, cell), width);
    }
    g_auto(CfMatrix) shares = cf_matrix_new(columns, width);
    for (int column = 0; column < columns; column++)
        for (size_t x = 0; x < width; x++)
            cf_matrix_row(&shares, column)[x] = cell_share((int)x, column, cell);
    CfMatrix cells = cf_matrix_new(CF_ORIENTATIONS, (size_t)rows * columns);
    cf_matrix_times_transposed(&strips, &shares, cells.values);
    return cells;
}

static float mean_around(const float *plane, int rows, int columns, int row, int column) {
    float sum = 0;
    for (int y = row - 1; y <= row + 1; y++)
        for (int x = column - 1; x <= column + 1; x++)
            sum += plane[CLAMP(y, 0, rows - 1) * columns + CLAMP(x, 0, columns - 1)];
    return sum / 9;
}

static void normalize_cells(CfMatrix *cells, int rows, int columns) {
    g_autofree float *energy = g_new0(float, cells->columns);
    for (int o = 0; o < CF_ORIENTATIONS; o++)
        for (size_t i = 0; i < cells->columns; i++)
            energy[i] += cf_matrix_row(cells, o)[i] * cf_matrix_row(cells, o)[i];
    for (int i = 0; i < rows * columns; i++) {
        float scale = 1 / sqrtf(mean_around(energy, rows, columns, i / columns, i % columns) + 1);
        for (int o = 0; o < CF_ORIENTATIONS; o++)
            cf_matrix_row(cells, o)[i] = sqrtf(cf_matrix_row(cells, o)[i] * scale);
    }
}

static CfMatrix cosine_basis(int size) {
    CfMatrix basis = cf_matrix_new(size, size);
    for (int k = 0; k < size; k++)
        for (int i = 0; i < size; i++)
            cf_matrix_row(&basis, k)[i] =
                sqrtf((k ? 2.0f : 1.0f) / size) * cosf((float)G_PI * k * (i + 0.5f) / size);
    return basis;
}

/* Takes frequencies (u, v) by rising u + v. */
static void take_band(const CfMatrix *spectrum, int count, float *out) {
    int rows = (int)spectrum->rows, columns = (int)spectrum->columns;
    int at = -SKIPPED_FREQUENCIES;
    for (int sum = 0; at < count; sum++)
        for (int u = MAX(sum - columns + 1, 0); u <= MIN(sum, rows - 1) && at < count; u++, at++)
            if (at >= 0)
                out[at] = cf_matrix_row(spectrum, u)[sum - u];
}

static void reduce_planes(const CfMatrix *cells, int rows, int columns, int count, float *out) {
    g_auto(CfMatrix) down = cosine_basis(rows);
    g_auto(CfMatrix) across = cosine_basis(columns);
    g_auto(CfMatrix) half = cf_matrix_new(columns, rows);
    g_auto(CfMatrix) spectrum = cf_matrix_new(rows, columns);
    for (int o = 0; o < CF_ORIENTATIONS; o++) {
        CfMatrix plane = {rows, columns, cf_matrix_row(cells, o)};
        cf_matrix_times_transposed(&across, &plane, half.values);
        cf_matrix_times_transposed(&down, &half, spectrum.values);
        take_band(&spectrum, count, out + o * count);
    }
}

void cf_gradient_measure(const CfFeature *feature, const CfMatrix *crop, float *out) {
    int rows = cell_rows(feature), columns = cell_columns(feature);
    size_t length = cf_gradient_length(feature);
    g_auto(CfMatrix) cells = pool_cells(feature, crop);
    normalize_cells(&cells, rows, columns);
    if (feature->frequencies)
        reduce_planes(&cells, rows, columns, (int)length / CF_ORIENTATIONS, out);
    else
        memcpy(out, cells.values, length * sizeof(float));
}
