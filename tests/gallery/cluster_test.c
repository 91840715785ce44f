/* Several services on one PostgreSQL database. */
#include "server/store/db.h"
#include "tests/gallery/fixture.h"

#include <libpq-fe.h>
#include <pthread.h>

static bool holds(Service *service, size_t templates) {
    return service_status(service).templates == templates && service_check_health(service, NULL);
}

static void *open_on_thread(void *url) {
    return open_first(url);
}

START_TEST(daemons_that_start_together_migrate_once) {
    g_autoptr(GError) error = NULL;
    const char *url = test_postgres_database();
    plain_model_path(FIRST_SIDE);
    pthread_t threads[4];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_create(&threads[i], NULL, open_on_thread, (void *)url);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        void *service = NULL;
        pthread_join(threads[i], &service);
        service_close(service);
    }
    ck_assert_int_eq(query_integer(url, "SELECT count(*) - max(number) FROM crossface_migrations"),
                     0);
    ck_assert_int_eq(query_integer(url, "SELECT count(*) FROM models"), 1);
    run_sql(url, "INSERT INTO crossface_migrations VALUES (999)");
    assert_refused(try_open(url, NULL, &error), CF_ERROR_INVALID, "newer");
}
END_TEST

static bool has_second_model(Service *service) {
    g_autoptr(Engine) engine = service_engine(service);
    return engine->model->dimension != DIMENSION;
}

START_TEST(writes_keys_and_models_reach_the_others) {
    g_autoptr(GError) error = NULL;
    const char *url = test_postgres_database();
    g_autoptr(Service) one = open_first(url), other = open_stored(url);
    enrol(one, "new", "a", 1);
    assert_soon(holds(other, 1));
    ck_assert_str_eq(best_for(other, "new", 1), "a");
    assert_ok(subject_erase(one, "new", "a", NULL, NULL, &error));
    ck_assert_str_eq(best_for(other, "new", 1), ""); /* even before its index knows */

    key_unref(key_add(one, &(Key){.name = "k", .scope = "admin"}, "secret", NULL, &error));
    assert_soon(has_key(other, "secret"));
    assert_ok(key_revoke(one, "k", NULL, &error));
    assert_soon(!has_key(other, "secret"));

    for (unsigned person = 0; person < 40; person++)
        enrol_drawn(person % 2 ? one : other, MAIN, person);
    start_switch(one, SECOND_SIDE);
    assert_soon(has_second_model(other) && has_second_model(one));
    assert_in_step(one, MAIN);
    assert_in_step(other, MAIN);
}
END_TEST

/* A write of another daemon that has drawn its ids and not committed, and that will not notify. */
static PGconn *begin_silent_write(const char *url) {
    PGconn *connection = PQconnectdb(url);
    PGresult *result =
        PQexec(connection, "BEGIN; SELECT pg_advisory_xact_lock(1131562595);"
                           "UPDATE state SET last_id = last_id + 1, last_change = last_id + 1;"
                           "INSERT INTO changes SELECT last_id, 6, 0, 0, 0 FROM state;"
                           "UPDATE galleries SET keep_crops = 0");
    ck_assert_int_eq(PQresultStatus(result), PGRES_COMMAND_OK);
    PQclear(result);
    return connection;
}

static void *enrol_on_thread(void *service) {
    enrol(service, MAIN, "overtaker", 1);
    return NULL;
}

START_TEST(a_slow_commit_is_not_skipped_and_needs_no_notice) {
    const char *url = test_postgres_database();
    g_autoptr(Service) service = open_first(url);
    PGconn *slow = begin_silent_write(url);
    pthread_t thread;
    if (_i) {
        pthread_create(&thread, NULL, enrol_on_thread, service);
        assert_soon(query_integer(url, "SELECT count(*) FROM pg_locks WHERE NOT granted"));
        ck_assert(!has_subject(service, MAIN, "overtaker"));
    }
    PQclear(PQexec(slow, "COMMIT"));
    PQfinish(slow);
    if (_i)
        pthread_join(thread, NULL);
    assert_soon(!gallery_keeps_crops(service, MAIN));
}
END_TEST

START_TEST(a_frozen_writer_is_thrown_out) {
    g_autoptr(GError) error = NULL;
    const char *url = test_postgres_database();
    g_autoptr(Service) service = open_first(url);
    g_autoptr(Db) frozen = db_new(url, DB_WRITER);
    db_begin(frozen, DB_WRITE);
    db_query(frozen, "DELETE FROM galleries");
    db_next(frozen);
    enrol(service, MAIN, "a", 1);
    assert_refused(db_end(frozen, &error), CF_ERROR_UNAVAILABLE, "PostgreSQL");
    assert_in_step(service, MAIN);
}
END_TEST

static bool is_unavailable(Service *service) {
    g_autoptr(GError) error = NULL;
    return !service_check_health(service, &error) && error->code == CF_ERROR_UNAVAILABLE;
}

START_TEST(a_daemon_that_falls_behind_stops_and_recovers) {
    g_autoptr(GError) error = NULL;
    const char *url = test_postgres_database();
    g_autoptr(Service) writer = open_first(url);
    g_autoptr(Service) late =
        service_open(&(ServiceOptions){.database = url, .max_staleness = 0.3}, &error);
    enrol(writer, MAIN, "a", 1);
    assert_soon(holds(late, 1));
    PGconn *blocker = PQconnectdb(url);
    PQclear(PQexec(blocker, "BEGIN; LOCK TABLE state"));
    assert_soon(is_unavailable(late));
    g_autoptr(Engine) engine = service_engine(late);
    Vector probe = vector_of(1);
    g_auto(CfFound) found = {0};
    Search search = {.engine = engine, .gallery = MAIN, .probe = probe.values, .top_k = 1};
    assert_refused(search_gallery(late, &search, &found, &error), CF_ERROR_UNAVAILABLE, "in step");
    assert_refused(key_find(late, "any", &error), CF_ERROR_UNAVAILABLE, "in step");

    /* Meanwhile the log is pruned past where it stood. */
    PQclear(PQexec(blocker, "DELETE FROM codes; DELETE FROM changes;"
                            "UPDATE state SET last_id = last_id + 1, last_change = last_id + 1;"
                            "INSERT INTO changes SELECT last_id, 1, 0, 0, 0 FROM state; COMMIT"));
    PQfinish(blocker);
    assert_soon(holds(late, 0));
}
END_TEST

START_TEST(a_full_disk_there_leaves_all_in_step) {
    g_autoptr(GError) error = NULL;
    const char *url = test_postgres_database();
    g_autoptr(Service) service = open_first(url);
    enrol(service, MAIN, "a", 1);
    run_sql(url, "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS "
                 "'BEGIN RAISE disk_full; END'");
    run_sql(url, "CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON changes INITIALLY DEFERRED "
                 "FOR EACH ROW EXECUTE FUNCTION fail()");
    assert_refused(try_enrol(service, MAIN, (Record){.subject = "b"}, 2, &error),
                   CF_ERROR_DISK_FULL, "PostgreSQL");
    assert_refused(subject_erase(service, MAIN, "a", NULL, NULL, &error), CF_ERROR_DISK_FULL, "");
    ck_assert_str_eq(best_for(service, MAIN, 2), "a");
    run_sql(url, "DROP FUNCTION fail CASCADE");
    enrol(service, MAIN, "b", 2);
    assert_in_step(service, MAIN);
}
END_TEST

START_TEST(no_message_holds_a_password) {
    const char *url = test_postgres_database(), *place = strchr(url, '@');
    const char *starts[] = {
        "postgresql://crossface:hunter2",
        "postgresql://crossface:hunter2%zz",
        "postgresql://crossface:hunter2/hunter2",
        "postgresql://crossface:hunter2@hunter2",
        "postgres:/crossface:hunter2",
        "POSTGRESQL://crossface:hunter2",
        "user=crossface password=hunter2 ",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *wrong = g_strconcat(starts[i], place, NULL);
        ck_assert(!try_open(wrong, NULL, &error));
        ck_assert_msg(!strstr(error->message, "hunter2"), "%s", error->message);
        ck_assert(i > 0 || strstr(error->message, "authentication failed"));
    }
}
END_TEST

typedef struct {
    Service *service;
    const char *name;
} Revocation;

static void *revoke_on_thread(void *context) {
    const Revocation *job = context;
    return key_revoke_unless_last(job->service, job->name, NULL, NULL) ? context : NULL;
}

START_TEST(two_daemons_cannot_revoke_both_of_the_last_admin_keys) {
    const char *url = test_postgres_database();
    g_autoptr(Service) one = open_first(url), other = open_stored(url);
    Revocation jobs[] = {{one, "a"}, {other, "b"}};
    for (int i = 0; i < 2; i++)
        key_unref(key_add(one, &(Key){.name = (char *)jobs[i].name, .scope = "admin"}, jobs[i].name,
                          NULL, NULL));
    PGconn *gate = begin_silent_write(url);
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, revoke_on_thread, &jobs[i]);
    assert_soon(query_integer(url, "SELECT count(*) FROM pg_locks WHERE NOT granted") == 2);
    PQfinish(gate);
    void *revoked[2];
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], &revoked[i]);
    ck_assert(!revoked[0] != !revoked[1]);
    ck_assert_int_eq(query_integer(url, "SELECT count(*) FROM access_keys WHERE revoked = 0"), 1);
}
END_TEST

void add_tests(TCase *tests) {
    test_postgres_serve();
    tcase_add_test(tests, daemons_that_start_together_migrate_once);
    tcase_add_test(tests, writes_keys_and_models_reach_the_others);
    tcase_add_loop_test(tests, a_slow_commit_is_not_skipped_and_needs_no_notice, 0, 2);
    tcase_add_test(tests, a_frozen_writer_is_thrown_out);
    tcase_add_test(tests, a_daemon_that_falls_behind_stops_and_recovers);
    tcase_add_test(tests, a_full_disk_there_leaves_all_in_step);
    tcase_add_test(tests, no_message_holds_a_password);
    tcase_add_test(tests, two_daemons_cannot_revoke_both_of_the_last_admin_keys);
}
