#include "core/trainer/data/remeasure.h"

#include "core/runtime/base/parallel.h"

#include <stdatomic.h>

bool cf_origin_open(const CfOrigin *origin, int revision, CfFaceView *view, GError **error) {
    g_autoptr(CfPicture) picture = cf_picture_read(origin->path, error);
    return picture && cf_face_view_again(picture, revision, &origin->face, view, error);
}

bool cf_origin_align(const CfOrigin *origin, CfAligner *align, const CfFeature *block,
                     CfAligned *aligned, GError **error) {
    g_auto(CfFaceView) view = {0};
    return cf_origin_open(origin, CF_PREPROCESSING, &view, error) &&
           align(block, view.picture, &view.face, aligned, error);
}

typedef struct {
    CfSamples *samples;
    const CfFeature *block;
    size_t offset; /* of the block in a row */
    CfNetwork *network;
    float mirror;
    const CfProgress *progress;
    atomic_size_t done;
} Job;

static bool measure_row(size_t row, void *context, GError **error) {
    Job *job = context;
    const CfMatrix *features = &job->samples->features;
    g_auto(CfAligned) aligned = {0};
    bool measured = cf_origin_align(&job->samples->origins[row], cf_feature_align, job->block,
                                    &aligned, error) &&
                    cf_feature_measure(job->block, job->network, &aligned, job->mirror,
                                       cf_matrix_row(features, row) + job->offset, error);
    cf_progress(job->progress, "measuring with the tuned network", ++job->done, features->rows);
    return measured;
}

bool cf_samples_remeasure(CfSamples *samples, const CfRecipe *recipe, const CfBranch *branch,
                          const char *provider, const CfProgress *progress, GError **error) {
    const CfFeature *block = &recipe->blocks[branch->block];
    g_autoptr(CfNetwork) network = cf_branch_open(recipe, branch, provider, error);
    Job job = {samples, block, 0, network, branch->mirror, progress};
    for (int earlier = 0; earlier < branch->block; earlier++)
        job.offset += cf_feature_length(&recipe->blocks[earlier]);
    size_t count = samples->features.rows;
    return network && cf_parallel_until_failure(count, measure_row, &job, error) == count;
}

static bool apply_branch(CfFeatures *features, const CfDataset *dataset, const bool *chosen,
                         const CfBranch *branch, const char *provider, const CfProgress *progress,
                         GError **error) {
    size_t count = features->rows.rows;
    g_autofree bool *changes = g_new0(bool, count);
    for (size_t i = 0; i < count; i++)
        changes[i] =
            chosen[i] && !features->refusals[i] &&
            g_ascii_strcasecmp(dataset->modalities->pdata[cf_dataset_item(dataset, i)->modality],
                               branch->modality) == 0;
    g_auto(CfSamples) samples = cf_features_samples(features, dataset, changes);
    if (!cf_samples_remeasure(&samples, &features->recipe, branch, provider, progress, error))
        return false;
    for (size_t i = 0, row = 0; i < count; i++)
        if (changes[i])
            memcpy(cf_matrix_row(&features->rows, i), cf_matrix_row(&samples.features, row++),
                   features->rows.columns * sizeof(float));
    return true;
}

bool cf_features_remeasure(const CfFeatures *features, const CfDataset *dataset, const bool *chosen,
                           CfFeatures *tuned, const char *provider, const CfProgress *progress,
                           GError **error) {
    size_t count = features->rows.rows;
    tuned->rows = cf_matrix_copy(&features->rows);
    tuned->faces = g_memdup2(features->faces, count * sizeof(CfFace));
    tuned->refusals = g_new0(GError *, count);
    for (size_t i = 0; i < count; i++)
        tuned->refusals[i] = features->refusals[i] ? g_error_copy(features->refusals[i]) : NULL;
    for (int i = 0; i < tuned->recipe.branch_count; i++) {
        const CfBranch *branch = &tuned->recipe.branches[i];
        if (branch->weights &&
            !apply_branch(tuned, dataset, chosen, branch, provider, progress, error))
            return false;
    }
    return true;
}
