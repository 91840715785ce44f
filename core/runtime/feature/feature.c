#include "core/runtime/feature/feature.h"

#include "core/runtime/base/parallel.h"
#include "core/runtime/feature/gradient.h"
#include "core/runtime/feature/intensity.h"
#include "core/runtime/feature/lbp.h"
#include "core/runtime/feature/small_face.h"
#include "core/runtime/linalg/matrix.h"

#include <math.h>
#include <string.h>

enum { SMALLEST_CROP = 8, LARGEST_CROP = 1024, LARGEST_BLUR = 16, LARGEST_LENGTH = 1 << 17 };

const char *const cf_feature_names[CF_FEATURE_KINDS] = {"intensity", "lbp", "gradient", "network"};

/* The features of a grey crop, which is all of them but a network. */
static const struct {
    size_t (*length)(const CfFeature *feature);
    void (*measure)(const CfFeature *feature, const CfImage *grey, float *out);
} descriptors[CF_FEATURE_KINDS] = {
    [CF_FEATURE_INTENSITY] = {cf_intensity_length, cf_intensity_measure},
    [CF_FEATURE_LBP] = {cf_lbp_length, cf_lbp_measure},
    [CF_FEATURE_GRADIENT] = {cf_gradient_length, cf_gradient_measure},
};

CfCrop cf_crop_by_eyes(int width, int height, float distance, float row) {
    return (CfCrop){
        width, height, 2, {{(width - distance) / 2, row}, {(width + distance) / 2, row}}};
}

static bool crop_is_sound(const CfCrop *crop) {
    for (int i = 0; i < crop->point_count; i++)
        if (!(ABS(crop->points[i].x) <= LARGEST_CROP && ABS(crop->points[i].y) <= LARGEST_CROP))
            return false;
    return MIN(crop->width, crop->height) >= SMALLEST_CROP &&
           MAX(crop->width, crop->height) <= LARGEST_CROP && crop->point_count >= 2 &&
           crop->points[CF_RIGHT_EYE].x - crop->points[CF_LEFT_EYE].x >= 1;
}

/* What is wrong with the settings, or NULL. */
static const char *find_fault(const CfFeature *feature) {
    int side = MIN(feature->crop.width, feature->crop.height);
    if (!crop_is_sound(&feature->crop))
        return "the crop must be 8 to 1024 pixels a side, with the eyes apart and in order";
    if (feature->kind == CF_FEATURE_NETWORK) {
        if (strchr(feature->network.file, '/'))
            return "'file' must be a name in the weights folder, not a path";
    } else if (feature->cell < 1 || feature->cell > side) {
        return "'cell' must be between 1 and the crop's side";
    } else if (!(feature->blur >= 0 && feature->blur <= LARGEST_BLUR)) {
        return "'blur' must be between 0 and 16";
    } else if (feature->kind == CF_FEATURE_LBP &&
               (feature->radius < 1 || 2 * feature->radius >= side)) {
        return "'radius' must be at least 1 and under half the crop's side";
    }
    size_t length = cf_feature_length(feature);
    return length > 0 && length <= LARGEST_LENGTH ? NULL : "it must give 1 to 131072 values";
}

bool cf_feature_check(const CfFeature *feature, GError **error) {
    const char *fault = find_fault(feature);
    return !fault || cf_fail(error, CF_ERROR_INVALID, "%s feature: %s",
                             cf_feature_names[feature->kind], fault);
}

size_t cf_feature_length(const CfFeature *feature) {
    return feature->kind == CF_FEATURE_NETWORK ? (size_t)feature->network.outputs
                                               : descriptors[feature->kind].length(feature);
}

CfSimilarity cf_crop_map(const CfCrop *crop, const CfFace *face) {
    return cf_similarity_fit(face->points, crop->points, face->from_eyes ? 2 : crop->point_count);
}

bool cf_feature_align(const CfFeature *feature, CfPicture *picture, const CfFace *face,
                      CfAligned *aligned, GError **error) {
    const CfCrop *crop = &feature->crop;
    CfSimilarity to_crop = cf_crop_map(crop, face);
    int channels = feature->kind == CF_FEATURE_NETWORK ? 3 : 1;
    *aligned = (CfAligned){cf_image_new(crop->width, crop->height, channels),
                           hypotf(to_crop.a, to_crop.b)};
    return cf_picture_warp(picture, cf_similarity_invert(to_crop), &aligned->image, error);
}

/* A face and perhaps its mirror image, each with the place for its values. */
typedef struct {
    const CfFeature *feature;
    CfNetwork *network;
    const CfImage *images[2];
    float *values[2];
} Views;

static bool measure_view(size_t index, void *context, GError **error) {
    const Views *views = context;
    const CfFeature *feature = views->feature;
    size_t length = cf_feature_length(feature);
    float *out = views->values[index];
    if (feature->kind != CF_FEATURE_NETWORK)
        descriptors[feature->kind].measure(feature, views->images[index], out);
    else if (!cf_network_embed(views->network, &feature->network.input, views->images[index], out,
                               length, error))
        return false;
    cf_normalize(out, length);
    return true;
}

bool cf_feature_measure(const CfFeature *feature, CfNetwork *network, const CfAligned *aligned,
                        float mirror, float *out, GError **error) {
    bool is_small = feature->kind == CF_FEATURE_NETWORK && cf_is_small_face(aligned);
    if (!is_small && mirror == 0)
        return measure_view(0, &(Views){feature, network, {&aligned->image}, {out}}, error);
    g_auto(CfImage) plain = is_small ? cf_small_face_view(aligned, false) : (CfImage){0};
    g_auto(CfImage) mirrored =
        is_small ? cf_small_face_view(aligned, true) : cf_image_mirrored(&aligned->image);
    size_t length = cf_feature_length(feature);
    g_autofree float *second = g_new(float, length);
    Views views = {
        feature, network, {is_small ? &plain : &aligned->image, &mirrored}, {out, second}};
    if (cf_parallel_until_failure(2, measure_view, &views, error) < 2)
        return false;
    cf_add_scaled(out, is_small ? 1 : mirror, second, length);
    cf_normalize(out, length);
    return true;
}
