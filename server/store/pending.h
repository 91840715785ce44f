/* The templates that a model switch has yet to embed again. */
#pragma once

#include "server/store/rows.h"
#include "server/store/txn.h"

void store_make_all_pending(Db *db);
void store_clear_pending(Db *db);
void store_add_pending(Db *db, int64_t template);
void store_remove_pending(Db *db, int64_t template);

typedef struct {
    int64_t template;
    const char *modality;
    Blob crop;
} UntriedRow;

/* Starts a query for store_next_untried(): up to `limit` templates not yet tried. `start`, from 0
 * to 1, says whereabouts, so that daemons take different ones. */
void store_query_untried(Db *db, double start, size_t limit);
bool store_next_untried(Db *db, UntriedRow *row);

size_t store_count_untried(Db *db, size_t at_most);

/* Whether the template is still to be tried; if so, says where it now belongs. */
bool store_is_untried(Db *db, int64_t template, int64_t *gallery, int64_t *subject);

void store_set_obstacle(Db *db, int64_t template, const char *reason);
void store_forget_obstacles(Db *db);
GPtrArray *store_obstacles(Db *db, size_t limit);

void store_count_pending(Db *db, size_t *pending, size_t *obstacles);
