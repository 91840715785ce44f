/* A model: the recipe, a projection for each modality, and what strangers score. Once it is sealed
 * (layout.h), any number of threads may read it. The caller owns a model or matrix that it gets. */
#pragma once

#include "core/runtime/base/json.h"
#include "core/runtime/model/calibration.h"
#include "core/runtime/model/description.h"
#include "core/runtime/model/projection.h"
#include "core/runtime/model/recipe.h"

enum { CF_MODEL_FORMAT = 3, CF_MODEL_ID_SIZE = 33, CF_MAX_DIMENSION = 16384, CF_DRIFT_AXES = 13 };

/* A part projects `projection.inputs` features from `offset` on to y, and scales it to the length
 * `weight`. Length is |y|, or |G y| where there is a gauge G. The papers' methods have one part. */
typedef struct {
    size_t offset;
    float weight;
    CfProjection projection;
    CfMatrix gauge;
} CfPart;

/* The part's share of the embedding of each row of `features`. */
CfMatrix cf_part_apply(const CfPart *part, const CfMatrix *features);
void cf_part_clear(CfPart *part);

/* A model with bands has one modality, named after them: "photo+nir". */
typedef struct {
    char name[CF_NAME_SIZE];
    int part_count;
    CfPart parts[CF_MAX_BLOCKS];
    CfDescription description; /* of the first band, where there are bands */
} CfModality;

typedef struct {
    /* A hash of all that decides an embedding. Descriptions, calibration, axes and notes are left
     * out of it, so they can change without a new enrolment. Set by cf_model_seal(). */
    char id[CF_MODEL_ID_SIZE];
    size_t dimension;

    char method[CF_NAME_SIZE];
    CfRecipe recipe;
    int modality_count;
    CfModality modalities[CF_MAX_MODALITIES];
    CfCalibration calibration[CF_MAX_MODALITIES][CF_MAX_MODALITIES]; /* symmetric */
    CfMatrix drift_axes; /* CF_DRIFT_AXES x dimension, or empty; see drift.h */
    cJSON *notes;        /* an object: settings, training counts and estimates, for `inspect` */
} CfModel;

/* The model takes its own references to the weights of the recipe's branches. */
CfModel *cf_model_new(const char *method, const CfRecipe *recipe);
void cf_model_free(CfModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfModel, cf_model_free)

/* Gives a modality the usual description for its name. */
void cf_model_describe_by_name(CfModel *model, int modality);

/* Adds a modality with one part over all the features, and takes `projection` over. */
void cf_model_add_modality(CfModel *model, const char *name, CfProjection *projection);

/* Checks that the pieces fit together, and sets `dimension`. */
bool cf_model_check(CfModel *model, GError **error);

/* The index of a modality, in any letter case, or -1 with an error that lists the known ones. */
int cf_model_modality(const CfModel *model, const char *name, GError **error);

/* The modality that is usually enrolled: `photo`, or else the first. */
int cf_model_gallery_modality(const CfModel *model);

/* The modalities' names, for a message. The caller frees it. */
char *cf_model_modality_names(const CfModel *model);

/* The one modality whose description fits a picture, or -1. A look that no modality has counts as
 * the nearest: a drawing as monochrome, and that as colour. */
int cf_model_tell_modality(const CfModel *model, const CfAppearance *appearance);

static inline bool cf_is_photo(const char *modality) {
    return g_ascii_strcasecmp(modality, "photo") == 0;
}

/* Unit-length embeddings, one for each row of `features`. */
CfMatrix cf_model_project(const CfModel *model, int modality, const CfMatrix *features);

/* Measures and projects one face; writes `model->dimension` values. */
bool cf_model_embed(const CfModel *model, const CfExtractor *extractor, int modality,
                    const CfCapture *capture, const CfFaceView *view, float *embedding,
                    GError **error);

/* Whether a block is a network that a built-in model takes as it is, not even centred. */
bool cf_model_block_is_raw(const CfModel *model, int block);

/* Whether the model holds its training samples' features, as kernel models do. */
bool cf_model_holds_faces(const CfModel *model);
