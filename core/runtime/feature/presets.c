#include "core/runtime/feature/presets.h"

#include "core/runtime/feature/network_spec.h"

/* The same, with all five points of the mean face, which steady the fit. */
static CfCrop crop_by_landmarks(int width, int height, float distance, float row) {
    CfCrop crop = cf_crop_by_eyes(width, height, distance, row);
    CfSimilarity to_crop = cf_similarity_fit(cf_mean_face, crop.points, 2);
    for (; crop.point_count < CF_LANDMARKS; crop.point_count++)
        crop.points[crop.point_count] =
            cf_similarity_apply(to_crop, cf_mean_face[crop.point_count]);
    return crop;
}

bool cf_feature_named(const char *name, const char *network, CfFeature *feature, GError **error) {
    CfCrop crop = cf_crop_by_eyes(128, 128, 40, 56);
    const CfFeature usual[] = {
        {.kind = CF_FEATURE_INTENSITY, .crop = crop, .cell = 4},
        {.kind = CF_FEATURE_LBP, .crop = crop, .blur = 1, .cell = 8, .radius = 2},
        {.kind = CF_FEATURE_GRADIENT,
         .crop = crop_by_landmarks(128, 128, 36, 55),
         .blur = 0.6f,
         .cell = 8,
         .frequencies = 768},
    };
    if (g_ascii_strcasecmp(name, cf_feature_names[CF_FEATURE_NETWORK]) == 0)
        return cf_network_spec_read(network, feature, error);
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        if (g_ascii_strcasecmp(name, cf_feature_names[usual[i].kind]) == 0) {
            *feature = usual[i];
            return true;
        }
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        g_string_append_printf(known, "%s%s", i ? ", " : "", cf_feature_names[usual[i].kind]);
    return cf_fail(error, CF_ERROR_INVALID, "unknown feature '%s'; the features are %s and network",
                   name, known->str);
}
