#include "core/trainer/fusion/aliases.h"

#include "core/runtime/linalg/algebra.h"

#include <math.h>

/* Two subjects are one where the cosine of their mean photos, each less the mean of all, reaches
 * this value, and is also too high for chance: the largest of n normal values is about
 * sqrt(2 ln n) deviations, and n is taken as this many times the set's pairs. */
static const float LEAST_COSINE = 0.45f, CHANCE_MARGIN = 100;

enum { ROWS_AT_ONCE = 256 };

/* A unit row for each subject; zero for one with no photo. */
static CfMatrix centred_means(const CfMatrix *embeddings, const int *subjects, int subject_count) {
    size_t length = embeddings->columns;
    g_auto(CfMatrix) mean = cf_matrix_new(1, length);
    for (size_t row = 0; row < embeddings->rows; row++)
        cf_add_scaled(mean.values, 1.0f / embeddings->rows, cf_matrix_row(embeddings, row), length);
    CfMatrix means = cf_matrix_new(subject_count, length);
    for (size_t row = 0; row < embeddings->rows; row++) {
        float *sum = cf_matrix_row(&means, subjects[row]);
        cf_add_scaled(sum, 1, cf_matrix_row(embeddings, row), length);
        cf_add_scaled(sum, -1, mean.values, length);
    }
    for (int subject = 0; subject < subject_count; subject++)
        cf_normalize(cf_matrix_row(&means, subject), length);
    return means;
}

/* The root mean square over pairs of different rows: |X X'|^2 = |X' X|^2, less the diagonal. */
static float usual_cosine(const CfMatrix *means) {
    g_auto(CfMatrix) scatter = cf_matrix_scatter(means);
    double count = cf_matrix_mean_diagonal(&scatter) * scatter.rows;
    double squares = cf_dot(scatter.values, scatter.values, scatter.rows * scatter.columns);
    return (float)sqrt(fmax(squares - count, 0) / fmax(count * (count - 1), 1));
}

static int root_of(int *parents, int subject) {
    while (parents[subject] != subject)
        subject = parents[subject] = parents[parents[subject]];
    return subject;
}

static void join(int *parents, int first, int second) {
    int a = root_of(parents, first), b = root_of(parents, second);
    parents[MAX(a, b)] = MIN(a, b);
}

int *cf_find_aliases(const CfMatrix *embeddings, const int *subjects, int subject_count) {
    g_auto(CfMatrix) means = centred_means(embeddings, subjects, subject_count);
    float pairs = (float)subject_count * (float)subject_count / 2;
    float least =
        fmaxf(LEAST_COSINE, sqrtf(2 * logf(CHANCE_MARGIN * pairs)) * usual_cosine(&means));
    int *parents = g_new0(int, subject_count);
    for (int subject = 0; subject < subject_count; subject++)
        parents[subject] = subject;
    for (size_t first = 0; first < means.rows; first += ROWS_AT_ONCE) {
        CfMatrix some = cf_matrix_view(&means, first, MIN(means.rows - first, ROWS_AT_ONCE));
        CfMatrix earlier = cf_matrix_view(&means, 0, first + some.rows);
        g_auto(CfMatrix) cosines = cf_matrix_dots(&some, &earlier);
        for (size_t i = 0; i < some.rows; i++)
            for (size_t j = 0; j < first + i; j++)
                if (cf_matrix_row(&cosines, i)[j] >= least)
                    join(parents, (int)(first + i), (int)j);
    }
    for (int subject = 0; subject < subject_count; subject++)
        parents[subject] = root_of(parents, subject);
    return parents;
}
