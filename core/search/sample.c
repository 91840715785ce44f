/* A sample is made of whole blocks, since a sweep scores 16 rows for the price of one. */
#include "core/search/index_private.h"

typedef struct {
    CfFilter filter;
    size_t count, limit;
    float *scores;
    CfEntry *entries;
} Sample;

static size_t common_divisor(size_t a, size_t b) {
    return b ? common_divisor(b, a % b) : a;
}

/* Steps of about the golden ratio visit every block once, evenly spread wherever they stop. */
static size_t even_stride(size_t blocks) {
    size_t stride = (size_t)((double)blocks * 0.618034);
    while (common_divisor(stride, blocks) > 1)
        stride++;
    return stride;
}

static void add_block(Sample *sample, const CfTable *table, size_t block, CfSweep *sweep) {
    size_t first = block * CF_BLOCK, end = MIN(first + CF_BLOCK, table->count);
    bool swept = false;
    for (size_t i = first; i < end && sample->count < sample->limit; i++) {
        const CfRow *row = &table->rows[i];
        if (!cf_filter_accepts(sample->filter, row->subject))
            continue;
        if (!swept)
            cf_chosen_kernel()->sweep(table, block, 1, sweep, 1);
        swept = true;
        if (sample->entries)
            sample->entries[sample->count] = (CfEntry){row->id, row->subject, row->kind};
        sample->scores[sample->count++] = sweep->uppers[i - first];
    }
}

static void add_blocks(Sample *sample, const CfTable *table, const CfQuery *query) {
    CfSweep sweep = {.query = query};
    size_t blocks = (table->count + CF_BLOCK - 1) / CF_BLOCK, stride = even_stride(blocks);
    for (size_t i = 0; i < blocks && sample->count < sample->limit; i++)
        add_block(sample, table, i * stride % blocks, &sweep);
}

size_t cf_index_sample(CfIndex *index, const float *query, CfFilter filter, size_t limit,
                       float *scores, CfEntry *entries) {
    Sample sample = {.filter = filter, .limit = limit, .scores = scores, .entries = entries};
    double inverse_length = cf_inverse_length(query, index->dimension);
    CfQuery rounded;
    if (inverse_length == 0 || !cf_query_init(&rounded, query, index->dimension, inverse_length))
        return 0;
    cf_query_drop_margins(&rounded, index->table.groups);
    pthread_rwlock_rdlock(&index->table_lock);
    add_blocks(&sample, &index->table, &rounded);
    pthread_rwlock_unlock(&index->table_lock);
    cf_query_clear(&rounded);
    return sample.count;
}
