/* DSR regresses onto the C - 1 directions that separate its training people, and so discards most
 * of what tells other people apart. Here every direction stays. Each modality loses its mean, and
 * then one shared map W shrinks the directions that mislead:
 *
 *   W'W = (I + (S_w + S_t / 4) / a)^-1
 *
 * S_w is the scatter within each person over all modalities together: the cross-modal same-class
 * term of the DSR paper's Eq. 9, which its Eq. 11 drops. S_t is the total scatter, whose few large
 * directions are what makes strangers alike; it takes the place of the different-class term. Both
 * are scaled to a mean eigenvalue of 1, and as a grows W tends to the identity. */
#include "core/fusion/whitening.h"

#include "core/fusion/gauge.h"
#include "core/learn/learner.h"

#include <float.h>

const char *const cf_strength_names[CF_STRENGTHS] = {"untrained", "centred", "light", "strong",
                                                     "gauged"};

static const float RIDGES[CF_STRENGTHS] = {[CF_LIGHT] = 6, [CF_STRONG] = 2.5f, [CF_GAUGED] = 2.5f};
static const float TOTAL_SHARE = 0.25f;

/* A modality with no rows keeps a mean of zero. */
static CfMatrix modality_means(const CfSamples *samples, const CfMatrix *block) {
    CfSamples by_modality = *samples;
    by_modality.subjects = samples->modalities;
    by_modality.subject_count = samples->modality_count;
    CfMatrix means = cf_class_sums(&by_modality, block);
    for (int m = 0; m < samples->modality_count; m++) {
        CfMatrix mean = cf_matrix_view(&means, m, 1);
        size_t count = MAX(cf_samples_in_modality(samples, m), 1);
        cf_matrix_scale_columns(&mean, 0, mean.columns, 1.0f / count);
    }
    return means;
}

/* Subtracts scale * (row `from` of `source`) from a row of the block. */
static void subtract(CfMatrix *block, size_t row, const CfMatrix *source, int from, float scale) {
    CfMatrix taken = cf_matrix_view(source, from, 1);
    cf_matrix_add(block, row, 0, -scale, &taken);
}

static void add_scatter(CfMatrix *sum, const CfMatrix *rows, float share) {
    g_auto(CfMatrix) scatter = cf_matrix_scatter(rows);
    double size = cf_matrix_mean_diagonal(&scatter);
    if (size > FLT_EPSILON / rows->columns)
        cf_matrix_add(sum, 0, 0, (float)(share / size), &scatter);
}

int cf_gallery_modality(const CfSamples *samples) {
    for (int m = 0; m < samples->modality_count; m++)
        if (cf_is_photo(samples->modality_names[m]))
            return m;
    return 0;
}

CfWhitening cf_whitening_learn(const CfSamples *samples, const CfRecipe *recipe, int index) {
    size_t offset =
        index == CF_NETWORK_BLOCK ? cf_feature_length(&recipe->blocks[CF_GRADIENT_BLOCK]) : 0;
    size_t count = cf_feature_length(&recipe->blocks[index]);
    g_auto(CfMatrix) block = cf_matrix_columns(&samples->features, offset, count);
    CfWhitening whitening = {samples, index, offset, modality_means(samples, &block),
                             cf_matrix_new(count, count)};
    for (size_t row = 0; row < block.rows; row++) {
        subtract(&block, row, &whitening.means, samples->modalities[row], 1);
        cf_normalize(cf_matrix_row(&block, row), count);
    }
    add_scatter(&whitening.nuisance, &block, TOTAL_SHARE);

    g_auto(CfMatrix) sums = cf_class_sums(samples, &block);
    g_autofree int *sizes = cf_class_sizes(samples);
    for (size_t row = 0; row < block.rows; row++)
        subtract(&block, row, &sums, samples->subjects[row], 1.0f / sizes[samples->subjects[row]]);
    add_scatter(&whitening.nuisance, &block, 1);
    return whitening;
}

void cf_whitening_clear(CfWhitening *whitening) {
    cf_matrix_clear(&whitening->means);
    cf_matrix_clear(&whitening->nuisance);
}

static bool find_map(const CfWhitening *whitening, float ridge, CfMatrix *map, GError **error) {
    g_auto(CfMatrix) metric = cf_matrix_copy(&whitening->nuisance);
    cf_matrix_add_to_diagonal(&metric, ridge);
    if (!cf_symmetric_invert(&metric, error))
        return false;
    *map = cf_symmetric_root(&metric);
    return true;
}

bool cf_whitening_parts(const CfWhitening *whitening, CfStrength strength, CfPart *parts,
                        GError **error) {
    g_auto(CfMatrix) map = {0};
    if (strength > CF_CENTRED && !find_map(whitening, RIDGES[strength], &map, error))
        return false;
    for (size_t m = 0; m < whitening->means.rows; m++) {
        CfMatrix mean = cf_matrix_view(&whitening->means, m, 1);
        parts[m] =
            (CfPart){.offset = whitening->offset,
                     .weight = 1,
                     .projection = {.inputs = mean.columns, .weights = cf_matrix_copy(&map)}};
        if (strength > CF_UNTRAINED)
            parts[m].projection.mean = cf_matrix_copy(&mean);
    }
    int gallery = cf_gallery_modality(whitening->samples);
    if (strength == CF_GAUGED && whitening->index == CF_GRADIENT_BLOCK)
        parts[gallery].gauge = cf_gauge_learn(whitening->samples, parts, gallery);
    return true;
}
