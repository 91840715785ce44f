#include "core/trainer/eval/traced.h"
#include "core/runtime/feature/presets.h"
#include "core/trainer/eval/protocol.h"

enum { MOST_PAIRS = 32, FEWEST_PAIRS = 8, FREQUENCIES = 640 };

static const float TRACED_COSINE = 0.2f, TRACED_SHARE = 0.75f;

/* The gradients less those of the mirror image, at unit length. */
static bool measure_asymmetry(const CfDataset *dataset, const CfFeatures *features, size_t item,
                              float out[FREQUENCIES]) {
    CfFeature gradient;
    cf_feature_named("gradient", NULL, &gradient, NULL);
    gradient.frequencies = FREQUENCIES;
    g_autoptr(CfPicture) picture =
        cf_picture_read(cf_dataset_item(dataset, item)->pictures[0]->path, NULL);
    g_auto(CfAligned) aligned = {0};
    return picture &&
           cf_feature_align(&gradient, picture, &features->faces[item], &aligned, NULL) &&
           cf_feature_measure(&gradient, NULL, &aligned, -1, out, NULL);
}

bool cf_pairs_are_traced(const CfDataset *dataset, const CfFeatures *features,
                         const uint8_t *roles) {
    g_autofree size_t *enrolled = g_new0(size_t, dataset->people->len); /* an item, from 1 */
    for (size_t i = 0; i < dataset->items->len; i++)
        if (roles[i] & CF_ROLE_GALLERY && !features->refusals[i])
            enrolled[cf_dataset_item(dataset, i)->person] = i + 1;
    g_autoptr(GArray) probes = g_array_new(false, false, sizeof(size_t));
    for (size_t i = 0; i < dataset->items->len; i++)
        if (roles[i] & CF_ROLE_PROBE && !features->refusals[i] &&
            enrolled[cf_dataset_item(dataset, i)->person])
            g_array_append_val(probes, i);
    size_t pairs = MIN(probes->len, MOST_PAIRS), traced = 0;
    for (size_t k = 0; k < pairs; k++) {
        size_t probe = g_array_index(probes, size_t, k * probes->len / pairs);
        size_t own = enrolled[cf_dataset_item(dataset, probe)->person] - 1;
        float first[FREQUENCIES], second[FREQUENCIES];
        traced += measure_asymmetry(dataset, features, probe, first) &&
                  measure_asymmetry(dataset, features, own, second) &&
                  cf_dot(first, second, FREQUENCIES) > TRACED_COSINE;
    }
    return pairs >= FEWEST_PAIRS && traced >= TRACED_SHARE * pairs;
}
