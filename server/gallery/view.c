/* The catalog as a daemon holds it in memory. */
#include "server/gallery/private.h"
#include "server/store/catalog.h"

void shelf_unref(void *data) {
    Shelf *shelf = data;
    if (!shelf || --shelf->references)
        return;
    cf_index_free(shelf->index);
    g_free(shelf);
}

static Shelf *shelf_new(int64_t gallery, int64_t generation, const CfModel *model) {
    Shelf *shelf = g_new0(Shelf, 1);
    shelf->id = gallery;
    shelf->generation = generation;
    g_strlcpy(shelf->model_name, model->id, sizeof shelf->model_name);
    shelf->index = cf_index_new(model->dimension);
    return shelf;
}

static unsigned hash_of_hash(const void *hash) {
    unsigned start = 0;
    memcpy(&start, hash, sizeof start);
    return start;
}

static gboolean same_hash(const void *a, const void *b) {
    return memcmp(a, b, KEY_HASH_SIZE) == 0;
}

View *view_of_engine(Engine *engine) {
    View *view = g_new0(View, 1);
    view->engine = engine;
    view->shelves_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, shelf_unref);
    view->shelves_by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    view->keys_by_hash = g_hash_table_new(hash_of_hash, same_hash);
    return view;
}

void view_free(View *view) {
    if (!view)
        return;
    g_hash_table_unref(view->keys_by_hash);
    g_clear_pointer(&view->keys, g_ptr_array_unref);
    g_hash_table_unref(view->shelves_by_id);
    g_hash_table_unref(view->shelves_by_name);
    engine_unref(view->engine);
    g_free(view);
}

static Engine *read_engine(Db *db, int64_t model, const View *old, const char *provider) {
    if (old->model == model)
        return engine_ref(old->engine);
    g_autoptr(GBytes) file = store_model_file(db, model);
    if (!file)
        return NULL;
    if (old->engine && engine_is_of(old->engine, file))
        return engine_ref(old->engine);
    GError *error = NULL;
    Engine *engine = engine_open(file, provider, &error);
    if (!engine) {
        g_prefix_error(&error, "the database's model: ");
        db_take_error(db, error);
    }
    return engine;
}

static void read_shelves(Db *db, int64_t generation, const View *old, View *view) {
    g_autoptr(GPtrArray) galleries = store_galleries(db);
    for (size_t i = 0; i < galleries->len; i++) {
        Gallery *gallery = galleries->pdata[i];
        Shelf *shelf = old ? g_hash_table_lookup(old->shelves_by_id, &gallery->id) : NULL;
        if (!shelf)
            shelf = shelf_new(gallery->id, generation, view->engine->model);
        shelf->references++;
        shelf->keep_crops = gallery->keep_crops;
        g_hash_table_insert(view->shelves_by_name, g_steal_pointer(&gallery->name), shelf);
        g_hash_table_insert(view->shelves_by_id, &shelf->id, shelf);
    }
}

static void read_keys(Db *db, View *view) {
    view->keys = store_keys(db);
    for (size_t i = 0; i < view->keys->len; i++) {
        Key *key = view->keys->pdata[i];
        if (!key->revoked)
            g_hash_table_insert(view->keys_by_hash, key->hash, key);
    }
}

View *view_read(Db *db, const State *state, const View *old, bool afresh, const char *provider) {
    View *view = view_of_engine(read_engine(db, state->model, old, provider));
    view->model = state->model;
    if (view->engine) {
        read_shelves(db, state->generation, afresh ? NULL : old, view);
        read_keys(db, view);
    }
    if (!db_ok(db))
        g_clear_pointer(&view, view_free);
    return view;
}

void view_retire_shelves(const View *old, const View *next) {
    GHashTableIter shelves;
    g_hash_table_iter_init(&shelves, old->shelves_by_id);
    for (void *id, *shelf; g_hash_table_iter_next(&shelves, &id, &shelf);)
        if (!next || g_hash_table_lookup(next->shelves_by_id, id) != shelf)
            ((Shelf *)shelf)->retired = true;
}
