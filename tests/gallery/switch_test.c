/* The tie between a database and its model, and the way to another, on both databases. */
#include "core/runtime/base/thread_pool.h"
#include "core/runtime/model/model_file.h"
#include "tests/gallery/fixture.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int side_in_force(Service *service) {
    g_autoptr(Engine) engine = service_engine(service);
    return engine->model->dimension == DIMENSION ? FIRST_SIDE : SECOND_SIDE;
}

/* The stored vector is all but the one that the original picture gives under the model in force. */
static void assert_carried(Service *service, unsigned person) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Engine) engine = service_engine(service);
    g_autofree float *probe = embed_drawn(engine, person, NULL);
    g_autofree char *name = g_strdup_printf("person-%u", person);
    g_auto(CfFound) found = {0};
    Search search = {.engine = engine, .gallery = MAIN, .probe = probe, .top_k = 1};
    assert_ok(search_gallery(service, &search, &found, &error));
    ck_assert_str_eq(found.candidates[0].subject, name);
    ck_assert_float_gt(found.candidates[0].comparison.score, 0.9999f);
}

START_TEST(another_model_is_refused_with_the_way_out) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i);
    Service *service = open_first(database);
    enrol(service, MAIN, "a", 1);
    service_close(service);
    assert_refused(try_open(database, plain_model_path(SECOND_SIDE), &error), CF_ERROR_WRONG_MODEL,
                   "start without --model");
    service = open_stored(database);
    ck_assert_str_eq(best_for(service, MAIN, 1), "a");
    service_close(service);
}
END_TEST

START_TEST(only_an_empty_file_takes_another_model) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i);
    service_close(open_first(database));
    g_autoptr(Service) service = try_open(database, plain_model_path(SECOND_SIDE), &error);
    if (_i == TEST_POSTGRES)
        assert_refused(service, CF_ERROR_WRONG_MODEL, "belongs to model");
    else
        ck_assert_int_eq(side_in_force(service), SECOND_SIDE);
}
END_TEST

static double calibrated_pairs(Service *service) {
    g_autoptr(Engine) engine = service_engine(service);
    return engine->model->calibration[0][0].pairs;
}

START_TEST(a_new_calibration_is_taken_and_outlives_a_restart) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i);
    g_autoptr(Service) service = open_first(database);
    enrol(service, MAIN, "a", 1);
    g_autoptr(CfModel) model = plain_model(FIRST_SIDE);
    model->calibration[0][0].pairs = 1000;
    model->calibration[0][0].scale = 1;
    g_autoptr(GBytes) file = cf_model_encode(model);
    assert_ok(switch_start(service, file, NULL, &error));
    ck_assert_double_eq(calibrated_pairs(service), 1000);
    service_close(service);
    service = open_first(database);
    ck_assert_double_eq(calibrated_pairs(service), 1000);
    service_close(service);
    model->calibration[0][0].pairs = 2000;
    assert_ok(service = try_open(database, model_path(model), &error));
    ck_assert_double_eq(calibrated_pairs(service), 2000);
    ck_assert_str_eq(best_for(service, MAIN, 1), "a");
}
END_TEST

START_TEST(a_switch_carries_everyone_and_is_not_undone) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i);
    g_autoptr(Service) service = open_first(database);
    for (unsigned person = 0; person < 3; person++)
        enrol_drawn(service, MAIN, person);
    g_autoptr(Engine) old = service_engine(service);
    start_switch(service, SECOND_SIDE);
    ck_assert_int_eq(finish_switch(service), SWITCH_NONE);
    ck_assert_int_eq(side_in_force(service), SECOND_SIDE);
    enrol_drawn(service, MAIN, 1); /* a retry, though its embedding is now another */
    assert_carried(service, 1);

    Vector vector = vector_of(1);
    Record record = {.subject = "late", .embedding = vector.values};
    assert_refused(record_enrol(service, &(Destination){old, MAIN, false}, &record, &(Enrolled){0},
                                NULL, &error),
                   CF_ERROR_WRONG_MODEL, "changed");
    g_auto(CfFound) found = {0};
    Search search = {.engine = old, .gallery = MAIN, .probe = vector.values, .top_k = 1};
    assert_refused(search_gallery(service, &search, &found, &error), CF_ERROR_WRONG_MODEL,
                   "changed");

    service_close(service);
    assert_refused(try_open(database, plain_model_path(FIRST_SIDE), &error), CF_ERROR_WRONG_MODEL,
                   "switched from");
    assert_ok(service = service_open(&(ServiceOptions){.database = database, .max_staleness = 0.1},
                                     &error));
    ck_assert_int_eq(side_in_force(service), SECOND_SIDE);
    assert_soon(query_integer(database, "SELECT count(*) FROM vectors") == 3);
}
END_TEST

START_TEST(what_cannot_be_carried_stops_the_switch) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i);
    g_autoptr(Service) service = open_first(database);
    enrol_drawn(service, MAIN, 1);
    enrol_drawn(service, MAIN, 2);
    assert_ok(try_enrol(service, "other", (Record){.id = "bare", .subject = "a"}, 1, &error));
    start_switch(service, SECOND_SIDE);
    ck_assert_int_eq(finish_switch(service), SWITCH_STOPPED);
    g_auto(SwitchStatus) status = {0};
    assert_ok(switch_status(service, 9, &status, &error));
    ck_assert(status.done == 2 && status.total == 3 && status.obstacle_count == 1);
    const Obstacle *obstacle = status.obstacles->pdata[0];
    ck_assert(g_str_equal(obstacle->gallery, "other") && g_str_equal(obstacle->subject, "a"));
    ck_assert(g_str_equal(obstacle->id, "bare") && strstr(obstacle->reason, "no crop"));
    ck_assert_str_eq(best_for(service, "other", 1), "a");

    /* What happens to templates that are already carried must reach their new vectors. */
    assert_ok(subject_merge(service, MAIN, "person-2", "person-1", NULL, &error));
    assert_ok(template_erase(service, MAIN, "photo-1", NULL, &error));
    assert_ok(template_erase(service, "other", "bare", NULL, &error));
    ck_assert_int_eq(query_integer(database, "SELECT count(*) FROM vectors"), 2);
    enrol_drawn(service, MAIN, 3);
    start_switch(service, SECOND_SIDE);
    ck_assert_int_eq(finish_switch(service), SWITCH_NONE);
    assert_carried(service, 3);
    assert_in_step(service, MAIN);
}
END_TEST

START_TEST(a_cancelled_switch_leaves_nothing) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i);
    g_autoptr(Service) service = open_first(database);
    assert_refused(switch_cancel(service, NULL, &error), CF_ERROR_NOT_FOUND, "switch");
    g_autoptr(GBytes) junk = g_bytes_new_static("junk", 4);
    assert_refused(switch_start(service, junk, NULL, &error), CF_ERROR_BAD_MODEL, "");
    enrol_drawn(service, MAIN, 1);
    enrol(service, MAIN, "bare", 1);
    start_switch(service, FIRST_SIDE / 2);
    ck_assert_int_eq(finish_switch(service), SWITCH_STOPPED);
    assert_ok(switch_cancel(service, NULL, &error));
    ck_assert_int_eq(side_in_force(service), FIRST_SIDE);
    assert_ok(subject_erase(service, MAIN, "bare", NULL, NULL, &error));
    start_switch(service, SECOND_SIDE);
    ck_assert_int_eq(finish_switch(service), SWITCH_NONE);
    assert_carried(service, 1);
}
END_TEST

static void enrol_copies(Service *service, size_t count) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Engine) engine = service_engine(service);
    g_autoptr(GBytes) crop = NULL;
    g_autofree float *embedding = embed_drawn(engine, 0, &crop);
    g_autofree Record *records = g_new(Record, count);
    for (size_t i = 0; i < count; i++)
        records[i] = (Record){.subject = "person-0", .embedding = embedding, .crop = crop};
    assert_ok(record_import(service, &(Destination){engine, MAIN, false}, records, count,
                            &(Imported){0}, NULL, &error));
}

START_TEST(enrolments_go_on_during_a_switch) {
    g_autoptr(Service) service = open_first(test_database(_i));
    enrol_copies(service, 200);
    start_switch(service, SECOND_SIDE);
    unsigned people = 1;
    while (side_in_force(service) == FIRST_SIDE) {
        g_autoptr(GError) error = NULL;
        people += try_enrol_drawn(service, MAIN, people, &error);
        assert_ok(!error || error->code == CF_ERROR_WRONG_MODEL);
    }
    ck_assert_uint_eq(service_status(service).templates, 199 + people);
    for (unsigned person = 0; person < people; person++)
        assert_carried(service, person);
    assert_in_step(service, MAIN);
}
END_TEST

static void switch_and_die(const char *database) {
    Service *service = open_stored(database);
    start_switch(service, SECOND_SIDE);
    SwitchStatus status = {0};
    while (switch_status(service, 0, &status, NULL) && status.state && !status.done)
        g_usleep(500);
    raise(SIGKILL);
}

START_TEST(a_switch_survives_a_crash_half_way) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i);
    cf_cores_claim(cf_core_count()); /* so that no helper runs at the fork */
    g_autoptr(Service) service = open_first(database);
    enrol_copies(service, 500);
    g_clear_pointer(&service, service_close);
    cf_cores_release(cf_core_count());
    pid_t child = fork();
    if (!child)
        switch_and_die(database);
    waitpid(child, NULL, 0);
    int64_t left = query_integer(database, "SELECT count(*) FROM pending");
    ck_assert(left > 0 && left < 500);
    assert_ok(service = try_open(database, plain_model_path(SECOND_SIDE), &error));
    ck_assert_int_eq(finish_switch(service), SWITCH_NONE);
    ck_assert_uint_eq(service_status(service).templates, 500);
    assert_carried(service, 0);
}
END_TEST

/* Each batch is larger than the few that the last transaction of a switch takes. */
static void import_until_switched(Service *service) {
    g_autoptr(Engine) engine = service_engine(service);
    g_autoptr(GBytes) crop = NULL;
    g_autofree float *embedding = embed_drawn(engine, 0, &crop);
    Record records[100];
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++)
        records[i] = (Record){.subject = "person-0", .embedding = embedding, .crop = crop};
    while (engine->model->dimension == DIMENSION &&
           record_import(service, &(Destination){engine, MAIN, false}, records,
                         G_N_ELEMENTS(records), &(Imported){0}, NULL, NULL))
        ck_assert_uint_lt(service_status(service).templates, 20000);
}

START_TEST(a_switch_ends_however_fast_an_import_goes_on) {
    g_autoptr(Service) service = open_first(test_database(_i));
    enrol_copies(service, 100);
    start_switch(service, SECOND_SIDE);
    import_until_switched(service);
    ck_assert_int_eq(finish_switch(service), SWITCH_NONE);
    assert_carried(service, 0);
    assert_in_step(service, MAIN);
}
END_TEST

START_TEST(no_change_of_model_leaves_a_key_without_its_modality) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i);
    g_autoptr(Service) service = open_first(database);
    Key door = {.name = "night-door", .scope = "decide", .modality = "nir"};
    key_unref(key_add(service, &door, "first", NULL, &error));
    g_clear_pointer(&service, service_close);
    if (_i == TEST_SQLITE)
        assert_refused(try_open(database, plain_model_path(SECOND_SIDE), &error), CF_ERROR_CONFLICT,
                       "night-door");
    service = open_stored(database);
    g_autoptr(CfModel) model = plain_model(SECOND_SIDE);
    g_autoptr(GBytes) file = cf_model_encode(model);
    assert_refused(switch_start(service, file, NULL, &error), CF_ERROR_CONFLICT,
                   "\"night-door\" (nir)");
    assert_ok(key_revoke(service, door.name, NULL, &error));
    enrol(service, MAIN, "keeps the switch from ending", 1);
    start_switch(service, SECOND_SIDE);
    assert_refused(key_add(service, &door, "second", NULL, &error), CF_ERROR_CONFLICT, "no nir");
}
END_TEST

void add_tests(TCase *tests) {
    int databases = test_databases();
    tcase_add_loop_test(tests, another_model_is_refused_with_the_way_out, 0, databases);
    tcase_add_loop_test(tests, only_an_empty_file_takes_another_model, 0, databases);
    tcase_add_loop_test(tests, a_new_calibration_is_taken_and_outlives_a_restart, 0, databases);
    tcase_add_loop_test(tests, a_switch_carries_everyone_and_is_not_undone, 0, databases);
    tcase_add_loop_test(tests, what_cannot_be_carried_stops_the_switch, 0, databases);
    tcase_add_loop_test(tests, a_cancelled_switch_leaves_nothing, 0, databases);
    tcase_add_loop_test(tests, enrolments_go_on_during_a_switch, 0, databases);
    tcase_add_loop_test(tests, a_switch_survives_a_crash_half_way, 0, databases);
    tcase_add_loop_test(tests, a_switch_ends_however_fast_an_import_goes_on, 0, databases);
    tcase_add_loop_test(tests, no_change_of_model_leaves_a_key_without_its_modality, 0, databases);
}
