/* The background job's threads. tests/api/duplicates_test.py checks what it finds. */
#include "server/gallery/duplicates.h"
#include "tests/gallery/fixture.h"

#include <pthread.h>

/* Too many for a request to wait for. */
enum { LARGE = 8500 };

/* Names subject N "N", with the vector of seed N. */
static void import_people(Service *service, size_t count) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Engine) engine = service_engine(service);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree Vector *vectors = g_new(Vector, count);
    g_autofree Record *records = g_new(Record, count);
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_add(names, g_strdup_printf("%zu", i));
        vectors[i] = vector_of(i);
        records[i] = (Record){.subject = names->pdata[i], .embedding = vectors[i].values};
    }
    assert_ok(record_import(service, &(Destination){engine, MAIN}, records, count, &(Imported){0},
                            NULL, &error));
}

/* How many pairs there are, or -1 while the job runs. */
static int count_pairs(Service *service) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Engine) engine = service_engine(service);
    g_auto(DuplicatePage) page = {0};
    DuplicateQuery query = {.engine = engine, .gallery = MAIN, .limit = 100};
    assert_ok(duplicates_list(service, &query, &page, &error));
    return page.complete ? (int)page.duplicates->len : -1;
}

START_TEST(a_large_job_goes_on_from_a_merge_and_stops_with_the_service) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) service = open_first(test_database(TEST_SQLITE));
    import_people(service, LARGE);
    enrol(service, MAIN, "first again", 0);
    count_pairs(service);
    enrol(service, MAIN, "last again", LARGE - 1);
    assert_soon(count_pairs(service) == 2);
    assert_ok(subject_merge(service, MAIN, "0", "first again", NULL, &error));
    ck_assert_int_eq(count_pairs(service), 1);

    g_autoptr(Engine) engine = service_engine(service);
    g_auto(DuplicatePage) page = {0};
    DuplicateQuery again = {engine, MAIN, .false_match_rate = 0.01, .limit = 1};
    assert_ok(duplicates_list(service, &again, &page, &error));
}
END_TEST

static void *add_and_merge_aliases(void *service) {
    static atomic_uint next;
    g_autoptr(GError) error = NULL;
    for (int round = 0; round < 5; round++) {
        unsigned seed = next++;
        g_autofree char *name = g_strdup_printf("%u", seed);
        g_autofree char *alias = g_strdup_printf("alias %u", seed);
        enrol(service, MAIN, alias, seed);
        assert_soon(count_pairs(service) > 0);
        if (round)
            assert_ok(subject_merge(service, MAIN, alias, name, NULL, &error));
    }
    return NULL;
}

START_TEST(reviewers_at_once_leave_the_pairs_that_they_did_not_merge) {
    g_autoptr(Service) service = open_first(test_database(_i));
    import_people(service, 300);
    pthread_t threads[3];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_create(&threads[i], NULL, add_and_merge_aliases, service);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_join(threads[i], NULL);
    assert_soon(count_pairs(service) == G_N_ELEMENTS(threads));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_large_job_goes_on_from_a_merge_and_stops_with_the_service);
    tcase_add_loop_test(tests, reviewers_at_once_leave_the_pairs_that_they_did_not_merge, 0,
                        test_databases());
}
