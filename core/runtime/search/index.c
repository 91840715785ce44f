#include "core/runtime/search/index.h"

#include "core/runtime/base/id.h"
#include "core/runtime/search/cohort.h"
#include "core/runtime/search/nearest.h"
#include "core/runtime/search/range.h"

#include <stdlib.h>

struct CfIndex {
    CfSharedTable shared; /* whose lock guards the rest too */
    CfCohortRows cohort;
    size_t kind_counts[CF_INDEX_KINDS];
    int kinds;            /* one more than the highest that was ever added */
    GHashTable *holdings; /* how many templates of one kind a subject has, where it has any */
    size_t subjects;
};

CfIndex *cf_index_new(size_t dimension) {
    CfIndex *index = g_new0(CfIndex, 1);
    cf_shared_table_init(&index->shared, dimension);
    index->cohort.table.groups = cf_group_count(dimension);
    index->holdings = g_hash_table_new(cf_direct_id_hash, NULL);
    return index;
}

void cf_index_free(CfIndex *index) {
    if (!index)
        return;
    cf_shared_table_clear(&index->shared);
    cf_table_clear(&index->cohort.table);
    g_hash_table_unref(index->holdings);
    g_free(index);
}

static void *holding_key(int64_t subject, int kind) {
    return GSIZE_TO_POINTER((uint64_t)subject * CF_INDEX_KINDS + kind);
}

static size_t holding(const CfIndex *index, int64_t subject, int kind) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(index->holdings, holding_key(subject, kind)));
}

static bool holds_any(const CfIndex *index, int64_t subject) {
    for (int kind = 0; kind < index->kinds; kind++)
        if (holding(index, subject, kind))
            return true;
    return false;
}

/* Counts a row in, with a `change` of 1, or out, with -1. */
static void count_row(CfIndex *index, const CfRow *row, int change) {
    size_t held = holding(index, row->subject, row->kind) + change;
    void *key = holding_key(row->subject, row->kind);
    index->kinds = MAX(index->kinds, row->kind + 1);
    index->kind_counts[row->kind] += change;
    index->subjects += !holds_any(index, row->subject);
    if (held) {
        g_hash_table_insert(index->holdings, key, GSIZE_TO_POINTER(held));
    } else {
        g_hash_table_remove(index->holdings, key);
        index->subjects -= !holds_any(index, row->subject);
    }
}

static void end_write(CfIndex *index, size_t first_new) {
    cf_cohort_update(&index->cohort, &index->shared.table, g_hash_table_size(index->holdings),
                     first_new);
    cf_shared_table_end_write(&index->shared);
}

static bool reserve(CfIndex *index, size_t more, GError **error) {
    CfTable *table = &index->shared.table;
    return (cf_table_reserve(table, more) &&
            cf_cohort_reserve(&index->cohort, table->count + more)) ||
           cf_fail(error, CF_ERROR_NO_MEMORY, "no memory to index %zu templates beside %zu", more,
                   table->count);
}

bool cf_index_add(CfIndex *index, const CfEntry *entries, const void *codes, size_t count,
                  GError **error) {
    size_t code_size = cf_code_size(index->shared.dimension);
    CfTable *table = &index->shared.table;
    cf_shared_table_begin_write(&index->shared);
    size_t before = table->count;
    bool room = reserve(index, count, error);
    for (size_t i = 0; room && i < count; i++) {
        cf_table_append(table, &entries[i],
                        (const CfCode *)((const uint8_t *)codes + i * code_size));
        count_row(index, &table->rows[before + i], 1);
    }
    end_write(index, before);
    return room;
}

static bool among(int64_t value, const int64_t *sorted, size_t count) {
    /* One unsigned comparison for the range, as two would branch unpredictably. */
    return (uint64_t)value - sorted[0] <= (uint64_t)sorted[count - 1] - sorted[0] &&
           bsearch(&value, sorted, count, sizeof value, cf_compare_ids);
}

static bool has_any(const CfTable *table, const int64_t *sorted, size_t count) {
    for (size_t row = 0; row < table->count; row++)
        if (among(table->rows[row].id, sorted, count))
            return true;
    return false;
}

size_t cf_index_remove(CfIndex *index, const int64_t *ids, size_t count) {
    if (!count)
        return 0;
    g_autofree int64_t *sorted = g_memdup2(ids, count * sizeof *ids);
    qsort(sorted, count, sizeof *sorted, cf_compare_ids);
    cf_shared_table_begin_write(&index->shared);
    CfTable *table = &index->shared.table;
    size_t removed = 0;
    for (size_t row = table->count; row-- > 0;)
        if (among(table->rows[row].id, sorted, count)) {
            count_row(index, &table->rows[row], -1);
            cf_table_remove(table, row);
            removed++;
        }
    end_write(index, has_any(&index->cohort.table, sorted, count) ? 0 : table->count);
    return removed;
}

typedef enum { BY_ID, BY_SUBJECT } Key;

static int64_t key_of(const CfRow *row, Key key) {
    return key == BY_ID ? row->id : row->subject;
}

static size_t move_rows(CfIndex *index, Key key, int64_t value, int64_t to_subject) {
    CfTable *table = &index->shared.table;
    size_t moved = 0;
    cf_shared_table_begin_write(&index->shared);
    for (size_t row = 0; row < table->count; row++)
        if (key_of(&table->rows[row], key) == value) {
            count_row(index, &table->rows[row], -1);
            table->rows[row].subject = to_subject;
            count_row(index, &table->rows[row], 1);
            moved++;
        }
    end_write(index, moved ? 0 : table->count);
    return moved;
}

size_t cf_index_move(CfIndex *index, int64_t id, int64_t to_subject) {
    return move_rows(index, BY_ID, id, to_subject);
}

size_t cf_index_merge(CfIndex *index, int64_t from_subject, int64_t to_subject) {
    return move_rows(index, BY_SUBJECT, from_subject, to_subject);
}

size_t cf_index_size(CfIndex *index) {
    return index->shared.size;
}

size_t cf_index_subjects(CfIndex *index) {
    pthread_rwlock_rdlock(&index->shared.lock);
    size_t subjects = index->subjects;
    pthread_rwlock_unlock(&index->shared.lock);
    return subjects;
}

size_t cf_index_holding(CfIndex *index, int64_t subject, int kind) {
    pthread_rwlock_rdlock(&index->shared.lock);
    size_t held = holding(index, subject, kind);
    pthread_rwlock_unlock(&index->shared.lock);
    return held;
}

uint64_t cf_index_version(CfIndex *index) {
    return index->shared.version;
}

GArray *cf_index_entries(CfIndex *index) {
    GArray *entries = g_array_new(false, false, sizeof(CfEntry));
    pthread_rwlock_rdlock(&index->shared.lock);
    g_array_set_size(entries, index->shared.table.count);
    for (size_t i = 0; i < entries->len; i++) {
        const CfRow *row = &index->shared.table.rows[i];
        g_array_index(entries, CfEntry, i) = (CfEntry){row->id, row->subject, row->kind};
    }
    pthread_rwlock_unlock(&index->shared.lock);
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
    pthread_rwlock_rdlock(&index->shared.lock);
    size_t total = index->shared.table.count;
    if (filter.accepts)
        total = count_chosen(&index->shared.table, filter, counts);
    else
        memcpy(counts, index->kind_counts, sizeof index->kind_counts);
    pthread_rwlock_unlock(&index->shared.lock);
    return total;
}

bool cf_index_search(CfIndex *index, CfSearch *searches, size_t count, CfSource source,
                     GError **error) {
    return cf_find_nearest(&index->shared, searches, count, source, error);
}

bool cf_index_range_search(CfIndex *index, CfRangeSearch *searches, size_t count, GError **error) {
    return cf_find_in_range(&index->shared, searches, count, error);
}

size_t cf_index_score_cohort(CfIndex *index, const float *query,
                             CfIndexScore scores[CF_INDEX_COHORT]) {
    size_t dimension = index->shared.dimension;
    double inverse_length = cf_inverse_length(query, dimension);
    CfQuery rounded;
    if (inverse_length == 0 || !cf_query_init(&rounded, query, dimension, inverse_length))
        return 0;
    pthread_rwlock_rdlock(&index->shared.lock);
    size_t count = cf_cohort_score(&index->cohort, &rounded, scores);
    pthread_rwlock_unlock(&index->shared.lock);
    cf_query_clear(&rounded);
    return count;
}
