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
        extractor->finder = cf_finder_open(recipe->detector, provider, &extractor->no_finder);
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
static CfFace face_in_band(const CfCapture *capture, CfFace face, int from, int to) {
    float scale =
        (float)cf_picture_width(capture->pictures[to]) / cf_picture_width(capture->pictures[from]);
    face.x *= scale;
    face.y *= scale;
    face.width *= scale;
    face.height *= scale;
    for (int i = 0; i < CF_LANDMARKS; i++)
        face.points[i] = (CfPoint){face.points[i].x * scale, face.points[i].y * scale};
    return face;
}

static void name_band(const CfRecipe *recipe, int band, GError **error) {
    if (recipe->band_count)
        g_prefix_error(error, "band '%s': ", recipe->bands[band]);
}

/* The clearest face is the one that the detector is surest of. A band without one is no error. */
static bool find_clearest(const CfExtractor *extractor, const CfCapture *capture, CfFace *face,
                          GError **error) {
    g_autoptr(GError) cause = NULL;
    bool found = false;
    for (int band = 0; band < picture_count(&extractor->recipe); band++) {
        CfFace candidate;
        g_clear_error(&cause);
        if (cf_finder_find_one(extractor->finder, capture->pictures[band], capture->take_largest,
                               &candidate, &cause)) {
            if (!found || candidate.confidence > face->confidence)
                *face = face_in_band(capture, candidate, band, 0);
            found = true;
        } else if (cause->code != CF_ERROR_NO_FACE) {
            name_band(&extractor->recipe, band, &cause);
            found = false;
            break;
        }
    }
    if (!found)
        g_propagate_error(error, g_steal_pointer(&cause));
    return found;
}

bool cf_extractor_locate(const CfExtractor *extractor, const CfCapture *capture, CfFace *face,
                         GError **error) {
    if (!check_bands(&extractor->recipe, capture, error))
        return false;
    if (capture->has_eyes)
        return cf_face_from_eyes(capture->pictures[0], capture->eyes, face, error);
    return cf_extractor_finder(extractor, error) && find_clearest(extractor, capture, face, error);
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

static bool measure_picture(const CfExtractor *extractor, const char *modality, CfPicture *picture,
                            const CfFace *face, float *features, GError **error) {
    g_auto(Measurement) measurement = {extractor, modality};
    size_t count = extractor->recipe.block_count;
    for (size_t b = 0; b < count; b++) {
        const CfFeature *block = &extractor->recipe.blocks[b];
        if (!cf_feature_align(block, picture, face, &measurement.aligned[b], error))
            return false;
        measurement.outputs[b] = features;
        features += cf_feature_length(block);
    }
    return cf_parallel_until_failure(count, measure_block, &measurement, error) == count;
}

bool cf_extractor_measure(const CfExtractor *extractor, const char *modality,
                          const CfCapture *capture, const CfFace *face, float *features,
                          GError **error) {
    const CfRecipe *recipe = &extractor->recipe;
    if (!check_bands(recipe, capture, error))
        return false;
    size_t length = cf_recipe_length(recipe) / picture_count(recipe);
    for (int band = 0; band < picture_count(recipe); band++) {
        CfFace scaled = face_in_band(capture, *face, 0, band);
        if (!measure_picture(extractor, modality, capture->pictures[band], &scaled,
                             features + band * length, error)) {
            name_band(recipe, band, error);
            return false;
        }
    }
    return true;
}
