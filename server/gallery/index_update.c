#include "server/gallery/index_update.h"

#include "server/store/changes.h"
#include "server/store/vectors.h"

enum { LOAD_BATCH = 512 };

static GalleryIndex *index_by_id(const View *view, int64_t gallery) {
    return g_hash_table_lookup(view->indexes_by_id, &gallery);
}

/* Codes on their way into one index. */
typedef struct {
    Db *db;
    GalleryIndex *index;
    FilterCache *filters; /* to be told, or NULL */
    int64_t *loaded;
    size_t count, code_size;
    CfEntry entries[LOAD_BATCH];
    uint8_t *codes;
} Loader;

static void flush_codes(Loader *loader) {
    size_t count = loader->count;
    loader->count = 0;
    if (!loader->index || !count || !db_ok(loader->db))
        return;
    GError *error = NULL;
    if (!cf_index_add(loader->index->codes, loader->entries, loader->codes, count, &error)) {
        db_take_error(loader->db, error);
        return;
    }
    *loader->loaded = loader->entries[count - 1].id;
    for (size_t i = 0; loader->filters && i < count; i++)
        filter_cache_touch(loader->filters, loader->index->id, loader->entries[i].subject);
}

static void take_code(Loader *loader, const View *view, const CodeRow *row) {
    if (!loader->index || loader->index->id != row->gallery || loader->count == LOAD_BATCH) {
        flush_codes(loader);
        loader->index = index_by_id(view, row->gallery);
    }
    if (row->code.size != loader->code_size || row->modality < 0 ||
        row->modality >= view->engine->model->modality_count) {
        db_fail(loader->db, CF_ERROR_IO, "the database is damaged: a code does not fit the model");
    } else if (loader->index) { /* else the gallery is being erased */
        memcpy(loader->codes + loader->count * loader->code_size, row->code.data,
               loader->code_size);
        loader->entries[loader->count++] =
            (CfEntry){row->template, row->subject, (uint8_t)row->modality};
    }
}

void indexes_add_new(Db *db, const State *state, const View *view, FilterCache *filters,
                     int64_t *loaded) {
    size_t code_size = cf_code_size(view->engine->model->dimension);
    g_autofree uint8_t *codes = g_malloc(LOAD_BATCH * code_size);
    Loader loader = {
        .db = db, .filters = filters, .loaded = loaded, .code_size = code_size, .codes = codes};
    store_query_codes(db, state->generation, *loaded);
    for (CodeRow row; store_next_code(db, &row);)
        take_code(&loader, view, &row);
    flush_codes(&loader);
    if (db_ok(db))
        *loaded = state->last_id;
}

static void free_array(void *array) {
    g_array_unref(array);
}

/* A removal is a pass over the index however many it removes, so they go together. */
static void apply_removals(const View *view, const Change *changes, size_t count) {
    g_autoptr(GHashTable) removed = g_hash_table_new_full(NULL, NULL, NULL, free_array);
    for (const Change *change = changes; change < changes + count; change++) {
        GalleryIndex *index =
            change->kind == CHANGE_REMOVED ? index_by_id(view, change->gallery) : NULL;
        if (!index)
            continue;
        if (!g_hash_table_contains(removed, index))
            g_hash_table_insert(removed, index, g_array_new(false, false, sizeof(int64_t)));
        g_array_append_vals(g_hash_table_lookup(removed, index), &change->target, 1);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, removed);
    for (void *index, *ids; g_hash_table_iter_next(&each, &index, &ids);)
        cf_index_remove(((GalleryIndex *)index)->codes, (const int64_t *)((GArray *)ids)->data,
                        ((GArray *)ids)->len);
}

void indexes_apply(const View *view, FilterCache *filters, const GArray *log) {
    const Change *changes = (const Change *)log->data;
    apply_removals(view, changes, log->len);
    for (const Change *change = changes; change < changes + log->len; change++) {
        const GalleryIndex *index = index_by_id(view, change->gallery);
        if (!index)
            continue;
        if (change->kind == CHANGE_MOVED)
            cf_index_move(index->codes, change->target, change->subject);
        else if (change->kind == CHANGE_MERGED)
            cf_index_merge(index->codes, change->target, change->subject);
        filter_cache_touch(filters, change->gallery, change->subject);
    }
}
