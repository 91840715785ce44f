#include "server/gallery/view.h"

#include "core/runtime/base/id.h"
#include "server/store/catalog.h"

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
    view->indexes_by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, gallery_index_unref);
    view->indexes_by_id = g_hash_table_new(cf_id_hash, g_int64_equal);
    view->keys_by_hash = g_hash_table_new(hash_of_hash, same_hash);
    return view;
}

void view_free(View *view) {
    if (!view)
        return;
    g_hash_table_unref(view->keys_by_hash);
    g_clear_pointer(&view->keys, g_ptr_array_unref);
    g_hash_table_unref(view->indexes_by_id);
    g_hash_table_unref(view->indexes_by_name);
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

static void read_indexes(Db *db, int64_t generation, const View *old, View *view) {
    g_autoptr(GPtrArray) galleries = store_galleries(db);
    for (size_t i = 0; i < galleries->len; i++) {
        Gallery *gallery = galleries->pdata[i];
        GalleryIndex *index = old ? g_hash_table_lookup(old->indexes_by_id, &gallery->id) : NULL;
        index = index ? gallery_index_ref(index)
                      : gallery_index_new(gallery->id, generation, view->engine->model);
        index->keep_crops = gallery->keep_crops;
        g_hash_table_insert(view->indexes_by_name, g_steal_pointer(&gallery->name), index);
        g_hash_table_insert(view->indexes_by_id, &index->id, index);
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
        read_indexes(db, state->generation, afresh ? NULL : old, view);
        read_keys(db, view);
    }
    if (!db_ok(db))
        g_clear_pointer(&view, view_free);
    return view;
}

void view_retire_indexes(const View *old, const View *next) {
    GHashTableIter indexes;
    g_hash_table_iter_init(&indexes, old->indexes_by_id);
    for (void *id, *index; g_hash_table_iter_next(&indexes, &id, &index);)
        if (!next || g_hash_table_lookup(next->indexes_by_id, id) != index)
            ((GalleryIndex *)index)->retired = true;
}

void current_view_init(CurrentView *current, View *view) {
    *current = (CurrentView){PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP, view};
}

void current_view_clear(CurrentView *current) {
    view_free(current->view);
    pthread_rwlock_destroy(&current->lock);
}

void current_view_replace(CurrentView *current, View *view) {
    View *old = current->view;
    pthread_rwlock_wrlock(&current->lock);
    current->view = view;
    pthread_rwlock_unlock(&current->lock);
    view_retire_indexes(old, view);
    view_free(old);
}

Engine *current_view_engine(CurrentView *current) {
    pthread_rwlock_rdlock(&current->lock);
    Engine *engine = engine_ref(current->view->engine);
    pthread_rwlock_unlock(&current->lock);
    return engine;
}

GalleryIndex *current_view_index(CurrentView *current, const char *gallery) {
    pthread_rwlock_rdlock(&current->lock);
    GalleryIndex *index = g_hash_table_lookup(current->view->indexes_by_name, gallery);
    if (index)
        gallery_index_ref(index);
    pthread_rwlock_unlock(&current->lock);
    return index;
}

Key *current_view_key_by_hash(CurrentView *current, const uint8_t hash[KEY_HASH_SIZE]) {
    pthread_rwlock_rdlock(&current->lock);
    Key *key = g_hash_table_lookup(current->view->keys_by_hash, hash);
    if (key)
        key_ref(key);
    pthread_rwlock_unlock(&current->lock);
    return key;
}

Key *current_view_key_by_id(CurrentView *current, int64_t id) {
    Key *found = NULL;
    pthread_rwlock_rdlock(&current->lock);
    for (size_t i = 0; !found && i < current->view->keys->len; i++) {
        Key *key = current->view->keys->pdata[i];
        found = key->id == id && !key->revoked ? key_ref(key) : NULL;
    }
    pthread_rwlock_unlock(&current->lock);
    return found;
}

GPtrArray *current_view_keys(CurrentView *current) {
    GPtrArray *keys = g_ptr_array_new_with_free_func(key_unref);
    pthread_rwlock_rdlock(&current->lock);
    for (size_t i = 0; i < current->view->keys->len; i++)
        g_ptr_array_add(keys, key_ref(current->view->keys->pdata[i]));
    pthread_rwlock_unlock(&current->lock);
    return keys;
}

void current_view_count(CurrentView *current, char *const *names, size_t *galleries,
                        size_t *templates) {
    pthread_rwlock_rdlock(&current->lock);
    GHashTableIter each;
    g_hash_table_iter_init(&each, current->view->indexes_by_name);
    for (void *name, *index; g_hash_table_iter_next(&each, &name, &index);) {
        if (names && !g_strv_contains((const char *const *)names, name))
            continue;
        ++*galleries;
        *templates += cf_index_size(((GalleryIndex *)index)->codes);
    }
    pthread_rwlock_unlock(&current->lock);
}

int64_t current_view_generation(CurrentView *current, Db *db, const Engine *engine) {
    State state = store_state(db);
    g_autoptr(GalleryIndex) served = current_view_index(current, DEFAULT_GALLERY);
    if (served && served->generation == state.stale_generation &&
        g_str_equal(served->model_name, engine->model->id))
        return state.stale_generation;
    engine_require(db, &state, engine);
    return state.generation;
}
