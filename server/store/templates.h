/* The table of templates, with their crops. The callers keep the galleries' counts. */
#pragma once

#include "server/store/rows.h"
#include "server/store/store.h"

/* Everything about a template. When it has been read, it points into the row. */
typedef struct {
    int64_t id, subject;
    const char *label, *modality, *metadata;
    DbValue fingerprint, embedding, crop;
    int64_t created;
    /* Only read: */
    const char *subject_name, *subject_metadata;
    int64_t subject_created;
} WholeTemplate;

/* `code` is the embedding's, and `modality` its index in the model in force. */
void store_add_template(Txn *txn, int64_t gallery, const WholeTemplate *template, int modality,
                        DbValue code);

/* Both start a query for store_next_whole(). The first leaves the crops out, and its keys are
 * labels. */
void store_query_labelled(Db *db, const State *state, int64_t gallery, const DbValue *keys,
                          size_t count);
void store_query_whole(Db *db, const State *state, int64_t gallery, int64_t after, size_t limit);
bool store_next_whole(Db *db, WholeTemplate *template);

/* Fails the transaction with CF_ERROR_NOT_FOUND if there is none. */
Template *store_need_template(Db *db, int64_t gallery, const char *label);
/* Of one subject, or (0) of the gallery. */
GPtrArray *store_templates(Db *db, int64_t gallery, int64_t subject, int64_t after, size_t limit);
GArray *store_template_ids(Db *db, int64_t subject);
GBytes *store_crop(Db *db, int64_t template); /* or NULL */

/* Starts a query whose keys are template ids, and whose rows are the template's label and
 * modality and its subject's id, name and metadata. */
void store_query_owners(Db *db, const DbValue *keys, size_t count);

void store_set_template_metadata(Db *db, int64_t template, const char *metadata);
/* The caller logs the change. */
void store_move_template(Txn *txn, int64_t template, int64_t subject);
void store_delete_template(Txn *txn, int64_t template);
