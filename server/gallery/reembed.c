#include "server/gallery/reembed.h"

#include "core/runtime/base/parallel.h"
#include "core/runtime/search/index.h"
#include "server/gallery/crop.h"
#include "server/store/pending.h"
#include "server/store/vectors.h"

static void clear_item(void *data) {
    Reembedding *item = data;
    g_bytes_unref(item->crop);
    g_free(item->embedding);
    g_free(item->code);
    g_clear_error(&item->obstacle);
}

GArray *reembeddings_new(void) {
    GArray *items = g_array_new(false, false, sizeof(Reembedding));
    g_array_set_clear_func(items, clear_item);
    return items;
}

void reembeddings_add(GArray *items, const Engine *next, int64_t template, const char *modality,
                      GBytes *crop) {
    Reembedding item = {.template = template, .crop = crop};
    item.modality = cf_model_modality(next->model, modality, &item.obstacle);
    g_array_append_val(items, item);
}

typedef struct {
    GArray *items;
    const Engine *next;
} Computation;

static void embed(size_t index, void *context) {
    const Computation *job = context;
    Reembedding *item = &g_array_index(job->items, Reembedding, index);
    const CfModel *model = job->next->model;
    if (item->obstacle)
        return;
    item->embedding = g_new(float, model->dimension);
    item->code = g_malloc(cf_code_size(model->dimension));
    if (!item->crop)
        cf_set_error(&item->obstacle, CF_ERROR_NOT_FOUND,
                     "it has no crop: it came as an embedding, or its gallery keeps none");
    else if (crop_embed(item->crop, model, job->next->extractor, item->modality, item->embedding,
                        &item->obstacle) &&
             !cf_code_encode(item->embedding, model->dimension, item->code))
        cf_set_error(&item->obstacle, CF_ERROR_NUMERIC, "the new model gives it no embedding");
}

void reembeddings_compute(GArray *items, const Engine *next) {
    cf_parallel_for(items->len, embed, &(Computation){items, next});
}

/* A template may have been erased, moved or embedded by another daemon meanwhile. */
void reembeddings_store(Txn *txn, const GArray *items, const Engine *next) {
    size_t dimension = next->model->dimension;
    for (size_t i = 0; i < items->len; i++) {
        const Reembedding *item = &g_array_index(items, Reembedding, i);
        CodeRow row = {.template = item->template,
                       .modality = item->modality,
                       .code = (Blob){item->code, cf_code_size(dimension)}};
        if (!item->template ||
            !store_is_untried(txn->db, item->template, &row.gallery, &row.subject))
            continue;
        if (item->obstacle) {
            store_set_obstacle(txn->db, item->template, item->obstacle->message);
            continue;
        }
        store_add_vector(txn->db, next_generation(&txn->state), &row,
                         (Blob){item->embedding, dimension * sizeof(float)});
        store_remove_pending(txn->db, item->template);
    }
}
