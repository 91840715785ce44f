/* Some photos score fairly high against everybody's sketch, and come first by chance. With S the
 * second moment of the training probes, a photo y's scores have the spread sqrt(y' S y) = |G y|.
 * Taking that as its length gives every photo the same spread.
 *
 * It works on the gradients alone. They are a small share of a photo's embedding, so their scale
 * survives when the whole is brought to unit length, and the score stays a cosine. */
#include "core/fusion/gauge.h"

#include "core/linalg/symmetric.h"

#include <math.h>

/* Of the mean eigenvalue, for the directions that few probes leave empty. */
static const float RIDGE = 0.1f;

enum { MOST_ROWS = 512 };

/* The rows of `modality`, or with `others` all the rest, each through its own part. */
static CfSamples outputs_of(const CfSamples *samples, const CfPart *parts, int modality,
                            bool others) {
    CfSamples chosen =
        (others ? cf_samples_without : cf_samples_with)(samples, samples->modalities, modality);
    CfMatrix outputs =
        cf_matrix_new(chosen.features.rows, cf_projection_outputs(&parts->projection));
    for (size_t m = 0; m < (size_t)samples->modality_count; m++) {
        g_auto(CfSamples) own = cf_samples_with(&chosen, chosen.modalities, (int)m);
        g_auto(CfMatrix) projected = cf_part_apply(&parts[m], &own.features);
        for (size_t row = 0, next = 0; next < projected.rows; row++)
            if (chosen.modalities[row] == (int)m) {
                CfMatrix output = cf_matrix_view(&projected, next++, 1);
                cf_matrix_add(&outputs, row, 0, 1, &output);
            }
    }
    cf_matrix_replace(&chosen.features, outputs);
    return chosen;
}

/* Over pairs of different people, since a new photo has no probe of its own in S. */
static double mean_square_score(const CfSamples *gallery, const CfSamples *probes) {
    CfMatrix some = cf_matrix_view(&gallery->features, 0, MIN(gallery->features.rows, MOST_ROWS));
    g_auto(CfMatrix) scores = cf_matrix_dots(&some, &probes->features);
    double sum = 0, count = 0;
    for (size_t i = 0; i < scores.rows; i++)
        for (size_t j = 0; j < scores.columns; j++)
            if (gallery->subjects[i] != probes->subjects[j]) {
                sum += cf_matrix_row(&scores, i)[j] * cf_matrix_row(&scores, i)[j];
                count++;
            }
    return sum / fmax(count, 1);
}

CfMatrix cf_gauge_learn(const CfSamples *samples, const CfPart *parts, int gallery) {
    g_auto(CfSamples) photos = outputs_of(samples, parts, gallery, false);
    g_auto(CfSamples) probes = outputs_of(samples, parts, gallery, true);
    double usual = mean_square_score(&photos, &probes);
    if (!(usual > 0))
        return (CfMatrix){0};
    g_auto(CfMatrix) moment = cf_matrix_scatter(&probes.features);
    double ridge = RIDGE * cf_matrix_mean_diagonal(&moment);
    cf_matrix_add_to_diagonal(&moment, (float)ridge);
    /* So that a usual photo keeps its length of 1. */
    cf_matrix_scale_columns(&moment, 0, moment.columns,
                            (float)(1 / (usual * probes.features.rows + ridge)));
    return cf_symmetric_root(&moment);
}
