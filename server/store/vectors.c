#include "server/store/vectors.h"

#include "core/runtime/search/index.h"

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "embeddings are stored as they lie in memory");
_Static_assert(CF_CODE_FORMAT == 1, "codes are stored: another format needs a migration");

/* What is overwritten passes through SQLite's log, and on a full disk that has only the reserve. */
enum { STALE_BATCH = 4096, SMALL_STALE_BATCH = 256 };

void store_add_vector(Db *db, int64_t generation, const CodeRow *row, Blob embedding) {
    DbValue place = as_integer(vector_place(generation, row->template));
    db_insert(db, "INSERT INTO vectors VALUES (?1, ?2)", place, as_bytes(embedding));
    db_insert(db, "INSERT INTO codes VALUES (?1, ?2, ?3, ?4, ?5)", place, as_integer(row->gallery),
              as_integer(row->subject), as_integer(row->modality), as_bytes(row->code));
}

/* A switch builds nothing until the stale generation is gone, so there is at most one other. */
static int64_t other_generation(const State *state) {
    if (state->stale_generation)
        return state->stale_generation;
    return state->next_model ? next_generation(state) : 0;
}

void store_move_vectors(Txn *txn, int64_t template, int64_t subject) {
    int64_t generations[] = {txn->state.generation, other_generation(&txn->state)};
    for (size_t i = 0; i < G_N_ELEMENTS(generations) && generations[i]; i++)
        db_run(txn->db, "UPDATE codes SET subject = ?2 WHERE place = ?1",
               as_integer(vector_place(generations[i], template)), as_integer(subject));
}

static void delete_places(Db *db, int64_t first, int64_t last) {
    db_run(db, "DELETE FROM vectors WHERE place BETWEEN ?1 AND ?2", as_integer(first),
           as_integer(last));
    db_run(db, "DELETE FROM codes WHERE place BETWEEN ?1 AND ?2", as_integer(first),
           as_integer(last));
}

void store_delete_vectors(Txn *txn, int64_t template) {
    int64_t generations[] = {txn->state.generation, other_generation(&txn->state)};
    for (size_t i = 0; i < G_N_ELEMENTS(generations) && generations[i]; i++)
        delete_places(txn->db, vector_place(generations[i], template),
                      vector_place(generations[i], template));
}

void store_delete_stale_vectors(Txn *txn) {
    if (!txn->state.stale_generation)
        return;
    int64_t first = vector_place(txn->state.stale_generation, 0);
    int64_t end = vector_place(txn->state.stale_generation + 1, 0);
    db_query(txn->db,
             "SELECT place FROM codes WHERE place >= ?1 AND place < ?2 "
             "ORDER BY place LIMIT 1 OFFSET ?3",
             as_integer(first), as_integer(end),
             as_integer(txn->short_of_space ? SMALL_STALE_BATCH : STALE_BATCH));
    txn->erased |= txn->short_of_space; /* which empties the log for the next step */
    int64_t last = db_next_integer(txn->db);
    delete_places(txn->db, first, last ? last : end - 1);
    if (!last)
        txn->state.stale_generation = 0;
}

void store_query_codes(Db *db, int64_t generation, int64_t after) {
    db_query(db,
             "SELECT place, gallery, subject, modality, code FROM codes "
             "WHERE place > ?1 AND place < ?2 ORDER BY place",
             as_integer(vector_place(generation, after)),
             as_integer(vector_place(generation + 1, 0)));
}

bool store_next_code(Db *db, CodeRow *row) {
    if (!db_next(db))
        return false;
    *row = (CodeRow){db_integer(db, 0) % vector_place(1, 0), db_integer(db, 1), db_integer(db, 2),
                     (int)db_integer(db, 3), db_blob(db, 4)};
    return true;
}

bool store_copy_embedding(Db *db, Blob embedding, size_t dimension, float *values) {
    if (embedding.size == dimension * sizeof *values)
        memcpy(values, embedding.data, embedding.size);
    else if (!embedding.data)
        db_fail(db, CF_ERROR_WRONG_MODEL,
                "a template has no embedding of this model, which may just have been changed");
    else
        db_fail(db, CF_ERROR_IO, "the database is damaged: an embedding has the wrong size");
    return db_ok(db);
}

void store_fetch_vectors(Db *db, int64_t generation, const int64_t *templates, size_t count,
                         size_t dimension, float *values, bool *found) {
    const DbValue *keys = db_integer_keys(db, templates, count);
    db_query_each(db, "SELECT embedding FROM vectors WHERE place = ?1 + ?2", keys, count,
                  as_integer(vector_place(generation, 0)));
    while (db_next(db)) {
        size_t i = db_key_index(db);
        found[i] = store_copy_embedding(db, db_blob(db, 0), dimension, values + i * dimension);
    }
}

void store_query_subject_vectors(Db *db, int64_t generation, const int64_t *subjects,
                                 size_t count) {
    const DbValue *keys = db_integer_keys(db, subjects, count);
    db_query_each(db,
                  "SELECT modality, (SELECT embedding FROM vectors WHERE place = id + ?2) "
                  "FROM templates WHERE subject = ?1 ORDER BY id + 0",
                  keys, count, as_integer(vector_place(generation, 0)));
}

bool store_next_vector(Db *db, VectorRow *row) {
    if (!db_next(db))
        return false;
    *row = (VectorRow){db_key_index(db), db_text(db, 0), db_blob(db, 1)};
    return true;
}
