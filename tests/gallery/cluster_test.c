/* Several services on one PostgreSQL database. */
#include "tests/gallery/fixture.h"

#include <libpq-fe.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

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
    ck_assert_int_eq(query_integer(url, "SELECT count(*) FROM crossface_migrations"), 1);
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
    g_auto(Found) found = {0};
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

enum { WRITERS = 3, SEEDS_EACH = 1000000 };

typedef struct {
    Service *service;
    unsigned first;
    int acknowledgements;
    atomic_bool stop;
} Writer;

/* Enrols, erases every third again, and reports each seed that is settled: negative if erased. */
static void *write_on(void *context) {
    Writer *writer = context;
    for (int seed = (int)writer->first; !writer->stop; seed++) {
        g_autofree char *name = g_strdup_printf("%d", seed);
        int report = seed % 3 ? seed : -seed;
        if (!try_enrol(writer->service, MAIN, (Record){.subject = name}, seed, NULL) ||
            (report < 0 && !subject_erase(writer->service, MAIN, name, NULL, NULL, NULL)))
            g_usleep(20000);
        else if (write(writer->acknowledgements, &report, sizeof report) < 0)
            abort();
    }
    return NULL;
}

/* Until each of the first `writers` has had some more acknowledged. */
static void collect(int acknowledgements, GArray *reports, int writers) {
    int counts[WRITERS] = {0};
    for (int writer = 0; writer < writers; writer += counts[writer] >= 15) {
        int report = 0;
        ck_assert_int_eq(read(acknowledgements, &report, sizeof report), sizeof report);
        g_array_append_val(reports, report);
        counts[abs(report) / SEEDS_EACH - 1]++;
    }
}

static void assert_nothing_lost(Service *service, const GArray *reports) {
    size_t wrong = 0;
    for (size_t i = 0; i < reports->len; i++) {
        int report = g_array_index(reports, int, i);
        bool found = strtol(best_for(service, MAIN, abs(report)), NULL, 10) == abs(report);
        wrong += found != (report > 0);
    }
    ck_assert_uint_eq(wrong, 0);
    assert_in_step(service, MAIN);
}

START_TEST(three_daemons_agree_after_a_kill_and_a_database_crash) {
    const char *url = test_postgres_database();
    plain_model_path(FIRST_SIDE);
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    pid_t victim = fork();
    if (!victim)
        write_on(&(Writer){open_first(url), WRITERS * SEEDS_EACH, ends[1], false});
    Writer writers[WRITERS] = {0};
    pthread_t threads[WRITERS - 1];
    for (unsigned i = 0; i < WRITERS - 1; i++) {
        writers[i] = (Writer){open_first(url), (i + 1) * SEEDS_EACH, ends[1], false};
        pthread_create(&threads[i], NULL, write_on, &writers[i]);
    }
    g_autoptr(GArray) reports = g_array_new(false, false, sizeof(int));
    collect(ends[0], reports, WRITERS);
    kill(victim, SIGKILL);
    waitpid(victim, NULL, 0);
    collect(ends[0], reports, WRITERS - 1);
    test_postgres_crash();
    test_postgres_restart();
    writers[WRITERS - 1].service = open_stored(url);
    size_t before = query_integer(url, "SELECT count(*) FROM templates");
    assert_soon(service_status(writers[WRITERS - 1].service).templates > before + 30);
    for (unsigned i = 0; i < WRITERS - 1; i++) {
        writers[i].stop = true;
        pthread_join(threads[i], NULL);
    }
    close(ends[1]);
    for (int report = 0; read(ends[0], &report, sizeof report) > 0;)
        g_array_append_val(reports, report);
    size_t templates = query_integer(url, "SELECT count(*) FROM templates");
    for (unsigned i = 0; i < WRITERS; i++) {
        assert_soon(holds(writers[i].service, templates));
        assert_nothing_lost(writers[i].service, reports);
        service_close(writers[i].service);
    }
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

void add_tests(TCase *tests) {
    test_postgres_serve();
    tcase_add_test(tests, daemons_that_start_together_migrate_once);
    tcase_add_test(tests, writes_keys_and_models_reach_the_others);
    tcase_add_loop_test(tests, a_slow_commit_is_not_skipped_and_needs_no_notice, 0, 2);
    tcase_add_test(tests, a_daemon_that_falls_behind_stops_and_recovers);
    tcase_add_test(tests, three_daemons_agree_after_a_kill_and_a_database_crash);
    tcase_add_test(tests, no_message_holds_a_password);
}
