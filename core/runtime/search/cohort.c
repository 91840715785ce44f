#include "core/runtime/search/cohort.h"

#include "core/runtime/search/options.h"
#include "core/runtime/search/scanner.h"

#include <math.h>

/* Half of the room, which chance cannot fill. */
enum { MOST_EXPECTED = CF_INDEX_COHORT / 2 };

static int level_for(size_t count) {
    int level = 0;
    while (count >> level > MOST_EXPECTED)
        level++;
    return level;
}

/* Ids are nearly consecutive, or times, so they are mixed well first. */
static bool is_drawn(int64_t id, int level) {
    uint64_t hash = (uint64_t)id * UINT64_C(0x9E3779B97F4A7C15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return hash <= UINT64_MAX >> level;
}

bool cf_cohort_reserve(CfCohortRows *cohort, size_t size) {
    return cf_table_reserve(&cohort->table, MIN(CF_INDEX_COHORT, size) - cohort->table.count);
}

void cf_cohort_update(CfCohortRows *cohort, const CfTable *table, size_t first_new) {
    CfTable *drawn = &cohort->table;
    int level = level_for(table->count);
    if (level != cohort->level) {
        while (drawn->count)
            cf_table_remove(drawn, drawn->count - 1);
        cohort->level = level;
        first_new = 0;
    }
    for (size_t row = first_new; row < table->count; row++)
        if (is_drawn(table->rows[row].id, level) && drawn->count < CF_INDEX_COHORT)
            cf_table_copy_row(drawn, drawn->count++, table, row);
}

/* Keeps the lowest id of each subject and kind, by open addressing. */
static size_t one_of_each(const CfTable *drawn, const float *row_scores, CfIndexScore *scores) {
    enum { SLOT_BITS = 11, SLOTS = 1 << SLOT_BITS };
    _Static_assert(SLOTS > (int)CF_INDEX_COHORT, "a slot must stay free");
    uint16_t places[SLOTS] = {0}; /* in `scores`, from 1 */
    int64_t ids[CF_INDEX_COHORT];
    size_t count = 0;
    for (size_t r = 0; r < drawn->count; r++) {
        const CfRow *row = &drawn->rows[r];
        size_t slot = (uint64_t)row->subject * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SLOT_BITS);
        while (places[slot] && (scores[places[slot] - 1].subject != row->subject ||
                                scores[places[slot] - 1].kind != row->kind))
            slot = (slot + 1) % SLOTS;
        if (!places[slot])
            places[slot] = ++count;
        else if (ids[places[slot] - 1] < row->id)
            continue;
        ids[places[slot] - 1] = row->id;
        scores[places[slot] - 1] = (CfIndexScore){row->subject, row_scores[r], row->kind};
    }
    return count;
}

size_t cf_cohort_score(const CfCohortRows *cohort, CfQuery *query, CfIndexScore *scores) {
    const CfTable *drawn = &cohort->table;
    CfChunk all = {
        .table = drawn, .blocks = (drawn->count + CF_BLOCK - 1) / CF_BLOCK, .blocks_ahead = 1};
    CfPass pass;
    cf_query_drop_margins(query, drawn->groups);
    cf_pass_start(&pass, query, -INFINITY);
    cf_search_scanner()->coarse_pass(&all, &pass, 1);
    return one_of_each(drawn, pass.uppers, scores);
}
