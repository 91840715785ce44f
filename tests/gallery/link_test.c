/* A PostgreSQL that falls silent, drops a connection, is slow, or keeps writers waiting. */
#include "server/store/postgres.h"
#include "tests/gallery/fixture.h"
#include "tests/support/relay.h"

#include <pthread.h>

START_TEST(a_silent_server_is_given_up_and_found_again) {
    g_autoptr(GError) error = NULL;
    postgres_set_timeout(1);
    g_autoptr(Db) db = db_new(test_relay_start(test_postgres_database()), DB_WRITER);
    g_autofree char *large = g_strnfill(32 << 20, 'x'); /* more than the sockets take */
    db_begin(db, DB_READ);
    test_relay.frozen = true;
    db_query(db, "SELECT length(?1)", as_text(_i ? large : ""));
    db_next(db);
    assert_refused(db_end(db, &error), CF_ERROR_UNAVAILABLE, "silent");
    test_relay.frozen = false;
    postgres_set_timeout(60);
    db_begin(db, DB_READ);
    db_query(db, "SELECT 7");
    ck_assert_int_eq(db_next_integer(db), 7);
}
END_TEST

static const Record MARKED = {.subject = "a", .template_metadata = "{\"marked\":1}"};

/* The commit travels with the template, and is answered together with the notification. */
static void cut_at_commit(bool after_it) {
    if (after_it)
        test_relay.cut_reply = "NOTIFY";
    else
        test_relay.cut_request = "marked";
}

START_TEST(a_commit_with_no_answer_is_settled) {
    const char *url = test_postgres_database();
    g_autoptr(Service) service = open_first(test_relay_start(url));
    g_autoptr(GError) error = NULL;
    cut_at_commit(_i);
    ck_assert_int_eq(try_enrol(service, MAIN, MARKED, 1, &error), _i);
    ck_assert(!test_relay.cut_reply && !test_relay.cut_request);
    ck_assert(_i || !strstr(error->message, "may or may not"));
    ck_assert_str_eq(best_for(service, MAIN, 1), _i ? "a" : "");
}
END_TEST

START_TEST(one_that_cannot_be_settled_says_how_to_retry) {
    const char *url = test_postgres_database();
    g_autoptr(Service) service = open_first(test_relay_start(url));
    g_autoptr(GError) error = NULL;
    test_relay.down_after_cut = true;
    cut_at_commit(_i);
    ck_assert(!try_enrol(service, MAIN, MARKED, 1, &error));
    ck_assert_msg(strstr(error->message, "may or may not") && strstr(error->message, "id="), "%s",
                  error->message);
    test_relay.down_after_cut = false;
    Record again = MARKED;
    again.id = strrchr(error->message, '=') + 1;
    ck_assert(try_enrol(service, MAIN, again, 1, NULL));
    ck_assert_int_eq(query_integer(url, "SELECT count(*) FROM templates"), 1);
}
END_TEST

static void *try_enrol_one(void *service) {
    return try_enrol(service, MAIN, (Record){.subject = "a"}, 1, NULL) ? service : NULL;
}

static void *restore_backup(void *url) {
    return service_restore(url, test_scratch_path("backup.db"), &(Restored){0}, NULL) ? url : NULL;
}

enum { A_WRITE_FOR_A_WRITE, A_WRITE_FOR_A_RESTORE, A_RESTORE_FOR_A_WRITE, KINDS_OF_WAIT };

START_TEST(only_a_restore_waits_or_is_waited_for_without_limit) {
    g_autoptr(GError) error = NULL;
    const char *url = test_postgres_database();
    service_close(open_first(url));
    postgres_set_timeout(0.6);
    g_autoptr(Service) service = open_stored(url);
    assert_ok(service_backup(service, test_scratch_path("backup.db"), &error));
    g_autoptr(Db) holder = db_new(url, DB_WRITER);
    db_begin(holder, DB_WRITE);
    db_expect_slow(holder);
    if (_i == A_WRITE_FOR_A_RESTORE)
        postgres_begin_long_write(holder);
    db_query(holder, "SELECT 1");
    pthread_t thread;
    if (_i == A_RESTORE_FOR_A_WRITE)
        pthread_create(&thread, NULL, restore_backup, (void *)url);
    else
        pthread_create(&thread, NULL, try_enrol_one, service);
    if (_i != A_WRITE_FOR_A_WRITE) {
        db_query(holder, "SELECT pg_sleep(1.6)");
        assert_ok(db_end(holder, &error));
    }
    void *succeeded = NULL;
    pthread_join(thread, &succeeded);
    ck_assert_int_eq(succeeded != NULL, _i != A_WRITE_FOR_A_WRITE);
    g_clear_pointer(&holder, db_free);
}
END_TEST

static size_t dimension_of(Service *service) {
    g_autoptr(Engine) engine = service_engine(service);
    return engine->model->dimension;
}

START_TEST(a_daemon_serves_the_old_model_while_it_loads_the_new) {
    g_autoptr(GError) error = NULL;
    const char *url = test_postgres_database();
    service_close(open_first(url));
    g_autoptr(Service) quick =
        service_open(&(ServiceOptions){.database = url, .max_staleness = 1}, &error);
    for (unsigned person = 0; person < 3; person++)
        enrol_drawn(quick, MAIN, person);
    key_unref(key_add(quick, &(Key){.name = "k", .scope = "decide"}, "secret", NULL, &error));
    g_autoptr(Service) slow = open_stored(test_relay_start(url));
    test_relay.stall_request = "lock_shared(1131562597)";
    start_switch(quick, SECOND_SIDE);
    assert_soon(test_relay.stalling);
    ck_assert_int_eq(finish_switch(quick), SWITCH_NONE);

    assert_ok(key_revoke(quick, "k", NULL, &error));
    assert_ok(subject_erase(quick, MAIN, "person-0", NULL, NULL, &error));
    enrol_drawn(quick, MAIN, 3);
    assert_soon(!has_key(slow, "secret") && service_status(slow).templates == 2);
    g_usleep(G_USEC_PER_SEC * 3 / 2); /* by when the old vectors would have been cleared away */
    g_autoptr(Engine) old = service_engine(slow);
    ck_assert_uint_eq(old->model->dimension, DIMENSION);
    ck_assert(g_str_has_prefix(best_for(slow, MAIN, 1), "person-"));
    g_auto(CfTemplates) vectors = {0};
    assert_ok(search_subject(slow, old, MAIN, "person-1", &(int64_t){0}, &vectors, &error));

    test_relay.stall_request = NULL;
    assert_soon(dimension_of(slow) != DIMENSION);
    ck_assert(!has_key(slow, "secret"));
    assert_in_step(slow, MAIN);
    assert_soon(query_integer(url, "SELECT count(*) FROM vectors") == 3);
}
END_TEST

void add_tests(TCase *tests) {
    test_postgres_serve();
    tcase_add_loop_test(tests, a_silent_server_is_given_up_and_found_again, 0, 2);
    tcase_add_loop_test(tests, a_commit_with_no_answer_is_settled, 0, 2);
    tcase_add_loop_test(tests, one_that_cannot_be_settled_says_how_to_retry, 0, 2);
    tcase_add_loop_test(tests, only_a_restore_waits_or_is_waited_for_without_limit, 0,
                        KINDS_OF_WAIT);
    tcase_add_test(tests, a_daemon_serves_the_old_model_while_it_loads_the_new);
}
