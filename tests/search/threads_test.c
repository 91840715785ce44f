#include "tests/search/collection.h"
#include "tests/support/test.h"

#include <pthread.h>

/* Large enough for helpers and shared scans. The first CHURN rows come and go. */
enum { COUNT = 14000, DIMENSION = 768, CHURN = 500, SEARCHERS = 5, QUERIES = 3, TOP_K = 20 };

typedef struct {
    Collection *collection;
    CfHit expected[QUERIES][TOP_K];
    atomic_size_t searching, wrong, searches;
} Scene;

static bool is_steady(int64_t subject, G_GNUC_UNUSED const void *context) {
    return subject > 0 && subject <= COUNT - CHURN;
}

static CfSearch run_search(Collection *collection, size_t query, CfHit *hits) {
    CfSearch search = {collection_query(collection, query), TOP_K, {is_steady, NULL}, hits, 0};
    ck_assert(cf_index_search(collection->index, &search, 1, collection_source(collection), NULL));
    return search;
}

static void *keep_searching(void *argument) {
    Scene *scene = argument;
    for (int round = 0; round < 6; round++) {
        CfHit hits[TOP_K];
        size_t query = scene->searches++ % QUERIES;
        run_search(scene->collection, query, hits);
        for (size_t i = 0; i < TOP_K; i++)
            scene->wrong += hits[i].id != scene->expected[query][i].id ||
                            hits[i].score != scene->expected[query][i].score;
    }
    scene->searching--;
    return NULL;
}

static void churn(Collection *collection) {
    int64_t ids[CHURN];
    for (size_t i = 0; i < CHURN; i++)
        ids[i] = i;
    ck_assert_uint_eq(cf_index_remove(collection->index, ids, CHURN), CHURN);
    collection_add(collection, 0, CHURN);
}

START_TEST(parallel_searches_equal_serial_ones_while_writes_stream_in) {
    g_autoptr(Collection) collection = collection_new(SHAPE_RANDOM, COUNT, DIMENSION, 1);
    Scene scene = {.collection = collection, .searching = SEARCHERS};
    cf_search_set_threads(1);
    for (size_t query = 0; query < QUERIES; query++) {
        CfSearch search = run_search(collection, query, scene.expected[query]);
        assert_exact_hits(collection, &search);
    }
    cf_search_set_threads(_i ? 8 : 2); /* with 8 the index is too small to queue for */
    pthread_t threads[SEARCHERS];
    for (size_t i = 0; i < SEARCHERS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, keep_searching, &scene), 0);
    do
        churn(collection);
    while (scene.searching);
    for (size_t i = 0; i < SEARCHERS; i++)
        pthread_join(threads[i], NULL);
    ck_assert_uint_eq(scene.wrong, 0);
    assert_exact_search(collection, collection_vector(collection, 3), TOP_K, (CfFilter){0});
}
END_TEST

static void *keep_churning(void *argument) {
    Scene *scene = argument;
    while (scene->searching)
        churn(scene->collection);
    return NULL;
}

/* The first churn moves the last rows to the table's start, into another slice. */
START_TEST(range_searches_miss_no_row_that_a_removal_moves) {
    enum { ROWS = 6000 };
    g_autoptr(Collection) collection = collection_new(SHAPE_RANDOM, ROWS, DIMENSION, 1);
    Scene scene = {.collection = collection, .searching = 1};
    float min_scores[CF_INDEX_KINDS];
    for (size_t kind = 0; kind < CF_INDEX_KINDS; kind++)
        min_scores[kind] = 0.9f;
    CfRangeSearch searches[8];
    for (size_t i = 0; i < G_N_ELEMENTS(searches); i++)
        searches[i] = (CfRangeSearch){
            collection_vector(collection, ROWS - 1 - 100 * i), {ROWS, -1}, min_scores};
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, keep_churning, &scene), 0);
    for (int round = 0; round < 2; round++) {
        ck_assert(cf_index_range_search(collection->index, searches, G_N_ELEMENTS(searches), NULL));
        for (size_t i = 0; i < G_N_ELEMENTS(searches); i++)
            scene.wrong +=
                searches[i].hit_count != 1 || searches[i].hits[0].id != ROWS - 1 - 100 * (int)i;
    }
    scene.searching = 0;
    pthread_join(thread, NULL);
    ck_assert_uint_eq(scene.wrong, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, parallel_searches_equal_serial_ones_while_writes_stream_in, 0, 2);
    tcase_add_test(tests, range_searches_miss_no_row_that_a_removal_moves);
}
