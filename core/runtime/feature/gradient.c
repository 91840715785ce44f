#include "core/runtime/feature/gradient.h"

#include "core/runtime/base/simd.h"
#include "core/runtime/feature/blur.h"

#include <math.h>

enum { HARMONICS = 4, CHANNELS = 1 + 2 * HARMONICS };

/* One step in angular frequency costs as much as this many in spatial frequency. */
enum { HARMONIC_COST = 3 };

/* Of the mean cell's energy, so that flat regions are not amplified into noise. */
static const float ENERGY_FLOOR = 0.02f;

static const float SHADING_SIGMA = 2.1f, SHADING_REMOVED = 0.85f;

size_t cf_gradient_length(const CfFeature *feature) {
    int cells = (feature->crop.width / feature->cell) * (feature->crop.height / feature->cell);
    return MIN(feature->frequencies, CHANNELS * (cells - 1));
}

/* Row y of the crop as channels x columns. With g = dx + i dy, harmonic k is |g| (g / |g|)^2k. */
CF_SIMD_CLONES
static void measure_row(const CfMatrix *crop, int y, float *restrict out) {
    int width = (int)crop->columns;
    const float *row = cf_matrix_row(crop, y), *above = cf_matrix_row(crop, MAX(y - 1, 0));
    const float *below = cf_matrix_row(crop, MIN(y + 1, (int)crop->rows - 1));
#pragma omp simd
    for (int x = 1; x < width - 1; x++) {
        float dx = row[x + 1] - row[x - 1], dy = below[x] - above[x];
        float square = dx * dx + dy * dy, inverse = 1 / (square + 1e-9f);
        float turn_real = (dx * dx - dy * dy) * inverse, turn_imaginary = 2 * dx * dy * inverse;
        float real = sqrtf(square), imaginary = 0;
        out[x] = real * (float)M_SQRT1_2;
        for (int k = 1; k <= HARMONICS; k++) {
            float next = real * turn_real - imaginary * turn_imaginary;
            out[2 * k * width + x] = imaginary = real * turn_imaginary + imaginary * turn_real;
            out[(2 * k - 1) * width + x] = real = next;
        }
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

static CfMatrix without_shading(const CfImage *grey, float blur) {
    uint8_t root[256];
    for (int level = 0; level < 256; level++)
        root[level] = (uint8_t)(255 * sqrtf((level + 4) / 259.0f) + 0.5f);
    g_auto(CfImage) opened = cf_image_new(grey->width, grey->height, 1);
    for (int i = 0; i < grey->width * grey->height; i++)
        opened.pixels[i] = root[grey->pixels[i]];
    CfMatrix crop = cf_blurred(&opened, blur);
    g_auto(CfMatrix) shading = cf_blurred(&opened, SHADING_SIGMA);
    add_scaled(crop.values, shading.values, -SHADING_REMOVED, crop.rows * crop.columns);
    return crop;
}

/* Pools down the columns, into (channels x cell rows) x pixel columns. */
static CfMatrix pool_rows(const CfMatrix *crop, int cell) {
    int rows = (int)crop->rows / cell;
    g_auto(CfMatrix) line = cf_matrix_new(CHANNELS, crop->columns);
    CfMatrix strips = cf_matrix_new(CHANNELS * rows, crop->columns);
    for (int y = 0; y < (int)crop->rows; y++) {
        measure_row(crop, y, line.values);
        int first = (2 * y + 1 + cell) / (2 * cell) - 1;
        for (int row = MAX(first, 0); row < MIN(first + 2, rows); row++)
            for (int channel = 0; channel < CHANNELS; channel++)
                add_scaled(cf_matrix_row(&strips, channel * rows + row),
                           cf_matrix_row(&line, channel), cell_share(y, row, cell), line.columns);
    }
    return strips;
}

static CfMatrix pool_cells(const CfMatrix *crop, int cell) {
    g_auto(CfMatrix) strips = pool_rows(crop, cell);
    g_auto(CfMatrix) shares = cf_matrix_new(crop->columns / cell, crop->columns);
    for (size_t column = 0; column < shares.rows; column++)
        for (size_t x = 0; x < shares.columns; x++)
            cf_matrix_row(&shares, column)[x] = cell_share((int)x, (int)column, cell);
    CfMatrix cells = cf_matrix_new(CHANNELS, crop->rows / cell * shares.rows);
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
    int count = rows * columns;
    g_autofree float *energy = g_new0(float, count);
    for (int channel = 0; channel < CHANNELS; channel++)
        for (int i = 0; i < count; i++)
            energy[i] += cf_matrix_row(cells, channel)[i] * cf_matrix_row(cells, channel)[i];
    float least = ENERGY_FLOOR * cf_dot(cells->values, cells->values, CHANNELS * count) / count + 1;
    for (int i = 0; i < count; i++) {
        float around = mean_around(energy, rows, columns, i / columns, i % columns);
        float scale = 1 / sqrtf((energy[i] + around) / 2 + least);
        for (int channel = 0; channel < CHANNELS; channel++)
            cf_matrix_row(cells, channel)[i] *= scale;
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

static void transform_planes(CfMatrix *cells, int rows, int columns) {
    g_auto(CfMatrix) down = cosine_basis(rows);
    g_auto(CfMatrix) across = cosine_basis(columns);
    g_auto(CfMatrix) half = cf_matrix_new(columns, rows);
    for (int channel = 0; channel < CHANNELS; channel++) {
        CfMatrix plane = {rows, columns, cf_matrix_row(cells, channel)};
        cf_matrix_times_transposed(&across, &plane, half.values);
        cf_matrix_times_transposed(&down, &half, plane.values);
    }
}

/* Takes the ring of spatial frequencies from `radius` up to the next; returns the new `out`. */
static float *take_ring(const CfMatrix *spectrum, int radius, float *out, const float *end) {
    for (int u = 0; u <= MIN(radius, (int)spectrum->rows - 1); u++)
        for (int v = 0; v <= MIN(radius, (int)spectrum->columns - 1); v++) {
            int square = u * u + v * v;
            if (square >= radius * radius && square < (radius + 1) * (radius + 1) && out < end)
                *out++ = cf_matrix_row(spectrum, u)[v] * sqrtf(sqrtf((float)square));
        }
    return out;
}

void cf_gradient_measure(const CfFeature *feature, const CfImage *grey, float *out) {
    int rows = grey->height / feature->cell, columns = grey->width / feature->cell;
    g_auto(CfMatrix) crop = without_shading(grey, feature->blur);
    g_auto(CfMatrix) cells = pool_cells(&crop, feature->cell);
    normalize_cells(&cells, rows, columns);
    transform_planes(&cells, rows, columns);
    const float *end = out + cf_gradient_length(feature);
    for (int cost = 1; out < end; cost++)
        for (int channel = 0; channel < CHANNELS; channel++) {
            CfMatrix spectrum = {rows, columns, cf_matrix_row(&cells, channel)};
            int radius = cost - HARMONIC_COST * MAX((channel - 1) / 2, 0);
            if (radius > 0)
                out = take_ring(&spectrum, radius, out, end);
        }
}
