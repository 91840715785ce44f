/* The table of templates, with their crops. The callers keep the galleries' counts. */
#pragma once

#include "server/store/rows.h"
#include "server/store/txn.h"

/* Everything about a template. */
typedef struct {
    int64_t id, subject;
    const char *label, *modality, *metadata;
    Blob fingerprint, embedding, crop;
    int64_t created;
    /* Only read: */
    const char *subject_name, *subject_metadata;
    int64_t subject_created;
    size_t position; /* among the labels that were asked for */
} TemplateRow;

/* `code` is the embedding's, and `modality` its index in the model in force. */
void store_add_template(Txn *txn, int64_t gallery, const TemplateRow *template, int modality,
                        Blob code);

/* Both start a query for store_next_template_row(), with the embeddings of that generation. The
 * first leaves the crops out, and the labels must outlast it. */
void store_query_labelled(Db *db, int64_t generation, int64_t gallery, const char *const *labels,
                          size_t count);
void store_query_template_rows(Db *db, int64_t generation, int64_t gallery, int64_t after,
                               size_t limit);
bool store_next_template_row(Db *db, TemplateRow *template);

/* Fails the transaction with CF_ERROR_NOT_FOUND if there is none. */
Template *store_need_template(Db *db, int64_t gallery, const char *label);
char *store_template_label(Db *db, int64_t gallery, int64_t id); /* or NULL */
/* Of one subject, or (0) of the gallery. */
GPtrArray *store_templates(Db *db, int64_t gallery, int64_t subject, int64_t after, size_t limit);
GArray *store_template_ids(Db *db, int64_t subject);
GBytes *store_crop(Db *db, int64_t template); /* or NULL */

/* A template and whose it is. */
typedef struct {
    size_t position; /* among the ids that were asked for */
    const char *label, *modality;
    int64_t subject;
    const char *subject_name, *subject_metadata;
} OwnerRow;

/* Starts a query for store_next_owner(). A template that is gone has no row. */
void store_query_owners(Db *db, const int64_t *templates, size_t count);
bool store_next_owner(Db *db, OwnerRow *row);

void store_set_template_metadata(Db *db, int64_t template, const char *metadata);
/* The caller logs the change. */
void store_move_template(Txn *txn, int64_t template, int64_t subject);
void store_delete_template(Txn *txn, int64_t template);
