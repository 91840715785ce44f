/* Embeddings and their codes. Each model's are a generation, a range of keys of its own, so a
 * switch builds the next beside the one in force and takes effect by changing one number. */
#pragma once

#include "server/store/txn.h"

enum { GENERATIONS = 1024, PLACE_BITS = 53 };

static inline int64_t vector_place(int64_t generation, int64_t template) {
    return generation << PLACE_BITS | template;
}

/* Never 0, which stands for none. */
static inline int64_t next_generation(const State *state) {
    return state->generation % (GENERATIONS - 2) + 1;
}

typedef struct {
    int64_t template, gallery, subject;
    int modality;
    Blob code;
} CodeRow;

void store_add_vector(Db *db, int64_t generation, const CodeRow *row, Blob embedding);

/* These two reach every generation that has rows. */
void store_move_vectors(Txn *txn, int64_t template, int64_t subject);
void store_delete_vectors(Txn *txn, int64_t template);

/* Deletes some of the generation `state.stale_generation`, and clears that when none is left. */
void store_delete_stale_vectors(Txn *txn);

/* Starts a query for store_next_code(), in the order of the templates' ids. */
void store_query_codes(Db *db, int64_t generation, int64_t after);
bool store_next_code(Db *db, CodeRow *row);

/* As CfSource's `fetch`. */
void store_fetch_vectors(Db *db, int64_t generation, const int64_t *templates, size_t count,
                         size_t dimension, float *values, bool *found);

typedef struct {
    size_t position; /* of its subject among those that were asked for */
    const char *modality;
    Blob embedding;
} VectorRow;

/* Starts a query for store_next_vector(): all the templates of these subjects. */
void store_query_subject_vectors(Db *db, int64_t generation, const int64_t *subjects, size_t count);
bool store_next_vector(Db *db, VectorRow *row);

/* Fails the transaction unless the value is an embedding of that dimension. */
bool store_copy_embedding(Db *db, Blob embedding, size_t dimension, float *values);
