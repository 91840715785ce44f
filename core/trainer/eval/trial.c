#include "core/trainer/eval/trial.h"
#include "core/trainer/eval/protocol.h"

enum { BATCH = 1024 };

static void clear_side(CfSide *side) {
    cf_matrix_clear(&side->embeddings);
    g_clear_pointer(&side->people, g_free);
    g_clear_pointer(&side->items, g_free);
    g_clear_pointer(&side->modalities, g_free);
}

void cf_trial_clear(CfTrial *trial) {
    g_clear_pointer(&trial->scores, cf_scores_free); /* it reads the sides */
    clear_side(&trial->gallery);
    clear_side(&trial->probes);
    g_clear_pointer(&trial->metrics, cf_metrics_free);
    g_clear_pointer(&trial->searches, g_free);
}

/* Projects the rows from `first` on while they share a modality, and returns their number. */
static size_t project_batch(const CfModel *model, const CfFeatures *features, CfSide *side,
                            size_t first) {
    size_t count = 1, length = features->rows.columns;
    while (count < BATCH && first + count < side->embeddings.rows &&
           side->modalities[first + count] == side->modalities[first])
        count++;
    g_auto(CfMatrix) batch = cf_matrix_new(count, length);
    for (size_t i = 0; i < count; i++)
        memcpy(cf_matrix_row(&batch, i), cf_matrix_row(&features->rows, side->items[first + i]),
               length * sizeof(float));
    g_auto(CfMatrix) projected = cf_model_project(model, side->modalities[first], &batch);
    memcpy(cf_matrix_row(&side->embeddings, first), projected.values,
           count * model->dimension * sizeof(float));
    return count;
}

static bool is_usable(const CfFeatures *features, size_t item, int role) {
    return !features->refusals[item] &&
           (role != CF_ROLE_GALLERY || cf_face_check_usable(&features->faces[item], NULL));
}

/* Modality by modality, so that batches are large. */
static bool add_items(const CfTrial *trial, const CfFeatures *features, const uint8_t *roles,
                      int role, bool usable, CfSide *side, GError **error) {
    const CfDataset *dataset = trial->dataset;
    for (int modality = 0; modality < (int)dataset->modalities->len; modality++)
        for (size_t i = 0; i < dataset->items->len; i++) {
            const CfItem *item = cf_dataset_item(dataset, i);
            if (!(roles[i] & role) || item->modality != modality ||
                (role == CF_ROLE_PROBE && modality != trial->probe_modality) ||
                is_usable(features, i, role) != usable)
                continue;
            int known =
                cf_model_modality(trial->model, dataset->modalities->pdata[modality], error);
            if (known < 0)
                return false;
            side->people[side->count] = item->person;
            side->modalities[side->count] = known;
            side->items[side->count++] = i;
        }
    return true;
}

static bool embed_side(const CfTrial *trial, const CfFeatures *features, const uint8_t *roles,
                       int role, CfSide *side, GError **error) {
    size_t most = trial->dataset->items->len;
    *side = (CfSide){
        .people = g_new(int, most), .items = g_new(size_t, most), .modalities = g_new(int, most)};
    if (!add_items(trial, features, roles, role, true, side, error))
        return false;
    side->embeddings = cf_matrix_new(side->count, trial->model->dimension);
    for (size_t row = 0; row < side->embeddings.rows;)
        row += project_batch(trial->model, features, side, row);
    return add_items(trial, features, roles, role, false, side, error);
}

static CfLabelled labelled(const CfSide *side) {
    size_t rows = side->embeddings.rows;
    return (CfLabelled){&side->embeddings, side->people, side->people + rows, side->count - rows};
}

bool cf_trial_run(CfTrial *trial, const CfFeatures *features, const uint8_t *roles,
                  GError **error) {
    if (!embed_side(trial, features, roles, CF_ROLE_GALLERY, &trial->gallery, error) ||
        !embed_side(trial, features, roles, CF_ROLE_PROBE, &trial->probes, error))
        return false;
    if (trial->gallery.embeddings.rows == 0)
        return cf_fail(error, CF_ERROR_INVALID, "none of the gallery's pictures can be enrolled");
    CfLabelled gallery = labelled(&trial->gallery), probes = labelled(&trial->probes);
    trial->scores = cf_scores_new(&gallery, &probes, trial->classifier);
    trial->metrics = cf_metrics_of(trial->scores);

    return cf_metrics_rank(trial->metrics, 1).supported ||
           cf_fail(error, CF_ERROR_INVALID,
                   "no probe's subject is in the gallery; a person needs a picture on both sides, "
                   "under the same name");
}
