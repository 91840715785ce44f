#include "core/runtime/search/index_private.h"

#include <stdlib.h>

CfIndex *cf_index_new(size_t dimension) {
    CfIndex *index = g_new(CfIndex, 1);
    *index = (CfIndex){.dimension = dimension,
                       .table_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                       .table.groups = cf_group_count(dimension),
                       .sample.groups = cf_group_count(dimension),
                       .queue_lock = PTHREAD_MUTEX_INITIALIZER,
                       .scan_ended = PTHREAD_COND_INITIALIZER};
    return index;
}

void cf_index_free(CfIndex *index) {
    if (!index)
        return;
    cf_table_clear(&index->table);
    cf_table_clear(&index->sample);
    pthread_rwlock_destroy(&index->table_lock);
    pthread_mutex_destroy(&index->queue_lock);
    pthread_cond_destroy(&index->scan_ended);
    g_free(index);
}

static void end_write(CfIndex *index) {
    index->size = index->table.count;
    index->version++;
    pthread_rwlock_unlock(&index->table_lock);
}

static bool reserve(CfIndex *index, size_t more, GError **error) {
    return (cf_table_reserve(&index->table, more) &&
            cf_table_reserve(&index->sample, MIN(CF_INDEX_SAMPLE, index->table.count + more) -
                                                 index->sample.count)) ||
           cf_fail(error, CF_ERROR_NO_MEMORY, "no memory to index %zu templates beside %zu", more,
                   index->table.count);
}

bool cf_index_add(CfIndex *index, const CfEntry *entries, const void *codes, size_t count,
                  GError **error) {
    size_t code_size = cf_code_size(index->dimension);
    pthread_rwlock_wrlock(&index->table_lock);
    bool room = reserve(index, count, error);
    for (size_t i = 0; room && i < count; i++) {
        cf_table_append(&index->table, &entries[i],
                        (const CfCode *)((const uint8_t *)codes + i * code_size));
        index->kind_counts[entries[i].kind]++;
    }
    if (room)
        cf_index_update_sample(index, index->table.count - count);
    end_write(index);
    return room;
}

static bool among(int64_t value, const int64_t *sorted, size_t count) {
    /* One unsigned comparison for the range, as two would branch unpredictably. */
    return (uint64_t)value - sorted[0] <= (uint64_t)sorted[count - 1] - sorted[0] &&
           bsearch(&value, sorted, count, sizeof value, cf_compare_ids);
}

/* Takes the rows out of `kind_counts` too, unless that is NULL. */
static size_t remove_from(CfTable *table, const int64_t *sorted, size_t count,
                          size_t *kind_counts) {
    size_t before = table->count;
    for (size_t row = before; row-- > 0;)
        if (among(table->rows[row].id, sorted, count)) {
            if (kind_counts)
                kind_counts[table->rows[row].kind]--;
            cf_table_remove(table, row);
        }
    return before - table->count;
}

size_t cf_index_remove(CfIndex *index, const int64_t *ids, size_t count) {
    if (!count)
        return 0;
    g_autofree int64_t *sorted = g_memdup2(ids, count * sizeof *ids);
    qsort(sorted, count, sizeof *sorted, cf_compare_ids);
    pthread_rwlock_wrlock(&index->table_lock);
    size_t removed = remove_from(&index->table, sorted, count, index->kind_counts);
    remove_from(&index->sample, sorted, count, NULL);
    cf_index_update_sample(index, index->table.count);
    end_write(index);
    return removed;
}

typedef enum { BY_ID, BY_SUBJECT } Key;

static int64_t key_of(const CfRow *row, Key key) {
    return key == BY_ID ? row->id : row->subject;
}

static size_t move_in(CfTable *table, Key key, int64_t value, int64_t to_subject) {
    size_t moved = 0;
    for (size_t row = 0; row < table->count; row++)
        if (key_of(&table->rows[row], key) == value) {
            table->rows[row].subject = to_subject;
            moved++;
        }
    return moved;
}

static size_t move_rows(CfIndex *index, Key key, int64_t value, int64_t to_subject) {
    pthread_rwlock_wrlock(&index->table_lock);
    size_t moved = move_in(&index->table, key, value, to_subject);
    move_in(&index->sample, key, value, to_subject);
    end_write(index);
    return moved;
}

size_t cf_index_move(CfIndex *index, int64_t id, int64_t to_subject) {
    return move_rows(index, BY_ID, id, to_subject);
}

size_t cf_index_merge(CfIndex *index, int64_t from_subject, int64_t to_subject) {
    return move_rows(index, BY_SUBJECT, from_subject, to_subject);
}

size_t cf_index_size(CfIndex *index) {
    return index->size;
}

uint64_t cf_index_version(CfIndex *index) {
    return index->version;
}

GArray *cf_index_entries(CfIndex *index) {
    GArray *entries = g_array_new(false, false, sizeof(CfEntry));
    pthread_rwlock_rdlock(&index->table_lock);
    g_array_set_size(entries, index->table.count);
    for (size_t i = 0; i < entries->len; i++) {
        const CfRow *row = &index->table.rows[i];
        g_array_index(entries, CfEntry, i) = (CfEntry){row->id, row->subject, row->kind};
    }
    pthread_rwlock_unlock(&index->table_lock);
    g_array_sort(entries, cf_compare_ids);
    return entries;
}

static size_t count_chosen(const CfTable *table, CfFilter filter, size_t counts[CF_INDEX_KINDS]) {
    size_t total = 0;
    memset(counts, 0, CF_INDEX_KINDS * sizeof *counts);
    for (size_t row = 0; row < table->count; row++) {
        bool chosen = cf_filter_accepts(filter, table->rows[row].subject);
        counts[table->rows[row].kind] += chosen;
        total += chosen;
    }
    return total;
}

size_t cf_index_count(CfIndex *index, CfFilter filter, size_t counts[CF_INDEX_KINDS]) {
    pthread_rwlock_rdlock(&index->table_lock);
    size_t total = index->table.count;
    if (filter.accepts)
        total = count_chosen(&index->table, filter, counts);
    else
        memcpy(counts, index->kind_counts, sizeof index->kind_counts);
    pthread_rwlock_unlock(&index->table_lock);
    return total;
}
