#include "tests/search/collection.h"

#include "core/runtime/search/scanner.h"
#include "tests/support/test.h"

#include <stdlib.h>

Collection *collection_new(Shape shape, size_t count, size_t dimension, size_t per_subject) {
    Collection *collection = g_new(Collection, 1);
    *collection = (Collection){.count = count,
                               .dimension = dimension,
                               .vectors = make_vectors(shape, count + SPARE_VECTORS, dimension),
                               .entries = g_new(CfEntry, count),
                               .deleted = g_new0(atomic_bool, count),
                               .index = cf_index_new(dimension)};
    for (size_t row = 0; row < count; row++)
        collection->entries[row] = (CfEntry){row, (count - row) % (count / per_subject), row % 3};
    for (size_t first = 0; first < count; first += 100)
        collection_add(collection, first, MIN(100, count - first));
    return collection;
}

void collection_free(Collection *collection) {
    cf_index_free(collection->index);
    free(collection->vectors);
    g_free(collection->entries);
    g_free(collection->deleted);
    g_free(collection);
}

float *collection_vector(const Collection *collection, size_t row) {
    return collection->vectors + row * collection->dimension;
}

float *collection_query(const Collection *collection, size_t number) {
    return collection_vector(collection, collection->count + number);
}

void collection_add(Collection *collection, size_t first, size_t count) {
    size_t size = cf_code_size(collection->dimension);
    g_autofree uint8_t *codes = g_malloc(count * size);
    bool encoded = true;
    for (size_t i = 0; i < count; i++)
        encoded &= cf_code_encode(collection_vector(collection, first + i), collection->dimension,
                                  codes + i * size);
    ck_assert(encoded);
    ck_assert(cf_index_add(collection->index, collection->entries + first, codes, count, NULL));
}

static bool fetch(const int64_t *ids, size_t count, float *values, bool *found, void *context,
                  G_GNUC_UNUSED GError **error) {
    Collection *collection = context;
    collection->fetches++;
    collection->fetched += count;
    for (size_t i = 0; i < count; i++, values += collection->dimension)
        if ((found[i] = !collection->deleted[ids[i]]))
            memcpy(values, collection_vector(collection, ids[i]),
                   collection->dimension * sizeof *values);
    return true;
}

CfSource collection_source(Collection *collection) {
    return (CfSource){fetch, collection};
}

static int best_first(const void *a, const void *b) {
    const CfHit *first = a, *second = b;
    if (first->score != second->score)
        return first->score > second->score ? -1 : 1;
    return first->subject != second->subject ? first->subject - second->subject
                                             : first->id - second->id;
}

static GArray *score_all(const Collection *collection, const CfSearch *search) {
    GArray *hits = g_array_new(false, false, sizeof(CfHit));
    for (size_t row = 0; row < collection->count; row++) {
        CfHit hit = {
            collection->entries[row].subject, row,
            cf_cosine(search->values, collection_vector(collection, row), collection->dimension)};
        if (!collection->deleted[row] && cf_filter_accepts(search->filter, hit.subject))
            g_array_append_val(hits, hit);
    }
    g_array_sort(hits, best_first);
    return hits;
}

void assert_exact_hits(const Collection *collection, const CfSearch *search) {
    g_autoptr(GArray) all = score_all(collection, search);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    size_t rank = 0;
    for (size_t i = 0; i < all->len && rank < search->top_k; i++) {
        CfHit *wanted = &g_array_index(all, CfHit, i);
        if (!g_hash_table_add(seen, &wanted->subject))
            continue;
        if (rank >= search->hit_count || best_first(wanted, &search->hits[rank]) != 0)
            ck_abort_msg("%s, %zu values: rank %zu should be template %" G_GINT64_FORMAT,
                         cf_search_scanner()->name, collection->dimension, rank, wanted->id);
        rank++;
    }
    ck_assert_uint_eq(search->hit_count, rank);
}

void assert_exact_search(Collection *collection, const float *query, size_t top_k,
                         CfFilter filter) {
    g_autoptr(GError) error = NULL;
    g_autofree CfHit *hits = g_new(CfHit, top_k);
    CfSearch search = {.values = query, .top_k = top_k, .filter = filter, .hits = hits};
    assert_ok(
        cf_index_search(collection->index, &search, 1, collection_source(collection), &error));
    assert_exact_hits(collection, &search);
}
