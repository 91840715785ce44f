#include "core/runtime/base/parallel.h"
#include "core/runtime/base/thread_pool.h"
#include "tests/support/test.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { SIDE = 7, ROUNDS = 500, CALLERS = 3 };

static void count_visit(size_t index, void *visits) {
    ((int *)visits)[index]++;
}

static void visit_row(size_t row, void *visits) {
    cf_parallel_for(SIDE, count_visit, (int *)visits + row * SIDE);
}

/* The pauses let helpers fall asleep, so that some offers are taken back. */
static void *visit_square_often(void *visits) {
    for (int round = 0; round < ROUNDS; round++) {
        cf_parallel_for(SIDE, visit_row, visits);
        cf_parallel_for(0, count_visit, visits);
        if (round % 50 == 0)
            g_usleep(500);
    }
    return NULL;
}

START_TEST(nested_loops_of_several_callers_visit_each_index_once) {
    int visits[CALLERS][SIDE * SIDE] = {0};
    pthread_t callers[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        ck_assert_int_eq(pthread_create(&callers[i], NULL, visit_square_often, visits[i]), 0);
    for (int i = 0; i < CALLERS; i++) {
        pthread_join(callers[i], NULL);
        for (int cell = 0; cell < SIDE * SIDE; cell++)
            ck_assert_int_eq(visits[i][cell], ROUNDS);
    }
    while (cf_spare_cores() < cf_core_count() - 1) /* every helper is dismissed */
        g_usleep(1000);
}
END_TEST

static void meet_the_others(void *missing) {
    --*(atomic_int *)missing;
    while (*(atomic_int *)missing > 0)
        sched_yield();
}

START_TEST(helpers_work_at_the_same_time_as_their_caller) {
    for (int threads = 1; threads <= 4; threads++) {
        atomic_int missing = threads;
        cf_run_on_threads(threads, meet_the_others, &missing);
        ck_assert_int_eq(missing, 0);
    }
}
END_TEST

static void note_thread(size_t index, void *threads) {
    g_usleep(200);
    ((pthread_t *)threads)[index] = pthread_self();
}

START_TEST(a_loop_leaves_claimed_cores_alone) {
    pthread_t threads[20];
    cf_cores_claim(cf_core_count());
    cf_parallel_for(G_N_ELEMENTS(threads), note_thread, threads);
    cf_cores_release(cf_core_count());
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        ck_assert(pthread_equal(threads[i], pthread_self()));
}
END_TEST

/* The lowest failure is the slowest, so that a later one is met first. */
static bool fail_from(size_t index, void *first, GError **error) {
    g_usleep(index == *(size_t *)first ? 2000 : 10);
    return index < *(size_t *)first || cf_fail(error, CF_ERROR_INVALID, "index %zu.", index);
}

START_TEST(the_lowest_failure_is_reported) {
    g_autoptr(GError) error = NULL;
    ck_assert_uint_eq(cf_parallel_until_failure(9, fail_from, &(size_t){9}, &error), 9);
    ck_assert_ptr_null(error);
    ck_assert_uint_eq(cf_parallel_until_failure(99, fail_from, &(size_t){30}, &error), 30);
    ck_assert_str_eq(error->message, "index 30.");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_lowest_failure_is_reported);
    tcase_add_test(tests, nested_loops_of_several_callers_visit_each_index_once);
    tcase_add_test(tests, helpers_work_at_the_same_time_as_their_caller);
    tcase_add_test(tests, a_loop_leaves_claimed_cores_alone);
}
