/* The spectrum is Hartley's, taken along each side: H = C X C', with C[k][n] = cas(2 pi k n / N) /
 * sqrt(N). It is real and its own inverse, and a wave of (u, v) shows at all of (+-u, +-v). */
#include "core/runtime/image/pattern.h"

#include "core/runtime/image/tone.h"
#include "core/runtime/linalg/matrix.h"

#include <math.h>

/* A mark is at most about twice this share of the image wide. */
enum { MARKS_ACROSS = 48 };

/* A peak is this many times stronger than all that lies RING steps from it. A straight edge makes a
 * ridge, which crosses that ring. */
static const float PEAK = 3;
enum { RING = 3, FEWEST_PEAKS = 3 };

/* The root mean square of a pattern that matters, as a share of the paper's level. */
static const float FAINTEST = 0.004f;

/* The peaks hold only the pattern's lower harmonics, so its marks come out wider and paler. */
static const float OVERDONE = 2;

static CfMatrix hartley_basis(size_t size) {
    CfMatrix basis = cf_matrix_new(size, size);
    g_autofree float *cas = g_new(float, size);
    for (size_t n = 0; n < size; n++)
        cas[n] = sinf((float)G_PI * (2.f * n / size + 0.25f)) * sqrtf(2.f / size);
    for (size_t k = 0; k < size; k++)
        for (size_t n = 0, phase = 0; n < size; n++, phase += k - (phase + k < size ? 0 : size))
            basis.values[k * size + n] = cas[phase];
    return basis;
}

/* Each product also transposes. */
static void transform(CfMatrix *values) {
    for (int side = 0; side < 2; side++) {
        g_auto(CfMatrix) before = *values, basis = hartley_basis(before.columns);
        *values = cf_matrix_new(before.columns, before.rows);
        cf_matrix_times_transposed(&basis, &before, values->values);
    }
}

/* The share of the paper's light that each pixel lacks. */
static CfMatrix marks_on(const CfImage *image, const CfImage *paper, int channel) {
    CfMatrix marks = cf_matrix_new(image->height, image->width);
    for (size_t i = 0, at = channel; i < marks.rows * marks.columns; i++, at += image->channels)
        marks.values[i] = (float)(paper->pixels[at] - image->pixels[at]) / (paper->pixels[at] + 8);
    return marks;
}

/* A frequency from 0 to size / 2, for an index from -size to size. */
static int folded(int index, int size) {
    return MIN(abs(index), size - abs(index));
}

static CfMatrix power_of(const CfMatrix *spectrum) {
    int height = (int)spectrum->rows, width = (int)spectrum->columns;
    CfMatrix power = cf_matrix_new(height / 2 + 1, width / 2 + 1);
    for (int v = 0; v < height; v++) {
        const float *row = cf_matrix_row(spectrum, v);
        float *sums = cf_matrix_row(&power, folded(v, height));
        for (int u = 0; u < width; u++)
            sums[folded(u, width)] += row[u] * row[u];
    }
    return power;
}

static bool is_peak(const CfMatrix *power, int u, int v, int width, int height) {
    float own = cf_matrix_row(power, v)[u];
    for (int down = -RING; down <= RING; down++)
        for (int across = -RING; across <= RING; across++) {
            float other = cf_matrix_row(power, folded(v + down, height))[folded(u + across, width)];
            if (own < (MAX(abs(down), abs(across)) == RING ? PEAK : 1) * other)
                return false;
        }
    return own > 0;
}

/* Marks with 1 the frequencies at and beside each peak, and returns how many peaks there are. The
 * lowest frequencies are the drawing's own layout. */
static int find_peaks(const CfMatrix *spectrum, CfMatrix *mask) {
    int height = (int)spectrum->rows, width = (int)spectrum->columns, count = 0;
    g_auto(CfMatrix) power = power_of(spectrum);
    *mask = cf_matrix_new(power.rows, power.columns);
    for (int v = 0; v < (int)power.rows; v++)
        for (int u = v > RING ? 0 : RING + 1; u < (int)power.columns; u++) {
            if (!is_peak(&power, u, v, width, height))
                continue;
            count++;
            for (int i = 0; i < 9; i++)
                cf_matrix_row(mask, folded(v + i / 3 - 1, height))[folded(u + i % 3 - 1, width)] =
                    1;
        }
    return count;
}

/* Leaves only the peaks of the marks' spectrum, and returns how many there are. */
static int to_peaks(CfMatrix *marks) {
    int height = (int)marks->rows, width = (int)marks->columns;
    g_auto(CfMatrix) mask = {0};
    transform(marks);
    int count = find_peaks(marks, &mask);
    for (int v = 0; v < height; v++)
        for (int u = 0; u < width; u++)
            cf_matrix_row(marks, v)[u] *= cf_matrix_row(&mask, folded(v, height))[folded(u, width)];
    return count;
}

static CfImage paper_under(const CfImage *image) {
    return cf_tone_paper(image, MAX(MAX(image->width, image->height) / MARKS_ACROSS, 2));
}

static bool has_room(const CfImage *image) {
    return MIN(image->width, image->height) > 4 * RING;
}

bool cf_pattern_is_present(const CfImage *grey) {
    if (!has_room(grey))
        return false;
    g_auto(CfImage) paper = paper_under(grey);
    g_auto(CfMatrix) marks = marks_on(grey, &paper, 0);
    size_t count = marks.rows * marks.columns;
    return to_peaks(&marks) >= FEWEST_PEAKS &&
           cf_dot(marks.values, marks.values, count) > FAINTEST * FAINTEST * count;
}

/* No pixel becomes lighter than the paper round it, so where the pattern is hidden nothing moves.
 */
void cf_pattern_erase(CfImage *image) {
    if (!has_room(image))
        return;
    g_auto(CfImage) paper = paper_under(image);
    for (int channel = 0; channel < image->channels; channel++) {
        g_auto(CfMatrix) marks = marks_on(image, &paper, channel);
        to_peaks(&marks);
        transform(&marks);
        for (size_t i = 0, at = channel; i < marks.rows * marks.columns;
             i++, at += image->channels) {
            float through = fmaxf(1 - OVERDONE * fmaxf(marks.values[i], 0), 0.01f);
            image->pixels[at] =
                (uint8_t)fminf(image->pixels[at] / through + 0.5f, paper.pixels[at]);
        }
    }
}
