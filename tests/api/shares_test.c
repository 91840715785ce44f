/* No key can take all the workers or all the memory. */
#include "server/api/budget.h"
#include "server/http/workers.h"
#include "tests/api/site.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

enum { GREEDY = 1, MODEST = 2 };

static sem_t gate;
static atomic_int started, finished;

static void wait_at_gate(G_GNUC_UNUSED void *unused) {
    started++;
    sem_wait(&gate);
}

static void pass(G_GNUC_UNUSED void *unused) {
}

static void count_finished(G_GNUC_UNUSED void *unused) {
    finished++;
}

START_TEST(a_key_that_fills_the_workers_and_the_queue_keeps_no_other_waiting) {
    enum { THREADS = 2, QUEUE = 4 };
    sem_init(&gate, 0, 0);
    Workers *workers = workers_start(THREADS, QUEUE);
    Job greedy[THREADS + QUEUE], modest = {pass, count_finished, .owner = MODEST};
    for (size_t i = 0; i < G_N_ELEMENTS(greedy); i++) {
        greedy[i] = (Job){wait_at_gate, count_finished, .owner = GREEDY};
        ck_assert(workers_reserve(workers, GREEDY, false));
        workers_push(workers, &greedy[i]);
    }
    ck_assert(!workers_reserve(workers, GREEDY, false) && workers_reserve(workers, MODEST, false));
    workers_push(workers, &modest);
    assert_soon(finished == 1 && started == THREADS);
    for (size_t i = 0; i < G_N_ELEMENTS(greedy); i++)
        sem_post(&gate);
    workers_free(workers);
    ck_assert_int_eq(finished, G_N_ELEMENTS(greedy) + 1);
}
END_TEST

static Budget budget;

static void *take_and_wait(void *claim) {
    budget_take(&budget, claim, NULL);
    started = (int)((Claim *)claim)->key;
    sem_wait(&gate);
    budget_give_back(claim);
    return NULL;
}

static size_t waiting_claims(void) {
    pthread_mutex_lock(&budget.lock);
    size_t count = budget.waiting.length;
    pthread_mutex_unlock(&budget.lock);
    return count;
}

START_TEST(keys_take_turns_at_the_memory_for_pictures) {
    sem_init(&gate, 0, 0);
    budget_init(&budget, 100);
    Claim first = {GREEDY, 60}, small = {MODEST, 10}, later[] = {{GREEDY, 40}, {MODEST, 70}};
    ck_assert(budget_take(&budget, &first, NULL));
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++) {
        ck_assert(budget_take(&budget, &small, NULL));
        budget_give_back(&small);
        pthread_create(&threads[i], NULL, take_and_wait, &later[i]);
        assert_soon(waiting_claims() == i + 1);
    }
    budget_give_back(&first);
    assert_soon(started);
    ck_assert_int_eq(started, MODEST);
    sem_post(&gate);
    sem_post(&gate);
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    budget_destroy(&budget);
}
END_TEST

static bool fail_at_third(const void *asked, GError **error) {
    return ++*(int *)asked < 3 || cf_fail(error, CF_ERROR_UNAVAILABLE, "too late");
}

START_TEST(only_quick_pictures_pass_a_slow_one_and_no_wait_outlasts_its_deadline) {
    g_autoptr(GError) error = NULL;
    budget_init(&budget, 80);
    Claim slow = {GREEDY, 80}, frame = {MODEST, 10, .is_quick = true};
    Claim page = {MODEST, 1, false, {fail_at_third, &(int){0}}},
          more = {MODEST, 1, true, {fail_at_third, &(int){0}}};
    assert_ok(budget_take(&budget, &slow, &error));
    assert_refused(budget_take(&budget, &page, &error), CF_ERROR_UNAVAILABLE, "too late");
    assert_ok(budget_take(&budget, &frame, &error));
    assert_refused(budget_take(&budget, &more, &error), CF_ERROR_UNAVAILABLE, "too late");
    budget_give_back(&frame);
    budget_give_back(&slow);
    ck_assert(!budget.used && !budget.reserve_used && !waiting_claims());
    budget_destroy(&budget);
}
END_TEST

START_TEST(a_picture_that_needs_more_than_all_the_memory_is_refused) {
    g_autoptr(Daemon) daemon = site_start_with("--set=picture_memory=8M");
    g_auto(CfImage) blank = cf_image_new(3000, 3000, 1);
    memset(blank.pixels, 128, (size_t)3000 * 3000);
    g_autoptr(GBytes) jpeg = cf_image_encode_jpeg(&blank, 50, NULL);
    assert_error(ask(daemon->client, 413, body_of(jpeg), "POST /identify?modality=photo"),
                 "too_large", "picture_memory");
    enrol_person(daemon->client, 1);
}
END_TEST

START_TEST(unfinished_uploads_lock_nobody_out_and_end_with_their_key) {
    enum { LIMIT = 4 << 20, PART = 256 << 10 };
    g_autoptr(Daemon) daemon = site_start_with("--set=max_body=1M", "--set=memory_in_flight=4M");
    Client *client = daemon->client;
    const char *head = text_of("POST /identify HTTP/1.1\r\nAuthorization: Bearer %s\r\n"
                               "Host: localhost\r\nContent-Length: 1000000\r\n\r\n",
                               make_key(client, "name=door&scope=decide"));
    g_autofree char *part = g_strnfill(PART, 'x'), *whole = g_strnfill(1000000, 'x');
    for (int i = 0; i < LIMIT / PART; i++) {
        int wire = wire_open(daemon);
        wire_send(wire, head);
        wire_send(wire, part);
    }
    assert_soon(metric(client, "crossface_body_bytes") >= LIMIT / 4.0);
    ask(client, 422, span_of(whole), "POST /identify?modality=photo");
    ask(client, 204, NO_BODY, "DELETE /keys/door");
    assert_soon(metric(client, "crossface_body_bytes") == 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_key_that_fills_the_workers_and_the_queue_keeps_no_other_waiting);
    tcase_add_test(tests, keys_take_turns_at_the_memory_for_pictures);
    tcase_add_test(tests, only_quick_pictures_pass_a_slow_one_and_no_wait_outlasts_its_deadline);
    tcase_add_test(tests, a_picture_that_needs_more_than_all_the_memory_is_refused);
    tcase_add_test(tests, unfinished_uploads_lock_nobody_out_and_end_with_their_key);
}
