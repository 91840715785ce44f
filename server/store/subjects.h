/* The table of subjects. The callers keep the galleries' counts.
 *
 * Here a key's filter is enforced, as the transaction's Reach. Whoever is beyond it does not exist
 * when asked for by name or by a template's id. To take such a name, or to give anyone metadata
 * that is beyond it, is CF_ERROR_FORBIDDEN. Only store_find_subjects(), store_get_subjects() and
 * the queries for a list leave that to the caller. */
#pragma once

#include "server/store/rows.h"
#include "server/store/txn.h"

/* found[i] is the Subject called names[i], or NULL. Templates are not counted. */
void store_find_subjects(Db *db, int64_t gallery, const char *const *names, size_t count,
                         Subject **found);
/* The same for one name that is about to be given. */
Subject *store_find_subject(Db *db, int64_t gallery, const char *name);
/* Fails the transaction with CF_ERROR_NOT_FOUND if there is none. */
Subject *store_need_subject(Db *db, int64_t gallery, const char *name);
/* As store_find_subjects(), by id. */
void store_get_subjects(Db *db, const int64_t *ids, size_t count, Subject **found);

bool store_reaches_subject(Db *db, int64_t id);
/* Fails the transaction if `holder`, who has a name that is about to be given, is beyond its reach.
 */
void store_check_holder(Db *db, const Subject *holder);

/* The ids of those called `name` in one gallery, or (0) in all. */
GArray *store_subjects_named(Db *db, int64_t gallery, const char *name);

void store_count_templates(Db *db, Subject *const *subjects, size_t count);

typedef struct {
    int64_t id;
    const char *name;
} NameRow;

/* Starts a query for store_next_name(): `limit` subjects, by name. `after` must outlast it. */
void store_query_names(Db *db, int64_t gallery, const char *after, size_t limit);
bool store_next_name(Db *db, NameRow *row);

/* Starts a query for store_next_subject_id(): all of a gallery's subjects. */
void store_query_subject_ids(Db *db, int64_t gallery);
int64_t store_next_subject_id(Db *db); /* 0 after the last */

/* Sets `subject->ref`. */
void store_add_subject(Txn *txn, int64_t gallery, Subject *subject);
/* The same under the `ref` that it has. */
void store_put_subject(Db *db, int64_t gallery, const Subject *subject);
void store_rename_subject(Txn *txn, int64_t gallery, int64_t id, const char *name);
void store_set_subject_metadata(Txn *txn, int64_t gallery, const Subject *subject,
                                const char *metadata);

/* Deletes a subject that has no templates left, counts and logs that, and returns true. */
bool store_drop_if_empty(Txn *txn, int64_t gallery, int64_t id);
void store_delete_subject(Db *db, int64_t gallery, const Subject *subject);

/* Notes that the deleted subject `id`, and those that had gone into it, live on as `survivor`. */
void store_add_alias(Db *db, int64_t id, int64_t survivor);
int64_t store_survivor(Db *db, int64_t id);      /* `id` itself, unless that is an alias */
GArray *store_aliases(Db *db, int64_t survivor); /* their ids */

/* Whether any of the subjects has a template whose id is from `first` to `last`. */
bool store_any_owns_between(Db *db, const GArray *subjects, int64_t first, int64_t last);
