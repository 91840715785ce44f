#include "core/runtime/search/cohort.h"

#include "core/runtime/base/id.h"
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

static bool is_drawn(int64_t id, int level) {
    return cf_id_mix(id) <= UINT64_MAX >> level;
}

bool cf_cohort_reserve(CfCohortRows *cohort, size_t size) {
    return cf_table_reserve(&cohort->table, MIN(CF_INDEX_COHORT, size) - cohort->table.count);
}

/* The cohort's rows by subject and kind, counted from 1, with open addressing. */
enum { SLOT_BITS = 11, SLOTS = 1 << SLOT_BITS };
_Static_assert(SLOTS > (int)CF_INDEX_COHORT, "a slot must stay free");

static uint16_t *place_of(uint16_t places[SLOTS], const CfTable *drawn, const CfRow *row) {
    size_t slot = (uint64_t)row->subject * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SLOT_BITS);
    while (places[slot] && (drawn->rows[places[slot] - 1].subject != row->subject ||
                            drawn->rows[places[slot] - 1].kind != row->kind))
        slot = (slot + 1) % SLOTS;
    return &places[slot];
}

static void draw(CfCohortRows *cohort, const CfTable *table, size_t first) {
    CfTable *drawn = &cohort->table;
    uint16_t places[SLOTS] = {0};
    for (size_t r = 0; r < drawn->count; r++)
        *place_of(places, drawn, &drawn->rows[r]) = r + 1;
    for (size_t r = first; r < table->count; r++) {
        const CfRow *row = &table->rows[r];
        if (!is_drawn(row->subject, cohort->level))
            continue;
        uint16_t *place = place_of(places, drawn, row);
        if (*place ? drawn->rows[*place - 1].id < row->id : drawn->count == CF_INDEX_COHORT)
            continue;
        if (!*place)
            *place = ++drawn->count;
        cf_table_copy_row(drawn, *place - 1, table, r);
    }
}

void cf_cohort_update(CfCohortRows *cohort, const CfTable *table, size_t holdings,
                      size_t first_new) {
    int level = level_for(holdings);
    first_new = level == cohort->level ? first_new : 0;
    cohort->level = level;
    while (first_new == 0 && cohort->table.count)
        cf_table_remove(&cohort->table, cohort->table.count - 1);
    draw(cohort, table, first_new);
}

size_t cf_cohort_score(const CfCohortRows *cohort, CfQuery *query, CfIndexScore *scores) {
    const CfTable *drawn = &cohort->table;
    CfChunk all = {
        .table = drawn, .blocks = (drawn->count + CF_BLOCK - 1) / CF_BLOCK, .blocks_ahead = 1};
    CfPass pass;
    cf_query_drop_margins(query, drawn->groups);
    cf_pass_start(&pass, query, -INFINITY);
    cf_search_scanner()->coarse_pass(&all, &pass, 1);
    for (size_t r = 0; r < drawn->count; r++)
        scores[r] = (CfIndexScore){drawn->rows[r].subject, pass.uppers[r], drawn->rows[r].kind};
    return drawn->count;
}
