/* The sample is a copy of the rows whose id hashes to the lowest 1 / 2^level of its range, with the
 * level set by the count alone. So indexes of the same templates have the same sample, in whatever
 * order they were added and removed, and daemons that share a database agree on thresholds. */
#include "core/runtime/search/index_private.h"

#include <math.h>

/* Half of the room, which chance cannot fill. */
enum { MOST_EXPECTED = CF_INDEX_SAMPLE / 2 };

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

void cf_index_update_sample(CfIndex *index, size_t first_new) {
    CfTable *sample = &index->sample;
    int level = level_for(index->table.count);
    if (level != index->sample_level) {
        while (sample->count)
            cf_table_remove(sample, sample->count - 1);
        index->sample_level = level;
        first_new = 0;
    }
    for (size_t row = first_new; row < index->table.count; row++)
        if (is_drawn(index->table.rows[row].id, level) && sample->count < CF_INDEX_SAMPLE)
            cf_table_copy_row(sample, sample->count++, &index->table, row);
}

/* Keeps the lowest id of each subject and kind, by open addressing. */
static size_t one_of_each(const CfTable *sample, const float *row_scores, CfSampled *scores) {
    enum { SLOT_BITS = 11, SLOTS = 1 << SLOT_BITS };
    _Static_assert(SLOTS > (int)CF_INDEX_SAMPLE, "a slot must stay free");
    uint16_t places[SLOTS] = {0}; /* in `scores`, from 1 */
    int64_t ids[CF_INDEX_SAMPLE];
    size_t count = 0;
    for (size_t r = 0; r < sample->count; r++) {
        const CfRow *row = &sample->rows[r];
        size_t slot = (uint64_t)row->subject * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SLOT_BITS);
        while (places[slot] && (scores[places[slot] - 1].subject != row->subject ||
                                scores[places[slot] - 1].kind != row->kind))
            slot = (slot + 1) % SLOTS;
        if (!places[slot])
            places[slot] = ++count;
        else if (ids[places[slot] - 1] < row->id)
            continue;
        ids[places[slot] - 1] = row->id;
        scores[places[slot] - 1] = (CfSampled){row->subject, row_scores[r], row->kind};
    }
    return count;
}

size_t cf_index_sample(CfIndex *index, const float *query, CfSampled scores[CF_INDEX_SAMPLE]) {
    double inverse_length = cf_inverse_length(query, index->dimension);
    CfQuery rounded;
    if (inverse_length == 0 || !cf_query_init(&rounded, query, index->dimension, inverse_length))
        return 0;
    const CfTable *sample = &index->sample;
    cf_query_drop_margins(&rounded, sample->groups);
    CfSweep sweep;
    cf_sweep_start(&sweep, &rounded, -INFINITY);
    pthread_rwlock_rdlock(&index->table_lock);
    if (sample->count)
        cf_chosen_kernel()->sweep(sample, 0, (sample->count + CF_BLOCK - 1) / CF_BLOCK, &sweep, 1);
    size_t count = one_of_each(sample, sweep.uppers, scores);
    pthread_rwlock_unlock(&index->table_lock);
    cf_query_clear(&rounded);
    return count;
}
