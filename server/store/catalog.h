/* The small tables, which daemons also hold in memory: galleries, keys and models. */
#pragma once

#include "server/store/rows.h"
#include "server/store/txn.h"

Gallery *store_find_gallery(Db *db, const char *name); /* or NULL */
/* These two fail the transaction with CF_ERROR_NOT_FOUND if there is none. */
Gallery *store_need_gallery(Db *db, const char *name);
int64_t store_gallery_id(Db *db, const char *name);
GPtrArray *store_galleries(Db *db);
size_t store_count_galleries(Db *db);
size_t store_count_all_templates(Db *db);
void store_add_gallery(Txn *txn, const char *name, bool keep_crops);
void store_ensure_default_gallery(Txn *txn);
/* Turns it on. Turning it off is an erasure, ERASED_CROPS. */
void store_keep_crops(Txn *txn, int64_t gallery);
void store_add_to_counts(Db *db, int64_t gallery, int64_t subjects, int64_t templates);

GPtrArray *store_keys(Db *db);
void store_add_key(Txn *txn, const Key *key);

int64_t store_add_model(Txn *txn, const char *name, GBytes *file);
GBytes *store_model_file(Db *db, int64_t model);
void store_model_name(Db *db, int64_t model, char name[CF_MODEL_ID_SIZE]);
/* Keeps only its name, if it was ever in force. */
void store_retire_model(Db *db, int64_t model, bool was_in_force);
/* Puts another file of the same model, or a first model, in force. */
void store_replace_model(Txn *txn, const char *name, GBytes *file);
bool store_model_was_retired(Db *db, const char *name);
