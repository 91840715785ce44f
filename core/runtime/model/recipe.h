/* From pictures to features: the one path that the trainer and the daemon share. */
#pragma once

#include "core/runtime/face/finder.h"
#include "core/runtime/face/quality.h"
#include "core/runtime/feature/feature.h"

enum { CF_MAX_BLOCKS = 16, CF_MAX_BANDS = 8, CF_MAX_MODALITIES = 16, CF_NAME_SIZE = 64 };

enum { CF_MAX_BRANCHES = CF_MAX_MODALITIES * CF_MAX_BLOCKS };

/* How one modality's pictures pass through one block, where that differs from the rest. */
typedef struct {
    char modality[CF_NAME_SIZE];
    int block;
    float mirror;    /* as for cf_feature_measure() */
    GBytes *weights; /* the network's tuned parameters, or NULL; the model owns them */
    bool is_bin;     /* as in format 2, `weights` is a whole copy of the network's .bin */
} CfBranch;

/* A sample's features are its bands in order, and within a band its blocks in order.
 * Copy it by assignment; the copy borrows the branches' weights. */
typedef struct {
    CfDetectorKind detector;
    int preprocessing; /* the revision: see frame.h */
    int block_count;
    CfFeature blocks[CF_MAX_BLOCKS];
    int band_count; /* 0 where a sample is one picture, else 2 or more */
    char bands[CF_MAX_BANDS][CF_NAME_SIZE];
    int branch_count;
    CfBranch branches[CF_MAX_BRANCHES];
} CfRecipe;

/* At the present revision, with one block for the caller to fill in. */
static inline CfRecipe cf_recipe_new(CfDetectorKind detector) {
    return (CfRecipe){detector, CF_PREPROCESSING, .block_count = 1};
}

size_t cf_recipe_length(const CfRecipe *recipe);

/* Whether any branch has weights of its own. */
bool cf_recipe_is_tuned(const CfRecipe *recipe);

/* The index of a modality's branch for a block, or -1. */
int cf_recipe_find_branch(const CfRecipe *recipe, const char *modality, int block);

/* That branch, which is added if there is none. */
CfBranch *cf_recipe_branch(CfRecipe *recipe, const char *modality, int block);

/* The network of a branch that has weights. The caller owns it. */
CfNetwork *cf_branch_open(const CfRecipe *recipe, const CfBranch *branch, const char *provider,
                          GError **error);

/* One sample's pictures: the only one, or the registered bands in the recipe's order. */
typedef struct {
    CfPicture *pictures[CF_MAX_BANDS];
    bool has_eyes;
    CfPoint eyes[2];
    bool take_largest;
} CfCapture;

/* A recipe with its detector and networks loaded. It may be used from several threads at once. */
typedef struct CfExtractor CfExtractor;

/* `provider` as for cf_network_open(). Missing or altered network weights are an error. A missing
 * detector is not, since given eye points need none: see cf_extractor_finder(). The caller
 * owns the extractor, and the weights of the branches need not outlive the call. */
CfExtractor *cf_extractor_open(const CfRecipe *recipe, const char *provider, GError **error);
void cf_extractor_free(CfExtractor *extractor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfExtractor, cf_extractor_free)

/* The detector, or the reason why there is none. */
CfFinder *cf_extractor_finder(const CfExtractor *extractor, GError **error);

/* The capture's face: on the given eyes, else from the band where it is clearest, as seen in the
 * first band. An absent band is CF_ERROR_MISSING_BAND. The caller clears the view, also on failure.
 */
bool cf_extractor_locate(const CfExtractor *extractor, const CfCapture *capture, CfFaceView *view,
                         GError **error);

/* The view of that face in any band, for the caller to clear. */
bool cf_capture_view(const CfRecipe *recipe, const CfCapture *capture, const CfFaceView *first,
                     int band, CfFaceView *view, GError **error);

/* Writes cf_recipe_length() values. */
bool cf_extractor_measure(const CfExtractor *extractor, const char *modality,
                          const CfCapture *capture, const CfFaceView *view, float *features,
                          GError **error);
