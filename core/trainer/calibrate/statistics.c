#include "core/trainer/calibrate/statistics.h"

#include "core/runtime/base/parallel.h"
#include "core/runtime/linalg/algebra.h"
#include "core/trainer/calibrate/spoil.h"
#include "core/trainer/data/remeasure.h"
#include "core/trainer/fusion/whitening.h"

#include <math.h>

enum { MOST_SPOILT_PHOTOS = 150, CLUSTER_ROUNDS = 50 };

/* A mean over n people holds 1 / n of each of them, so it moves from the photos' mean only
 * n / (n + this) of the way. */
static const float MEAN_CAUTION = 20;

static void centre_probes(const CfPairing *pairing, int block, CfPart *part) {
    float people = (float)cf_samples_people(&pairing->probes);
    CfMatrix *mean = &part->projection.mean;
    cf_matrix_replace(mean, cf_matrix_copy(&pairing->gallery->parts[block].projection.mean));
    if (people < CF_LEAST_PEOPLE_FOR_MEANS)
        return;
    g_auto(CfMatrix) shift = cf_part_mean(part, &pairing->probes.features);
    cf_matrix_add(&shift, 0, 0, -1, mean);
    cf_matrix_add(mean, 0, 0, people / (people + MEAN_CAUTION), &shift);
}

static bool measure_probes(CfModel *model, int m, const bool *wanted, const CfSamples *samples,
                           GError **error) {
    int gallery = cf_model_gallery_modality(model);
    CfModality *modality = &model->modalities[m];
    g_auto(CfPairing) pairing =
        cf_pairing_new(samples, NULL, m, gallery, modality, &model->modalities[gallery]);
    for (int b = 0; b < modality->part_count; b++) {
        if (!wanted[b])
            continue;
        centre_probes(&pairing, b, &modality->parts[b]);
        if (!cf_find_style(&pairing, b, &modality->parts[b], error))
            return false;
    }
    return true;
}

bool cf_measure_blocks(CfModel *model, const bool *wanted, const CfSamples *samples,
                       GError **error) {
    int gallery = cf_model_gallery_modality(model);
    CfModality *photo = &model->modalities[gallery];
    g_auto(CfSamples) photos = cf_samples_with(samples, samples->modalities, gallery);
    if (cf_samples_people(&photos) < CF_LEAST_PEOPLE_FOR_MEANS)
        return cf_fail(error, CF_ERROR_INVALID, "too few people have a %s to measure a network on",
                       photo->name);
    for (int b = 0; b < photo->part_count; b++)
        if (wanted[b])
            cf_matrix_replace(&photo->parts[b].projection.mean,
                              cf_part_mean(&photo->parts[b], &photos.features));
    for (int m = 0; m < model->modality_count; m++)
        if (m != gallery && !measure_probes(model, m, wanted, samples, error))
            return false;
    return true;
}

/* Photos' embeddings, with zeros for any part that is not a network's. */
static CfMatrix network_embeddings(const CfModel *model, const CfMatrix *features) {
    int gallery = cf_model_gallery_modality(model);
    const CfModality *photo = &model->modalities[gallery];
    CfMatrix embeddings = cf_model_project(model, gallery, features);
    size_t column = 0;
    for (int b = 0; b < photo->part_count; b++) {
        size_t length = cf_projection_outputs(&photo->parts[b].projection);
        if (model->recipe.blocks[b].kind != CF_FEATURE_NETWORK)
            cf_matrix_scale_columns(&embeddings, column, length, 0);
        column += length;
    }
    return embeddings;
}

/* Spherical k-means, from evenly spaced rows. `means` has a row for each cluster. */
static void find_clusters(const CfMatrix *rows, CfMatrix *means) {
    size_t length = rows->columns;
    for (size_t k = 0; k < means->rows; k++)
        memcpy(cf_matrix_row(means, k), cf_matrix_row(rows, k * rows->rows / means->rows),
               length * sizeof(float));
    for (int round = 0; round < CLUSTER_ROUNDS; round++) {
        for (size_t k = 0; k < means->rows; k++)
            cf_normalize(cf_matrix_row(means, k), length);
        g_auto(CfMatrix) cosines = cf_matrix_dots(rows, means);
        memset(means->values, 0, means->rows * length * sizeof(float));
        for (size_t row = 0; row < rows->rows; row++) {
            const float *own = cf_matrix_row(&cosines, row);
            size_t nearest = 0;
            for (size_t k = 1; k < means->rows; k++)
                nearest = own[k] > own[nearest] ? k : nearest;
            cf_add_scaled(cf_matrix_row(means, nearest), 1, cf_matrix_row(rows, row), length);
        }
    }
    for (size_t k = 0; k < means->rows; k++)
        cf_normalize(cf_matrix_row(means, k), length);
}

/* Each thread writes only its own row of `features`. */
typedef struct {
    const CfExtractor *extractor;
    const CfSamples *photos;
    const char *modality;
    int fault;
    CfMatrix *features;
    int revision;
} Spoiling;

static bool measure_spoilt(size_t row, void *context, GError **error) {
    const Spoiling *job = context;
    const CfOrigin *origin =
        &job->photos->origins[row * job->photos->features.rows / job->features->rows];
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)(row * CF_FAULT_AXES + job->fault));
    g_auto(CfFaceView) clean = {0};
    if (!cf_origin_open(origin, job->revision, &clean, error))
        return false;
    g_autoptr(CfPicture) spoilt =
        cf_spoil_face(clean.picture, &clean.face, job->fault, random, error);
    if (!spoilt)
        return false;
    g_auto(CfFaceView) view = cf_face_view_plain(spoilt, &clean.face);
    return cf_extractor_measure(job->extractor, job->modality, &(CfCapture){{spoilt}}, &view,
                                cf_matrix_row(job->features, row), error);
}

bool cf_measure_drift(const CfModel *model, const CfSamples *samples, const char *provider,
                      const CfProgress *progress, CfMatrix *means, GError **error) {
    int gallery = cf_model_gallery_modality(model);
    g_auto(CfSamples) photos = cf_samples_with(samples, samples->modalities, gallery);
    g_auto(CfMatrix) clean = network_embeddings(model, &photos.features);
    *means = cf_matrix_new(CF_DRIFT_AXES, model->dimension);
    CfMatrix populations = cf_matrix_view(means, 0, CF_POPULATION_AXES);
    find_clusters(&clean, &populations);

    g_autoptr(CfExtractor) extractor = cf_extractor_open(&model->recipe, provider, error);
    size_t count = MIN(photos.features.rows, MOST_SPOILT_PHOTOS);
    g_auto(CfMatrix) features = cf_matrix_new(count, photos.features.columns);
    for (int fault = 0; extractor && fault < CF_FAULT_AXES; fault++) {
        Spoiling job = {extractor, &photos,   model->modalities[gallery].name,
                        fault,     &features, model->recipe.preprocessing};
        int threads = cf_set_product_threads(1);
        size_t done = cf_parallel_until_failure(count, measure_spoilt, &job, error);
        cf_set_product_threads(threads);
        if (done < count)
            return false;
        g_auto(CfMatrix) embeddings = network_embeddings(model, &features);
        g_auto(CfMatrix) sum = cf_matrix_sum_rows(&embeddings);
        cf_normalize(sum.values, sum.columns);
        cf_matrix_add(means, CF_POPULATION_AXES + fault, 0, 1, &sum);
        cf_progress(progress, "measuring spoilt faces", fault + 1, CF_FAULT_AXES);
    }
    return extractor != NULL;
}
