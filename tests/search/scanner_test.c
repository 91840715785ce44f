#include "tests/search/collection.h"
#include "tests/search/scanner_checks.h"
#include "tests/support/test.h"

#include <math.h>

static const char *const scanners[] = {"avx512", "avx2", "neon", "portable"};

START_TEST(bounds_hold_in_every_scanner) {
    for (size_t i = 0; i < G_N_ELEMENTS(scanners); i++) {
        const CfScanner *scanner = cf_scanner_find(scanners[i]);
        const char *fault = scanner ? check_scanner(scanner, _i) : NULL;
        ck_assert_msg(!fault, "%s", fault);
    }
}
END_TEST

static void assert_exact_in_every_scanner(Collection *collection, const float *query,
                                          size_t top_k) {
    for (size_t i = 0; i < G_N_ELEMENTS(scanners); i++)
        if (cf_search_set_scanner(scanners[i], NULL))
            assert_exact_search(collection, query, top_k, (CfFilter){0});
}

START_TEST(every_scanner_equals_brute_force) {
    static const size_t dimensions[] = {1, 2, 63, 128, 131, 515};
    for (size_t i = 0; i < G_N_ELEMENTS(dimensions); i++) {
        g_autoptr(Collection) collection = collection_new(_i, 1501, dimensions[i], 1 + i % 3);
        assert_exact_in_every_scanner(collection, collection_vector(collection, 700), 1);
        assert_exact_in_every_scanner(collection, collection_query(collection, 0), 10);
        assert_exact_in_every_scanner(collection, collection_query(collection, 1), 1000);
    }
}
END_TEST

/* The worst query for a template points along its residual, where Cauchy-Schwarz is an equality. */
static void aim_at_residual(const float *values, const CfCode *code, bool fine, float *query) {
    float rotated[CF_GROUP], residual[CF_GROUP], axis[CF_GROUP];
    cf_rotate_group(values, CF_GROUP, 0, cf_inverse_length(values, CF_GROUP), rotated);
    for (size_t i = 0; i < CF_GROUP; i++) {
        size_t byte = i % CF_GROUP_BYTES, shift = i / CF_GROUP_BYTES * 4;
        float low = fine ? code->groups[0].fine[byte] >> shift & 15 : 7.5f;
        float number = (code->groups[0].coarse[byte] >> shift & 15) * 16 + low;
        residual[i] = rotated[i] - (number - 127.5f) / 16 * cf_scale_step(code->groups[0].scale);
    }
    for (size_t i = 0; i < CF_GROUP; i++) {
        memset(axis, 0, sizeof axis);
        axis[i] = 1;
        cf_rotate_group(axis, CF_GROUP, 0, 1, rotated);
        query[i] = cf_exact_dot(rotated, residual, CF_GROUP);
    }
}

static void assert_bounds_just_hold(const CfTable *table, const float *values, const float *worst,
                                    bool fine) {
    const CfScanner *scanner = cf_scanner_find(NULL);
    CfQuery query;
    ck_assert(cf_query_init(&query, worst, CF_GROUP, cf_inverse_length(worst, CF_GROUP)));
    CfPass pass = {.query = &query, .cutoff = -INFINITY};
    scanner->coarse_pass(&(CfChunk){.table = table, .blocks = 1}, &pass, 1);
    float upper = fine ? scanner->tight_bounds(table, &query, 0).upper : pass.uppers[0];
    double spare = upper - true_cosine(worst, values, CF_GROUP);
    ck_assert_msg(spare >= 0 && spare < (fine ? 2e-4 : 0.015), "%g to spare", spare);
    cf_query_clear(&query);
}

START_TEST(bounds_hold_for_the_worst_query) {
    enum { TRIALS = 200 };
    g_autofree float *vectors = make_vectors(SHAPE_RANDOM, TRIALS, CF_GROUP);
    g_autofree CfCode *code = g_malloc(cf_code_size(CF_GROUP));
    for (size_t i = 0; i < TRIALS; i++) {
        float worst[CF_GROUP], *values = vectors + i * CF_GROUP;
        CfTable table = {.groups = 1};
        ck_assert(cf_code_encode(values, CF_GROUP, code) && cf_table_reserve(&table, 1));
        cf_table_append(&table, &(CfEntry){0}, code);
        aim_at_residual(values, code, _i, worst);
        assert_bounds_just_hold(&table, values, worst, _i);
        cf_table_clear(&table);
    }
}
END_TEST

/* A lone value is rotated to equal magnitudes, so every byte and digit is at an end of its range,
 * and a template that is the query or its opposite gives the largest sums of either sign. */
START_TEST(bounds_hold_for_the_largest_sums) {
    enum { QUERIES = 16 };
    g_autoptr(Collection) collection = collection_new(SHAPE_RANDOM, 2 * CF_GROUP, CF_GROUP, 1);
    g_autoptr(GError) error = NULL;
    memset(collection->vectors, 0, collection->count * CF_GROUP * sizeof(float));
    for (size_t row = 0; row < collection->count; row++)
        collection_vector(collection, row)[row / 2] = row % 2 ? -1 : 1;
    cf_index_free(collection->index);
    collection->index = cf_index_new(CF_GROUP);
    collection_add(collection, 0, collection->count);
    CfHit hits[QUERIES][2];
    CfSearch searches[QUERIES];
    for (size_t i = 0; i < QUERIES; i++)
        searches[i] = (CfSearch){collection_vector(collection, 15 * i), 1 + i % 2, .hits = hits[i]};
    assert_ok(cf_index_search(collection->index, searches, QUERIES, collection_source(collection),
                              &error));
    for (size_t i = 0; i < QUERIES; i++)
        assert_exact_hits(collection, &searches[i]);
}
END_TEST

START_TEST(removal_wipes_the_codes) {
    enum { DIMENSION = 200 };
    g_autofree float *values = make_vectors(SHAPE_RANDOM, 1, DIMENSION);
    g_autofree CfCode *code = g_malloc(cf_code_size(DIMENSION));
    CfTable table = {.groups = cf_group_count(DIMENSION)};
    ck_assert(cf_code_encode(values, DIMENSION, code) && cf_table_reserve(&table, CF_BLOCK));
    for (int64_t id = 1; id <= CF_BLOCK; id++)
        cf_table_append(&table, &(CfEntry){id, id, 1}, code);
    while (table.count)
        cf_table_remove(&table, table.count / 2);
    static const CfTile zeros[2];
    ck_assert_mem_eq(table.tiles, zeros, sizeof zeros);
    ck_assert_mem_eq(table.fine, zeros, sizeof zeros);
    ck_assert_mem_eq(table.scales, zeros, 2 * sizeof(CfTileScales));
    ck_assert_mem_eq(table.rows, zeros, CF_BLOCK * sizeof(CfRow));
    cf_table_clear(&table);
}
END_TEST

START_TEST(cosine_is_right_at_any_length) {
    g_autofree float *vectors = make_vectors(SHAPE_ANY_LENGTH, 74, 37);
    for (const float *a = vectors; a < vectors + 73 * 37; a += 37)
        ck_assert_double_eq_tol(cf_cosine(a, a + 37, 37), true_cosine(a, a + 37, 37), 1e-7);
    ck_assert_float_eq(cf_cosine(vectors, (float[37]){0}, 37), 0);
}
END_TEST

START_TEST(vectors_without_a_direction_have_no_code) {
    g_autofree void *code = g_malloc(cf_code_size(2));
    ck_assert(!cf_code_encode((float[]){0, 0}, 2, code));
    ck_assert(!cf_code_encode((float[]){1, NAN}, 2, code));
    ck_assert(!cf_code_encode((float[]){-INFINITY, 1}, 2, code));
    ck_assert(cf_code_encode((float[]){0, 1e-45f}, 2, code));
}
END_TEST

START_TEST(scanner_can_be_forced) {
    g_autoptr(GError) error = NULL;
    assert_ok(cf_search_set_scanner("portable", &error));
    assert_refused(cf_search_set_scanner("mmx", &error), CF_ERROR_INVALID, "\"mmx\"");
    ck_assert_str_eq(cf_search_scanner()->name, "portable");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, bounds_hold_in_every_scanner, 0, SHAPE_COUNT);
    tcase_add_loop_test(tests, every_scanner_equals_brute_force, 0, SHAPE_COUNT);
    tcase_add_loop_test(tests, bounds_hold_for_the_worst_query, 0, 2);
    tcase_add_test(tests, bounds_hold_for_the_largest_sums);
    tcase_add_test(tests, removal_wipes_the_codes);
    tcase_add_test(tests, cosine_is_right_at_any_length);
    tcase_add_test(tests, vectors_without_a_direction_have_no_code);
    tcase_add_test(tests, scanner_can_be_forced);
}
