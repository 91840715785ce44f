#include "tests/search/collection.h"
#include "tests/support/test.h"

#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

static const CfFilter everyone;

static bool is_multiple(int64_t subject, const void *of) {
    return subject % *(const int *)of == 0;
}

static void assert_exact_queries(Collection *collection, CfFilter filter) {
    for (size_t i = 0; i < 4; i++)
        assert_exact_search(collection, collection_query(collection, i), 1 + 20 * i, filter);
}

START_TEST(small_indexes_give_what_they_have) {
    g_autoptr(Collection) collection = collection_new(SHAPE_RANDOM, _i, 20, 1);
    assert_exact_queries(collection, everyone);
    assert_exact_search(collection, collection_query(collection, 0), 0, everyone);
}
END_TEST

START_TEST(a_subject_counts_once) {
    g_autoptr(Collection) collection = collection_new(SHAPE_RANDOM, 3000, 64, 1000);
    assert_exact_search(collection, collection_query(collection, 0), 10, everyone);
    ck_assert_uint_lt(collection->fetched, 30);
}
END_TEST

START_TEST(filters_keep_searches_exact_and_are_counted) {
    g_autoptr(Collection) collection = collection_new(SHAPE_CLUSTERS, 3000, 70, 2);
    size_t counts[CF_INDEX_KINDS];
    for (int of = 2; of < 5000; of *= 5) {
        assert_exact_queries(collection, (CfFilter){is_multiple, &of});
        size_t total = cf_index_count(collection->index, (CfFilter){is_multiple, &of}, counts);
        ck_assert_uint_eq(total, 2 * (1499 / of + 1));
        ck_assert_uint_eq(counts[0] + counts[1] + counts[2], total);
    }
}
END_TEST

START_TEST(removed_templates_are_gone) {
    g_autoptr(Collection) collection = collection_new(SHAPE_RANDOM, 900, 130, 3);
    int64_t ids[] = {899, 0, 5000, 450, 0, 17}, of_two_subjects[] = {200, 500, 800, 293, 593, 893};
    ck_assert_uint_eq(cf_index_remove(collection->index, ids, G_N_ELEMENTS(ids)), 4);
    ck_assert_uint_eq(cf_index_remove(collection->index, of_two_subjects, 6), 6);
    ck_assert_uint_eq(cf_index_remove(collection->index, NULL, 0), 0);
    size_t counts[CF_INDEX_KINDS];
    ck_assert_uint_eq(cf_index_count(collection->index, everyone, counts), 890);
    ck_assert_uint_eq(counts[0], 298);
    for (size_t row = 0; row < 900; row++) {
        int64_t subject = collection->entries[row].subject;
        collection->deleted[row] =
            row % 450 == 0 || row == 17 || row == 899 || subject == 100 || subject == 7;
    }
    assert_exact_search(collection, collection_vector(collection, 17), 1, everyone);
    ck_assert_uint_lt(collection->fetches, 3);
    for (size_t row = 885; row < 900; row++)
        assert_exact_search(collection, collection_vector(collection, row), 300, everyone);
}
END_TEST

START_TEST(templates_move_between_subjects) {
    g_autoptr(Collection) collection = collection_new(SHAPE_RANDOM, 40, 16, 2);
    ck_assert_uint_eq(cf_index_move(collection->index, 3, 77), 1);
    ck_assert_uint_eq(cf_index_merge(collection->index, 15, 77), 2);
    ck_assert_uint_eq(cf_index_move(collection->index, 40, 77), 0);
    collection->entries[3].subject = collection->entries[5].subject = 77;
    collection->entries[25].subject = 77;
    assert_exact_queries(collection, everyone);
}
END_TEST

START_TEST(templates_deleted_before_the_fetch_are_replaced) {
    g_autoptr(Collection) collection = collection_new(_i, 2000, 48, 1);
    const float *query = collection_query(collection, 0);
    for (size_t row = 0; row < 2000; row++)
        collection->deleted[row] =
            row % 50 && true_cosine(query, collection_vector(collection, row), 48) >
                            (_i == SHAPE_RANDOM ? 0.3 : 0.9);
    assert_exact_search(collection, query, 10, everyone);
}
END_TEST

static bool fail_to_fetch(G_GNUC_UNUSED const int64_t *ids, G_GNUC_UNUSED size_t count,
                          G_GNUC_UNUSED float *values, G_GNUC_UNUSED bool *found,
                          G_GNUC_UNUSED void *context, GError **error) {
    return cf_fail(error, CF_ERROR_IO, "the disk is broken");
}

START_TEST(failures_name_their_cause) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Collection) collection = collection_new(SHAPE_RANDOM, 3000, 40, 1);
    CfIndex *index = collection->index;
    CfSource source = collection_source(collection);
    CfSearch search = {.values = collection->vectors, .top_k = 1, .hits = &(CfHit){0}};
    assert_refused(cf_index_search(index, &search, 1, (CfSource){fail_to_fetch, NULL}, &error),
                   CF_ERROR_IO, "disk");
    for (size_t row = 0; row < collection->count; row++)
        collection->deleted[row] = true;
    assert_refused(cf_index_search(index, &search, 1, source, &error), CF_ERROR_UNAVAILABLE,
                   "deleted");
    collection->vectors[5] = NAN;
    assert_refused(cf_index_search(index, &search, 1, source, &error), CF_ERROR_INVALID, "finite");
    assert_refused(cf_index_add(index, NULL, NULL, SIZE_MAX, &error), CF_ERROR_NO_MEMORY,
                   "no memory");
    ck_assert_uint_eq(cf_index_size(index), 3000);
}
END_TEST

/* The mappings are left part grown. */
START_TEST(running_out_of_memory_loses_nothing) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Collection) collection = collection_new(SHAPE_RANDOM, 3000, 128, 1);
    cf_index_free(collection->index);
    collection->index = cf_index_new(128);
    collection_add(collection, 0, 300);
    g_autofree char *usage = NULL;
    assert_ok(g_file_get_contents("/proc/self/statm", &usage, NULL, &error));
    struct rlimit before, tight;
    getrlimit(RLIMIT_AS, &before);
    tight =
        (struct rlimit){strtoul(usage, NULL, 10) * getpagesize() + (100 << 20), before.rlim_max};
    setrlimit(RLIMIT_AS, &tight);
    bool added = cf_index_add(collection->index, NULL, NULL, 1000000, &error);
    setrlimit(RLIMIT_AS, &before);
    assert_refused(added, CF_ERROR_NO_MEMORY, "1000000 templates");
    collection_add(collection, 300, 2700);
    assert_exact_queries(collection, everyone);
}
END_TEST

START_TEST(few_vectors_are_fetched) {
    static const Shape shapes[] = {SHAPE_RANDOM, SHAPE_TWO_BLOCKS, SHAPE_COPIES};
    g_autoptr(Collection) collection = collection_new(shapes[_i], 4000, 1021, 1);
    for (size_t i = 0; i < 4; i++) {
        float *query = collection_query(collection, i);
        for (size_t j = 765; i % 2 && j < 1021; j++)
            query[j] *= 0.05f; /* as a sketch does, lean on the weak block */
        assert_exact_search(collection, query, 10, everyone);
    }
    ck_assert_uint_le(collection->fetches, 4 * 2);
    ck_assert_uint_le(collection->fetched, 4 * 25);
}
END_TEST

START_TEST(a_batch_equals_its_searches) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Collection) collection = collection_new(SHAPE_CLUSTERS, 2500, 150, 2);
    CfHit hits[SPARE_VECTORS][SPARE_VECTORS];
    CfSearch searches[SPARE_VECTORS];
    int three = 3;
    for (size_t i = 0; i < SPARE_VECTORS; i++)
        searches[i] = (CfSearch){.values = collection_query(collection, i),
                                 .top_k = i,
                                 .filter = {i % 4 ? NULL : is_multiple, &three},
                                 .hits = hits[i]};
    assert_ok(cf_index_search(collection->index, searches, SPARE_VECTORS,
                              collection_source(collection), &error));
    for (size_t i = 0; i < SPARE_VECTORS; i++)
        assert_exact_hits(collection, &searches[i]);
}
END_TEST

/* With so few values, more rows pass the pass than can wait, alone or beside other queries. */
START_TEST(crowded_scans_stay_exact) {
    enum { QUERIES = 13, TOP_K = 3 };
    g_autoptr(GError) error = NULL;
    g_autoptr(Collection) collection = collection_new(_i, 40000, 1 + _i, 1);
    CfHit hits[QUERIES][TOP_K];
    CfSearch searches[QUERIES];
    for (size_t i = 0; i < QUERIES; i++)
        searches[i] = (CfSearch){collection_query(collection, i), TOP_K, .hits = hits[i]};
    for (size_t count = 1; count <= QUERIES; count += 6) {
        assert_ok(cf_index_search(collection->index, searches, count, collection_source(collection),
                                  &error));
        assert_exact_hits(collection, &searches[count - 1]);
    }
}
END_TEST

/* One strong row anywhere in the table forbids skipping its groups. */
START_TEST(a_group_that_is_weak_in_the_query_alone_is_read) {
    g_autoptr(Collection) collection = collection_new(SHAPE_WEAK_TAIL, 5000, 512, 1);
    const float *query = collection_query(collection, 0);
    assert_exact_search(collection, query, 10, everyone);
    float *strong = collection_vector(collection, 0);
    for (size_t i = 0; i < 512; i++)
        strong[i] = i < 128 ? 0 : query[i];
    cf_index_remove(collection->index, &(int64_t){0}, 1);
    collection_add(collection, 0, 1);
    assert_exact_search(collection, query, 2000, everyone);
    assert_exact_search(collection, strong, 1, everyone);
}
END_TEST

static void assert_range_found(const Collection *collection, const CfRangeSearch *search) {
    size_t reached = 0, listed = 0;
    for (int64_t row = 0; row < search->own.id; row++) {
        CfEntry entry = collection->entries[row];
        if (entry.subject == search->own.subject ||
            true_cosine(search->values, collection_vector(collection, row), collection->dimension) <
                search->min_scores[entry.kind])
            continue;
        reached++;
        for (size_t i = 0; i < search->hit_count; i++)
            listed += search->hits[i].subject == entry.subject;
    }
    ck_assert(listed == reached || search->hit_count == CF_RANGE_HITS);
    for (const CfHit *hit = search->hits; hit < search->hits + search->hit_count; hit++) {
        double score = true_cosine(search->values, collection_vector(collection, hit->id),
                                   collection->dimension);
        ck_assert(hit->id < search->own.id && hit->subject != search->own.subject);
        ck_assert(hit->score <= score && score < hit->score + 0.02);
        ck_assert(score > search->min_scores[collection->entries[hit->id].kind] - 0.02);
    }
}

/* The table takes two slices. */
START_TEST(range_searches_find_the_earlier_templates_that_reach_their_minimum) {
    enum { ROWS = 20000, SEARCHES = 9 };
    g_autoptr(Collection) collection = collection_new(_i, ROWS, 130, 2);
    float min_scores[CF_INDEX_KINDS] = {0.31f, 0.34f, INFINITY};
    for (size_t kind = 3; kind < CF_INDEX_KINDS; kind++)
        min_scores[kind] = INFINITY;
    CfRangeSearch searches[SEARCHES];
    for (size_t i = 0; i < SEARCHES; i++) {
        size_t row = i * (ROWS - 1) / (SEARCHES - 1);
        searches[i] = (CfRangeSearch){collection_vector(collection, row), collection->entries[row],
                                      min_scores};
    }
    ck_assert(cf_index_range_search(collection->index, searches, SEARCHES - 1, NULL));
    ck_assert(cf_index_range_search(collection->index, searches + SEARCHES - 1, 1, NULL));
    size_t hits = 0;
    for (size_t i = 0; i < SEARCHES; i++) {
        assert_range_found(collection, &searches[i]);
        hits += searches[i].hit_count;
    }
    ck_assert_uint_gt(hits, 0);
}
END_TEST

static int ascending(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static size_t sorted_cohort(CfIndex *index, const float *query, float *scores) {
    CfIndexScore cohort[CF_INDEX_COHORT];
    size_t count = cf_index_score_cohort(index, query, cohort);
    for (size_t i = 0; i < count; i++)
        scores[i] = cohort[i].score;
    qsort(scores, count, sizeof *scores, ascending);
    return count;
}

/* Adds the vectors from `first` up to `end`, or down to it, each as its own subject. */
static void add_range(CfIndex *index, const Collection *collection, int first, int end) {
    g_autofree void *code = g_malloc(cf_code_size(256));
    for (int id = first; id != end; id += first < end ? 1 : -1) {
        ck_assert(cf_code_encode(collection_vector(collection, id), 256, code));
        ck_assert(cf_index_add(index, &(CfEntry){id, id, 0}, code, 1, NULL));
    }
}

START_TEST(a_small_index_is_its_own_cohort_and_scored_closely) {
    enum { COUNT = 400 };
    g_autoptr(Collection) collection = collection_new(SHAPE_RANDOM, COUNT + 1, 256, 1);
    g_autoptr(CfIndex) index = cf_index_new(256);
    add_range(index, collection, 0, COUNT);
    const float *query = collection_query(collection, 0);
    CfIndexScore scores[CF_INDEX_COHORT];
    ck_assert_uint_eq(cf_index_score_cohort(index, query, scores), COUNT);
    double bias = 0, squared = 0;
    for (int i = 0; i < COUNT; i++) {
        double off = scores[i].score - true_cosine(query, collection_vector(collection, i), 256);
        bias += off / COUNT;
        squared += off * off / COUNT;
    }
    ck_assert_double_lt(fabs(bias), 0.001);
    ck_assert_double_lt(sqrt(squared), 0.12 / sqrt(256));
    float lower_id = scores[3].score;
    cf_index_merge(index, 3, 7);
    ck_assert_uint_eq(cf_index_score_cohort(index, query, scores), COUNT - 1);
    ck_assert(scores[3].subject == 7 && scores[3].score == lower_id);
}
END_TEST

START_TEST(a_cohort_depends_on_the_templates_and_not_on_their_history) {
    enum { KEPT = 3000 };
    int removed = _i ? 5000 : 20;
    g_autoptr(Collection) collection = collection_new(SHAPE_RANDOM, KEPT + removed, 256, 1);
    g_autoptr(CfIndex) fresh = cf_index_new(256);
    g_autoptr(CfIndex) worn = cf_index_new(256);
    add_range(fresh, collection, 0, KEPT);
    add_range(worn, collection, KEPT + removed - 1, -1);
    for (int64_t id = KEPT; id < KEPT + removed; id++)
        cf_index_remove(worn, &id, 1);
    float expected[CF_INDEX_COHORT], actual[CF_INDEX_COHORT];
    size_t count = sorted_cohort(fresh, collection_query(collection, 0), expected);
    ck_assert(count > 300 && count < 450);
    ck_assert_uint_eq(sorted_cohort(worn, collection_query(collection, 0), actual), count);
    ck_assert_mem_eq(actual, expected, count * sizeof(float));
}
END_TEST

START_TEST(a_cohort_is_drawn_by_person) {
    enum { PEOPLE = 50, COUNT = 3000 };
    g_autoptr(Collection) collection = collection_new(SHAPE_RANDOM, COUNT, 256, 1);
    g_autoptr(CfIndex) index = cf_index_new(256);
    add_range(index, collection, 0, COUNT);
    for (int64_t subject = PEOPLE; subject < COUNT; subject++)
        cf_index_merge(index, subject, 0);
    cf_index_remove(index, (int64_t[]){0, 1}, 2);
    CfIndexScore scores[CF_INDEX_COHORT];
    ck_assert_uint_eq(cf_index_score_cohort(index, collection_query(collection, 0), scores),
                      PEOPLE - 1);
    ck_assert_uint_eq(cf_index_subjects(index), PEOPLE - 1);
    ck_assert_uint_eq(cf_index_holding(index, 0, 0), COUNT - PEOPLE);
    ck_assert_uint_eq(cf_index_holding(index, 1, 0), 0);
}
END_TEST

static size_t count_memory_maps(void) {
    g_autofree char *text = NULL;
    ck_assert(g_file_get_contents("/proc/self/maps", &text, NULL, NULL));
    size_t lines = 0;
    for (const char *at = text; *at; at++)
        lines += *at == '\n';
    return lines;
}

START_TEST(small_indexes_take_no_memory_maps) {
    Collection *collections[200];
    size_t before = count_memory_maps();
    for (size_t i = 0; i < G_N_ELEMENTS(collections); i++)
        collections[i] = collection_new(SHAPE_RANDOM, 1, 20, 1);
    ck_assert_uint_lt(count_memory_maps(), before + G_N_ELEMENTS(collections));
    for (size_t i = 0; i < G_N_ELEMENTS(collections); i++)
        collection_free(collections[i]);
}
END_TEST

/* 2,048 rows of 2,048 values fill a huge page. */
START_TEST(an_index_that_outgrows_the_heap_keeps_its_rows) {
    enum { ROWS = 2100, STEP = 300 };
    g_autoptr(Collection) collection = collection_new(SHAPE_RANDOM, ROWS, 2048, 1);
    cf_index_free(collection->index);
    collection->index = cf_index_new(collection->dimension);
    for (size_t first = 0; first < ROWS; first += STEP)
        collection_add(collection, first, STEP);
    assert_exact_search(collection, collection_query(collection, 0), 20, everyone);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, small_indexes_give_what_they_have, 0, 18);
    tcase_add_test(tests, a_subject_counts_once);
    tcase_add_test(tests, filters_keep_searches_exact_and_are_counted);
    tcase_add_test(tests, removed_templates_are_gone);
    tcase_add_test(tests, templates_move_between_subjects);
    tcase_add_loop_test(tests, templates_deleted_before_the_fetch_are_replaced, SHAPE_RANDOM,
                        SHAPE_COPIES + 1);
    tcase_add_test(tests, failures_name_their_cause);
    tcase_add_test(tests, running_out_of_memory_loses_nothing);
    tcase_add_loop_test(tests, few_vectors_are_fetched, 0, 3);
    tcase_add_test(tests, a_batch_equals_its_searches);
    tcase_add_loop_test(tests, crowded_scans_stay_exact, 0, SHAPE_TWO_BLOCKS);
    tcase_add_test(tests, a_group_that_is_weak_in_the_query_alone_is_read);
    tcase_add_loop_test(tests, range_searches_find_the_earlier_templates_that_reach_their_minimum,
                        SHAPE_RANDOM, SHAPE_CLUSTERS + 1);
    tcase_add_test(tests, a_small_index_is_its_own_cohort_and_scored_closely);
    tcase_add_test(tests, a_cohort_is_drawn_by_person);
    tcase_add_loop_test(tests, a_cohort_depends_on_the_templates_and_not_on_their_history, 0, 2);
    tcase_add_test(tests, small_indexes_take_no_memory_maps);
    tcase_add_test(tests, an_index_that_outgrows_the_heap_keeps_its_rows);
}
