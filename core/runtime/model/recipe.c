#include "core/runtime/model/recipe.h"

#include "core/runtime/base/parallel.h"
#include "core/runtime/feature/network_spec.h"

struct CfExtractor {
    CfRecipe recipe;
    CfNetwork *networks[CF_MAX_BLOCKS];
    CfNetwork *tuned[CF_MAX_BRANCHES]; /* for the branches that have weights */
    CfFinder *finder;
    GError *no_finder;
};

static int picture_count(const CfRecipe *recipe) {
    return MAX(recipe->band_count, 1);
}

size_t cf_recipe_length(const CfRecipe *recipe) {
    size_t length = 0;
    for (int b = 0; b < recipe->block_count; b++)
        length += cf_feature_length(&recipe->blocks[b]);
    return length * picture_count(recipe);
}

bool cf_recipe_is_tuned(const CfRecipe *recipe) {
    for (int i = 0; i < recipe->branch_count; i++)
        if (recipe->branches[i].weights)
            return true;
    return false;
}

int cf_recipe_find_branch(const CfRecipe *recipe, const char *modality, int block) {
    for (int i = 0; i < recipe->branch_count; i++)
        if (recipe->branches[i].block == block &&
            g_ascii_strcasecmp(recipe->branches[i].modality, modality) == 0)
            return i;
    return -1;
}

CfBranch *cf_recipe_branch(CfRecipe *recipe, const char *modality, int block) {
    int index = cf_recipe_find_branch(recipe, modality, block);
    if (index < 0) {
        index = recipe->branch_count++;
        recipe->branches[index] = (CfBranch){.block = block};
        g_strlcpy(recipe->branches[index].modality, modality, CF_NAME_SIZE);
    }
    return &recipe->branches[index];
}

CfNetwork *cf_branch_open(const CfRecipe *recipe, const CfBranch *branch, const char *provider,
                          GError **error) {
    return (branch->is_bin ? cf_network_spec_open_bin : cf_network_spec_open_tuned)(
        &recipe->blocks[branch->block].network, branch->weights, provider, error);
}

typedef struct {
    CfExtractor *extractor;
    const char *provider;
} Opening;

/* The parts are the blocks, the branches and the finder. Compiling them is most of the time that
 * the daemon takes to start, so they open side by side. */
static bool open_part(size_t part, void *context, GError **error) {
    CfExtractor *extractor = ((Opening *)context)->extractor;
    const char *provider = ((Opening *)context)->provider;
    const CfRecipe *recipe = &extractor->recipe;
    int branch = (int)part - recipe->block_count;
    if (branch < 0)
        return recipe->blocks[part].kind != CF_FEATURE_NETWORK ||
               (extractor->networks[part] =
                    cf_network_spec_open(&recipe->blocks[part].network, provider, error));
    if (branch == recipe->branch_count) {
        extractor->finder = cf_finder_open(recipe->detector, recipe->preprocessing, provider,
                                           &extractor->no_finder);
        return true;
    }
    const CfBranch *own = &recipe->branches[branch];
    return !own->weights ||
           (extractor->tuned[branch] = cf_branch_open(recipe, own, provider, error));
}

CfExtractor *cf_extractor_open(const CfRecipe *recipe, const char *provider, GError **error) {
    for (int b = 0; b < recipe->block_count; b++)
        if (!cf_feature_check(&recipe->blocks[b], error))
            return NULL;
    g_autoptr(CfExtractor) extractor = g_new0(CfExtractor, 1);
    extractor->recipe = *recipe;
    size_t parts = recipe->block_count + recipe->branch_count + 1;
    if (cf_parallel_until_failure(parts, open_part, &(Opening){extractor, provider}, error) < parts)
        return NULL;
    return g_steal_pointer(&extractor);
}

void cf_extractor_free(CfExtractor *extractor) {
    if (!extractor)
        return;
    for (int b = 0; b < CF_MAX_BLOCKS; b++)
        g_clear_pointer(&extractor->networks[b], cf_network_free);
    for (int i = 0; i < CF_MAX_BRANCHES; i++)
        g_clear_pointer(&extractor->tuned[i], cf_network_free);
    g_clear_pointer(&extractor->finder, cf_finder_free);
    g_clear_error(&extractor->no_finder);
    g_free(extractor);
}

CfFinder *cf_extractor_finder(const CfExtractor *extractor, GError **error) {
    if (!extractor->finder)
        cf_set_error(error, CF_ERROR_INVALID, "give eye points, as there is no face detector: %s",
                     extractor->no_finder->message);
    return extractor->finder;
}

static float aspect(const CfPicture *picture) {
    return (float)cf_picture_width(picture) / cf_picture_height(picture);
}

static bool check_bands(const CfRecipe *recipe, const CfCapture *capture, GError **error) {
    for (int band = 0; band < recipe->band_count; band++) {
        if (!capture->pictures[band])
            return cf_fail(error, CF_ERROR_MISSING_BAND, "the band '%s' is missing",
                           recipe->bands[band]);
        if (ABS(aspect(capture->pictures[band]) / aspect(capture->pictures[0]) - 1) > 0.02f)
            return cf_fail(error, CF_ERROR_INVALID,
                           "the bands '%s' and '%s' differ in shape, so they are not registered",
                           recipe->bands[0], recipe->bands[band]);
    }
    return true;
}

/* Registered bands show one scene, perhaps at different resolutions. */
static bool carry_to_band(const CfRecipe *recipe, const CfCapture *capture, const CfFaceView *known,
                          int from, int to, CfFaceView *view, GError **error) {
    if (from == to) {
        *view = cf_face_view_copy(known);
        return true;
    }
    float scale =
        (float)cf_picture_width(capture->pictures[to]) / cf_picture_width(capture->pictures[from]);
    CfFace found = cf_face_view_found(known),
           face = cf_face_scaled(&found, (CfPoint){scale, scale});
    return cf_face_view_again(capture->pictures[to], recipe->preprocessing, &face, view, error);
}

bool cf_capture_view(const CfRecipe *recipe, const CfCapture *capture, const CfFaceView *first,
                     int band, CfFaceView *view, GError **error) {
    return carry_to_band(recipe, capture, first, 0, band, view, error);
}

static void name_band(const CfRecipe *recipe, int band, GError **error) {
    if (recipe->band_count)
        g_prefix_error(error, "band '%s': ", recipe->bands[band]);
}

/* The clearest face is the one that the detector is surest of. A band without one is no error. */
static bool find_clearest(const CfExtractor *extractor, const CfCapture *capture, CfFaceView *view,
                          GError **error) {
    g_autoptr(GError) cause = NULL;
    g_auto(CfFaceView) clearest = {0};
    int found = -1;
    for (int band = 0; band < picture_count(&extractor->recipe); band++) {
        g_auto(CfFaceView) candidate = {0};
        g_clear_error(&cause);
        if (cf_finder_find_one(extractor->finder, capture->pictures[band], capture->take_largest,
                               &candidate, &cause)) {
            if (found >= 0 && candidate.face.confidence <= clearest.face.confidence)
                continue;
            cf_face_view_clear(&clearest);
            clearest = cf_face_view_copy(&candidate);
            found = band;
        } else if (cause->code != CF_ERROR_NO_FACE) {
            name_band(&extractor->recipe, band, &cause);
            found = -1;
            break;
        }
    }
    if (found < 0)
        g_propagate_error(error, g_steal_pointer(&cause));
    return found >= 0 &&
           carry_to_band(&extractor->recipe, capture, &clearest, found, 0, view, error);
}

bool cf_extractor_locate(const CfExtractor *extractor, const CfCapture *capture, CfFaceView *view,
                         GError **error) {
    if (!check_bands(&extractor->recipe, capture, error))
        return false;
    if (capture->has_eyes)
        return cf_face_from_eyes(capture->pictures[0], extractor->recipe.preprocessing,
                                 capture->eyes, view, error);
    return cf_extractor_finder(extractor, error) && find_clearest(extractor, capture, view, error);
}

/* One picture's blocks. A picture serves one thread at a time, so they are aligned first, and then
 * measured side by side. */
typedef struct {
    const CfExtractor *extractor;
    const char *modality;
    CfAligned aligned[CF_MAX_BLOCKS];
    float *outputs[CF_MAX_BLOCKS];
} Measurement;

static void clear_measurement(Measurement *measurement) {
    for (int b = 0; b < CF_MAX_BLOCKS; b++)
        cf_aligned_clear(&measurement->aligned[b]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Measurement, clear_measurement)

static bool measure_block(size_t block, void *context, GError **error) {
    const Measurement *measurement = context;
    const CfExtractor *extractor = measurement->extractor;
    const CfRecipe *recipe = &extractor->recipe;
    int branch = cf_recipe_find_branch(recipe, measurement->modality, (int)block);
    CfNetwork *tuned = branch < 0 ? NULL : extractor->tuned[branch];
    return cf_feature_measure(&recipe->blocks[block], tuned ? tuned : extractor->networks[block],
                              &measurement->aligned[block],
                              branch < 0 ? 0 : recipe->branches[branch].mirror,
                              measurement->outputs[block], error);
}

static bool measure_view(const CfExtractor *extractor, const char *modality, const CfFaceView *view,
                         float *features, GError **error) {
    g_auto(Measurement) measurement = {extractor, modality};
    size_t count = extractor->recipe.block_count;
    for (size_t b = 0; b < count; b++) {
        const CfFeature *block = &extractor->recipe.blocks[b];
        if (!cf_feature_align(block, view->picture, &view->face, &measurement.aligned[b], error))
            return false;
        measurement.outputs[b] = features;
        features += cf_feature_length(block);
    }
    return cf_parallel_until_failure(count, measure_block, &measurement, error) == count;
}

bool cf_extractor_measure(const CfExtractor *extractor, const char *modality,
                          const CfCapture *capture, const CfFaceView *view, float *features,
                          GError **error) {
    const CfRecipe *recipe = &extractor->recipe;
    if (!check_bands(recipe, capture, error))
        return false;
    size_t length = cf_recipe_length(recipe) / picture_count(recipe);
    for (int band = 0; band < picture_count(recipe); band++) {
        g_auto(CfFaceView) in_band = {0};
        if (!cf_capture_view(recipe, capture, view, band, &in_band, error) ||
            !measure_view(extractor, modality, &in_band, features + band * length, error)) {
            name_band(recipe, band, error);
            return false;
        }
    }
    return true;
}
