/* The model, the galleries and the keys, as a daemon holds them in memory.
 *
 * A View never changes once it is in force, but for what its indexes hold. The follower makes the
 * next one beside it, and takes the CurrentView's lock for writing only to swap the pointer. Every
 * other thread goes through the current_view_...() calls, which hold it for reading while they take
 * a reference. Only an index's own lock is ever taken under it. */
#pragma once

#include "server/gallery/engine.h"
#include "server/gallery/gallery_index.h"
#include "server/store/rows.h"

#include <pthread.h>

typedef struct {
    Engine *engine;
    int64_t model; /* the engine's row */
    GHashTable *indexes_by_name, *indexes_by_id;
    GPtrArray *keys;
    GHashTable *keys_by_hash; /* those that are not revoked */
} View;

/* Reads the catalog; NULL if that fails the transaction. `old` lends its engine if that is the
 * right one, and its indexes unless `afresh`. The caller frees the view. */
View *view_read(Db *db, const State *state, const View *old, bool afresh, const char *provider);
View *view_of_engine(Engine *engine); /* to start from; it takes the engine, or NULL, over */
void view_retire_indexes(const View *old, const View *next); /* with NULL, all of them */
void view_free(View *view);

typedef struct {
    pthread_rwlock_t lock;
    View *view;
} CurrentView;

/* The first and the last take the view over. */
void current_view_init(CurrentView *current, View *view);
void current_view_clear(CurrentView *current);
void current_view_replace(CurrentView *current, View *view);

/* The caller unrefs what these give. What is unknown or revoked is NULL, but in the list. */
Engine *current_view_engine(CurrentView *current);
GalleryIndex *current_view_index(CurrentView *current, const char *gallery);
Key *current_view_key_by_hash(CurrentView *current, const uint8_t hash[KEY_HASH_SIZE]);
Key *current_view_key_by_id(CurrentView *current, int64_t id);
GPtrArray *current_view_keys(CurrentView *current);

/* Adds up those of the named galleries that exist. The list ends with NULL; NULL itself is all. */
void current_view_count(CurrentView *current, char *const *names, size_t *galleries,
                        size_t *templates);

/* Inside a snapshot: the generation of vectors that the engine's embeddings can be compared with.
 * That is the one before a switch for as long as this daemon serves it. Fails as engine_require()
 * does if there is none. */
int64_t current_view_generation(CurrentView *current, Db *db, const Engine *engine);
