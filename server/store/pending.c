#include "server/store/pending.h"

/* Enough that a few daemons seldom choose the same. */
enum { BATCHES_TO_CHOOSE_FROM = 256 };

void store_make_all_pending(Db *db) {
    db_expect_slow(db);
    db_run(db, "INSERT INTO pending (template) SELECT id FROM templates");
}

void store_clear_pending(Db *db) {
    db_expect_slow(db);
    db_run(db, "DELETE FROM pending");
}

void store_add_pending(Db *db, int64_t template) {
    db_insert(db, "INSERT INTO pending (template) VALUES (?1)", as_integer(template));
}

void store_remove_pending(Db *db, int64_t template) {
    db_run(db, "DELETE FROM pending WHERE template = ?1", as_integer(template));
}

/* By rank and not by id: ids follow the clock, so imports leave them in tight clusters. */
static int64_t untried_at(Db *db, double start, size_t limit) {
    size_t count = start > 0 ? store_count_untried(db, BATCHES_TO_CHOOSE_FROM * limit) : 0;
    size_t batches = (count + limit - 1) / limit;
    db_query(db,
             "SELECT template FROM pending WHERE obstacle IS NULL "
             "ORDER BY template LIMIT 1 OFFSET ?1",
             as_integer((int64_t)((size_t)(start * (double)batches) * limit)));
    return db_next_integer(db);
}

void store_query_untried(Db *db, double start, size_t limit) {
    int64_t first = untried_at(db, start, limit);
    db_query(db,
             "SELECT template, (SELECT modality FROM templates WHERE id = p.template), "
             "(SELECT crop FROM crops WHERE template = p.template) FROM pending p "
             "WHERE obstacle IS NULL AND template >= ?1 ORDER BY template LIMIT ?2",
             as_integer(first), as_integer((int64_t)limit));
}

bool store_next_untried(Db *db, UntriedRow *row) {
    if (!db_next(db))
        return false;
    *row = (UntriedRow){db_integer(db, 0), db_text(db, 1), db_blob(db, 2)};
    return true;
}

size_t store_count_untried(Db *db, size_t at_most) {
    db_query(db, "SELECT count(*) FROM (SELECT 1 FROM pending WHERE obstacle IS NULL LIMIT ?1) p",
             as_integer((int64_t)at_most));
    return db_next_integer(db);
}

bool store_is_untried(Db *db, int64_t template, int64_t *gallery, int64_t *subject) {
    db_query(db,
             "SELECT gallery, subject FROM templates WHERE id = ?1 AND EXISTS "
             "(SELECT 1 FROM pending WHERE template = ?1 AND obstacle IS NULL)",
             as_integer(template));
    if (!db_next(db))
        return false;
    *gallery = db_integer(db, 0);
    *subject = db_integer(db, 1);
    return true;
}

void store_set_obstacle(Db *db, int64_t template, const char *reason) {
    db_run(db, "UPDATE pending SET obstacle = ?2 WHERE template = ?1", as_integer(template),
           as_text(reason));
}

void store_forget_obstacles(Db *db) {
    db_expect_slow(db);
    db_run(db, "UPDATE pending SET obstacle = NULL WHERE obstacle IS NOT NULL");
}

GPtrArray *store_obstacles(Db *db, size_t limit) {
    db_query(db,
             "SELECT coalesce(g.name, ''), s.name, t.label, p.obstacle FROM pending p "
             "LEFT JOIN templates t ON t.id = p.template LEFT JOIN subjects s ON s.id = t.subject "
             "LEFT JOIN galleries g ON g.id = t.gallery "
             "WHERE p.obstacle IS NOT NULL ORDER BY p.template LIMIT ?1",
             as_integer((int64_t)MIN(limit, INT64_MAX)));
    GPtrArray *obstacles = g_ptr_array_new_with_free_func(obstacle_free);
    while (db_next(db)) {
        Obstacle obstacle = {db_string(db, 0), db_string(db, 1), db_string(db, 2),
                             db_string(db, 3)};
        g_ptr_array_add(obstacles, g_memdup2(&obstacle, sizeof obstacle));
    }
    return obstacles;
}

void store_count_pending(Db *db, size_t *pending, size_t *obstacles) {
    db_query(db, "SELECT count(*), count(obstacle) FROM pending");
    bool counted = db_next(db);
    *pending = counted ? db_integer(db, 0) : 0;
    *obstacles = counted ? db_integer(db, 1) : 0;
}
