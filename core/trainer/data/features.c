#include "core/trainer/data/features.h"
#include "core/runtime/base/parallel.h"

#include <stdatomic.h>

typedef struct {
    const CfDataset *dataset;
    CfFeatures *features;
    GPtrArray *extractors; /* one for each of `features` */
    const CfProgress *progress;
    atomic_size_t done;
    size_t recipe, *donors; /* while borrowing: for each capture an item with a face, from 1 */
} Job;

void cf_features_clear(CfFeatures *features) {
    for (size_t i = 0; features->refusals && i < features->rows.rows; i++)
        g_clear_error(&features->refusals[i]);
    g_clear_pointer(&features->refusals, g_free);
    g_clear_pointer(&features->faces, g_free);
    cf_matrix_clear(&features->rows);
}

static void close_capture(CfCapture *capture) {
    for (int band = 0; band < CF_MAX_BANDS; band++)
        g_clear_pointer(&capture->pictures[band], cf_picture_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfCapture, close_capture)

static bool open_capture(const CfItem *item, CfCapture *capture, GError **error) {
    *capture = (CfCapture){.take_largest = true};
    capture->has_eyes = cf_item_eyes(item, capture->eyes);
    for (int band = 0; band < CF_MAX_BANDS; band++)
        if (item->pictures[band] &&
            !(capture->pictures[band] = cf_picture_read(item->pictures[band]->path, error)))
            return false;
    return true;
}

static const char *modality_of(const Job *job, size_t index) {
    return job->dataset->modalities->pdata[cf_dataset_item(job->dataset, index)->modality];
}

static bool measure_view(const Job *job, size_t recipe, size_t index, const CfCapture *capture,
                         const CfFaceView *view, GError **error) {
    CfFeatures *features = &job->features[recipe];
    features->faces[index] = cf_face_view_found(view);
    return cf_extractor_measure(job->extractors->pdata[recipe], modality_of(job, index), capture,
                                view, cf_matrix_row(&features->rows, index), error);
}

static bool sees_alike(const CfRecipe *one, const CfRecipe *other) {
    return one->detector == other->detector && one->preprocessing == other->preprocessing;
}

/* A recipe takes the face that the one before it found, if it would find the same. */
static void measure_item(size_t index, void *context) {
    Job *job = context;
    g_auto(CfCapture) capture;
    g_auto(CfFaceView) view = {0};
    g_autoptr(GError) unreadable = NULL;
    open_capture(cf_dataset_item(job->dataset, index), &capture, &unreadable);
    for (size_t recipe = 0; recipe < job->extractors->len; recipe++) {
        CfFeatures *features = &job->features[recipe];
        GError **refusal = &features->refusals[index];
        if (recipe > 0 &&
            (features[-1].refusals[index] || !sees_alike(&features[-1].recipe, &features->recipe)))
            cf_face_view_clear(&view);
        if (unreadable)
            *refusal = g_error_copy(unreadable);
        else if (view.picture ||
                 cf_extractor_locate(job->extractors->pdata[recipe], &capture, &view, refusal))
            measure_view(job, recipe, index, &capture, &view, refusal);
    }
    cf_progress(job->progress, "measuring faces", ++job->done, job->dataset->items->len);
}

static bool borrow_eyes(const Job *job, size_t donor, const CfItem *item, CfCapture *capture) {
    memcpy(capture->eyes, job->features[job->recipe].faces[donor].points, sizeof capture->eyes);
    return capture->has_eyes = cf_carry_eyes(cf_dataset_item(job->dataset, donor)->entry,
                                             item->entry, capture->eyes);
}

static void measure_on_borrowed_eyes(size_t index, void *context) {
    const Job *job = context;
    CfFeatures *features = &job->features[job->recipe];
    const CfItem *item = cf_dataset_item(job->dataset, index);
    size_t donor = job->donors[item->capture];
    if (!donor || !g_error_matches(features->refusals[index], CF_ERROR, CF_ERROR_NO_FACE))
        return;
    const CfExtractor *extractor = job->extractors->pdata[job->recipe];
    g_auto(CfCapture) capture;
    g_auto(CfFaceView) view = {0};
    if (open_capture(item, &capture, NULL) && borrow_eyes(job, donor - 1, item, &capture) &&
        cf_extractor_locate(extractor, &capture, &view, NULL) &&
        measure_view(job, job->recipe, index, &capture, &view, NULL))
        g_clear_error(&features->refusals[index]);
}

/* A capture's pictures are registered, so one that shows no face, such as a depth map, takes the
 * eyes of another. */
static void borrow_faces(Job *job) {
    size_t count = job->dataset->items->len;
    g_autofree size_t *donors = job->donors = g_new0(size_t, count);
    for (size_t i = count; i-- > 0;)
        if (!job->features[job->recipe].refusals[i])
            donors[cf_dataset_item(job->dataset, i)->capture] = i + 1;
    cf_parallel_for(count, measure_on_borrowed_eyes, job);
}

static const CfItem *first_without_eyes(const CfDataset *dataset) {
    for (size_t i = 0; i < dataset->items->len; i++)
        if (!cf_item_with_eyes(cf_dataset_item(dataset, i)))
            return cf_dataset_item(dataset, i);
    return NULL;
}

/* Loading a detector may take longer than all the measuring, so it is loaded only if needed. */
static CfExtractor *open_extractor(CfRecipe recipe, const CfItem *without_eyes,
                                   const char *provider, GError **error) {
    if (!without_eyes)
        recipe.detector = CF_DETECTOR_NONE;
    else if (recipe.detector == CF_DETECTOR_NONE)
        return cf_fail_null(error, CF_ERROR_INVALID,
                            "%s has no eye points, and the model has no detector",
                            without_eyes->entry->path);
    g_autoptr(CfExtractor) extractor = cf_extractor_open(&recipe, provider, error);
    if (!extractor || !without_eyes || cf_extractor_finder(extractor, error))
        return g_steal_pointer(&extractor);
    g_prefix_error(error, "%s: ", without_eyes->entry->path);
    return NULL;
}

static bool allocate(CfFeatures *features, size_t count, GError **error) {
    size_t length = cf_recipe_length(&features->recipe);
    features->rows = (CfMatrix){count, length, g_try_malloc0_n(count, length * sizeof(float))};
    features->faces = g_new0(CfFace, count);
    features->refusals = g_new0(GError *, count);
    return features->rows.values ||
           cf_fail(error, CF_ERROR_NO_MEMORY, "%zu samples of %zu values do not fit in memory",
                   count, length);
}

/* Any other failure is the machine's or the model's, and must not pass for a poor picture. */
static bool is_the_pictures_fault(const GError *refusal) {
    return refusal->code != CF_ERROR_BAD_MODEL && refusal->code != CF_ERROR_NO_MEMORY &&
           refusal->code != CF_ERROR_UNAVAILABLE;
}

static bool check_refusals(CfFeatures *features, GError **error) {
    for (size_t i = 0; i < features->rows.rows; i++) {
        const GError *refusal = features->refusals[i];
        if (refusal && !is_the_pictures_fault(refusal))
            return cf_fail(error, refusal->code, "%s", refusal->message);
    }
    return true;
}

static void free_extractor(void *extractor) {
    cf_extractor_free(extractor);
}

bool cf_features_measure(const CfDataset *dataset, CfFeatures *features, size_t count,
                         const char *provider, const CfProgress *progress, GError **error) {
    g_autoptr(GPtrArray) extractors = g_ptr_array_new_with_free_func(free_extractor);
    for (size_t i = 0; i < count; i++) {
        CfExtractor *extractor =
            open_extractor(features[i].recipe, first_without_eyes(dataset), provider, error);
        if (!extractor)
            return false;
        g_ptr_array_add(extractors, extractor);
        if (!allocate(&features[i], dataset->items->len, error))
            return false;
    }
    Job job = {dataset, features, extractors, .progress = progress};
    int threads = cf_set_product_threads(1);
    cf_parallel_for(dataset->items->len, measure_item, &job);
    for (job.recipe = 0; job.recipe < count && !dataset->bands.count; job.recipe++)
        borrow_faces(&job);
    cf_set_product_threads(threads);
    for (size_t i = 0; i < count; i++)
        if (!check_refusals(&features[i], error))
            return false;
    return true;
}

static int modality_number(CfSamples *samples, const char *name) {
    int modality = 0;
    while (modality < samples->modality_count &&
           !g_str_equal(samples->modality_names[modality], name))
        modality++;
    if (modality == samples->modality_count)
        g_strlcpy(samples->modality_names[samples->modality_count++], name, CF_NAME_SIZE);
    return modality;
}

/* `values` may be the features' own rows, since no row moves down. */
static CfSamples gather(const CfFeatures *features, const CfDataset *dataset, const bool *chosen,
                        float *values) {
    size_t count = features->rows.rows, length = features->rows.columns;
    CfSamples samples = {.features = {0, length, values},
                         .subjects = g_new(int, count),
                         .modalities = g_new(int, count),
                         .origins = g_new(CfOrigin, count),
                         .subject_count = (int)dataset->people->len};
    for (size_t i = 0; i < count; i++) {
        if (features->refusals[i] || (chosen && !chosen[i]))
            continue;
        const CfItem *item = cf_dataset_item(dataset, i);
        size_t row = samples.features.rows++;
        memmove(values + row * length, cf_matrix_row(&features->rows, i), length * sizeof(float));
        samples.origins[row] = (CfOrigin){item->entry->path, features->faces[i]};
        samples.subjects[row] = item->person;
        samples.modalities[row] =
            modality_number(&samples, dataset->modalities->pdata[item->modality]);
    }
    return samples;
}

CfSamples cf_features_samples(const CfFeatures *features, const CfDataset *dataset,
                              const bool *chosen) {
    size_t count = 0;
    for (size_t i = 0; i < features->rows.rows; i++)
        count += !chosen || chosen[i];
    return gather(features, dataset, chosen, g_new(float, count * features->rows.columns));
}

CfSamples cf_features_take_samples(CfFeatures *features, const CfDataset *dataset) {
    CfSamples samples = gather(features, dataset, NULL, features->rows.values);
    features->rows.values = NULL;
    return samples;
}
