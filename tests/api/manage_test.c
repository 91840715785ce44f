/* Galleries, subjects, templates, export, backup and the change of model, on both databases. */
#include "tests/api/site.h"

START_TEST(any_name_that_is_accepted_can_be_read_and_deleted) {
    static const char *const NAMES[] = {
        "[a]", "a/b",           "/",    "../..",       "...",  "50% a+b", "%2F", "%00", "a?b=c&d#e",
        " a ", "李 Zoë 🙂", "\"\\", "<img src=x>", "';--", "merge"};
    g_autoptr(Daemon) daemon = site_start(_i);
    Client *client = daemon->client;
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        const char *name = escaped(NAMES[i]);
        ask(client, 201, vector_body(i), "POST /enroll?subject=%s&id=%s&gallery=%s", name, name,
            name);
        assert_text(ask(client, 200, NO_BODY, "GET /subjects/%s?gallery=%s", name, name), "subject",
                    NAMES[i]);
        assert_text(ask(client, 200, NO_BODY, "GET /templates/%s?gallery=%s", name, name), "id",
                    NAMES[i]);
        ask(client, 200, NO_BODY, "DELETE /subjects/%s?gallery=%s", name, name);
        ask(client, 404, NO_BODY, "GET /subjects/%s?gallery=%s", name, name);
        ask(client, 204, NO_BODY, "DELETE /galleries/%s", name);
    }
    g_autofree char *longest = g_strnfill(MAX_NAME_BYTES, '%');
    ask(client, 201, vector_body(1), "POST /enroll?subject=%s", escaped(longest));
    ask(client, 200, NO_BODY, "DELETE /subjects/%s", escaped(longest));
    ask(client, 400, vector_body(1), "POST /enroll?subject=.");
    ask(client, 400, vector_body(1), "POST /enroll?subject=a&id=..");
}
END_TEST

static int count_by_paging(Client *client, const char *list) {
    int count = 0;
    for (const char *after = ""; !g_str_equal(after, escaped("(null)"));) {
        const Reply *page = ask(client, 200, NO_BODY, "GET /%s?limit=10&after=%s", list, after);
        count += reply_count(page, list);
        after = escaped(reply_text(page, "next"));
    }
    return count;
}

START_TEST(lists_are_paged_and_searched) {
    g_autoptr(Daemon) daemon = site_start(_i);
    import_vectors(daemon->client, 0, 25);
    ck_assert_int_eq(count_by_paging(daemon->client, "subjects"), 25);
    ck_assert_int_eq(count_by_paging(daemon->client, "templates"), 25);
    ck_assert_int_eq(
        reply_count(ask(daemon->client, 200, NO_BODY, "GET /subjects?contains=ECT-2"), "subjects"),
        6);
    ck_assert_int_eq(
        reply_number(ask(daemon->client, 200, NO_BODY, "GET /galleries"), "galleries.0.subjects"),
        25);
}
END_TEST

START_TEST(subjects_and_templates_are_edited_merged_and_moved) {
    g_autoptr(Daemon) daemon = site_start(_i);
    Client *client = daemon->client;
    import_vectors(client, 0, 2);
    const Reply *reply = ask(
        client, 200, span_of("{\"new_name\": \"a\", \"metadata\": {\"badge\": 9007199254740993}}"),
        "PATCH /subjects/subject-0");
    ck_assert_msg(reply_number(reply, "metadata.n") == 0 &&
                      strstr(reply->body->str, "9007199254740993"),
                  "%s", reply->body->str);
    assert_text(ask(client, 200, vector_body(0), "POST /identify?modality=photo"), "match", "a");
    ask(client, 409, NO_BODY, "PATCH /subjects/a?new_name=subject-1");
    ask(client, 400, NO_BODY, "PATCH /subjects/a?new_name=b&replace=true");
    ck_assert_int_eq(
        reply_count(ask(client, 200, span_of("metadata={}&replace=true"), "PATCH /subjects/a"),
                    "metadata"),
        0);
    reply = ask(client, 200, NO_BODY, "POST /subjects/subject-1/merge?into=a");
    ck_assert_int_eq(reply_count(reply, "templates"), 2);
    const char *id = escaped(reply_text(reply, "templates.1.id"));
    assert_text(ask(client, 200, NO_BODY, "PATCH /templates/%s?subject=c", id), "subject", "c");
    assert_text(ask(client, 200, vector_body(1), "POST /identify?modality=photo"), "match", "c");
    ask(client, 204, NO_BODY, "DELETE /templates/%s", id);
    assert_text(ask(client, 200, vector_body(1), "POST /identify?modality=photo"), "match",
                "(null)");
}
END_TEST

START_TEST(a_deletion_reaches_only_what_it_names) {
    g_autoptr(Daemon) daemon = site_start(_i);
    Client *client = daemon->client;
    static const char *const GALLERIES[] = {"default", "north", "south"};
    for (size_t i = 0; i < G_N_ELEMENTS(GALLERIES); i++)
        ask(client, 201, vector_body(1), "POST /enroll?subject=erase-me&gallery=%s", GALLERIES[i]);
    static const char *const INCOMPLETE[] = {"/subjects",
                                             "/subjects/",
                                             "/templates",
                                             "/galleries",
                                             "/galleries/",
                                             "/subjects/erase-me?gallery=",
                                             "/subjects/erase-me?galery=north"};
    for (size_t i = 0; i < G_N_ELEMENTS(INCOMPLETE); i++)
        ck_assert_int_eq(ask(client, ANY_STATUS, NO_BODY, "DELETE %s", INCOMPLETE[i])->status / 100,
                         4);
    ask(client, 200, span_of("gallery=north"), "DELETE /subjects/erase-me");
    ask(client, 200, NO_BODY, "GET /subjects/erase-me");
    ck_assert_int_eq(
        reply_number(ask(client, 200, NO_BODY, "DELETE /subjects/erase-me?all_galleries=true"),
                     "deleted_subjects"),
        2);
    const Reply *trail = ask(client, 200, NO_BODY, "GET /audit?action=enroll");
    ck_assert(reply_flag(trail, "entries.0.subject_erased") &&
              !strstr(trail->body->str, "erase-me"));
    assert_no_trace(daemon, "erase-me");
}
END_TEST

START_TEST(a_crop_is_a_picture_unless_the_gallery_opts_out) {
    g_autoptr(Daemon) daemon = site_start(_i);
    Client *client = daemon->client;
    enrol_person(client, 1);
    ck_assert(g_str_has_prefix(ask(client, 200, NO_BODY, "GET /templates/photo-1/crop")->body->str,
                               "\xFF\xD8"));
    ck_assert_str_eq(reply_header(client, "Content-Type"), "image/jpeg");
    ck_assert(reply_flag(ask(client, 201, NO_BODY, "PUT /galleries/new"), "keep_crops"));
    ask(client, 200, NO_BODY, "PUT /galleries/default?keep_crops=false");
    ck_assert(!reply_flag(ask(client, 200, NO_BODY, "PUT /galleries/default"), "keep_crops"));
    enrol_person(client, 2);
    ask(client, 404, NO_BODY, "GET /templates/photo-1/crop");
    ask(client, 404, NO_BODY, "GET /templates/photo-2/crop");
}
END_TEST

/* Over 4 MiB, so that both directions take several pieces. */
enum { MANY = 10000 };

START_TEST(an_export_imports_back_whole) {
    g_autoptr(Daemon) daemon = site_start(_i);
    Client *client = daemon->client;
    enrol_person(client, 1);
    ask(client, 200, span_of("{\"metadata\": {\"camera\": \"a\\nb\"}}"),
        "PATCH /templates/photo-1");
    import_vectors(client, 0, MANY);
    g_autofree char *lines = g_strdup(ask(client, 200, NO_BODY, "GET /export")->body->str);
    ck_assert(strstr(lines, "\"crop\"") && strstr(lines, embedding_of(MANY - 1)));
    client->header = "Transfer-Encoding: chunked";
    ck_assert_int_eq(
        reply_number(ask(client, 200, span_of(lines), "POST /import?gallery=copy"), "imported"),
        MANY + 1);
    client->header = NULL;
    ck_assert_int_eq(
        reply_number(ask(client, 200, span_of(lines), "POST /import?gallery=copy"), "repeated"),
        MANY + 1);
    ck_assert(g_str_equal(ask(client, 200, NO_BODY, "GET /export?gallery=copy")->body->str, lines));
    ck_assert(!strstr(ask(client, 200, NO_BODY, "GET /export?crops=false")->body->str, "\"crop\""));
    ask(client, 404, NO_BODY, "GET /export?gallery=none");
}
END_TEST

START_TEST(an_export_that_fails_half_way_is_seen_to_be_cut_short) {
    g_autoptr(Daemon) daemon = site_start(_i);
    import_vectors(daemon->client, 0, 2 * MANY); /* more than the sockets' buffers hold */
    int reader = wire_open(daemon);
    wire_send(reader, text_of("%s\r\n", wire_head("GET /export", 0)));
    wire_read(reader, "200 OK");
    daemon->client->key = make_key(daemon->client, "name=second&scope=admin");
    ask(daemon->client, 204, NO_BODY, "DELETE /keys/admin");
    ck_assert(!g_str_has_suffix(wire_read(reader, NULL), "\r\n0\r\n\r\n"));
    daemon_await_log(daemon, "delivered=no");
}
END_TEST

static double template_count(Client *client) {
    return reply_number(ask(client, 200, NO_BODY, "GET /galleries/default"), "templates");
}

START_TEST(a_failed_import_names_the_line_and_says_what_was_kept) {
    g_autoptr(Daemon) daemon = site_start(_i);
    Client *client = daemon->client;
    g_autoptr(GString) good = vector_lines(model_id(client), 0, 1);
    g_autoptr(GString) foreign = vector_lines("other", 1, 1);
    assert_error(
        ask(client, 409, span_of(text_of("%s\r\n%s", good->str, foreign->str)), "POST /import"),
        "wrong_model", "line 3: embedding");
    assert_error(&client->reply, "wrong_model", "nothing was imported");
    g_strchomp(good->str);
    assert_error(ask(client, 400, span_of(text_of("%s%s", good->str, good->str)), "POST /import"),
                 "malformed_request", "curl -d drops line breaks");
    ck_assert_int_eq(template_count(client), 0);
    g_autoptr(GString) many =
        g_string_append(vector_lines(model_id(client), 0, MANY), "{\"subject\"");
    assert_error(ask(client, 400, body_of_text(many), "POST /import"), "malformed_request",
                 text_of("line %d: ", MANY + 1));
    g_autofree char *message = g_strdup(reply_text(&client->reply, "error.message"));
    ck_assert(strstr(message, text_of("lines 1 to %.0f were imported", template_count(client))));
    const Reply *trail = ask(client, 200, NO_BODY, "GET /audit?action=import");
    assert_text(trail, "entries.0.outcome", "malformed_request");
    ck_assert(strstr(trail->body->str, "\"outcome\":\"ok\""));
    g_autofree char *endless = g_strnfill(9 << 20, 'x');
    assert_error(ask(client, 413, span_of(endless), "POST /import"), "too_large", "a line");
}
END_TEST

START_TEST(the_model_is_switched_and_never_mixed) {
    DaemonOptions options = {.db = test_database(_i), .model = calibrated_model_path()};
    g_autoptr(Daemon) daemon = daemon_start(options);
    Client *client = daemon->client;
    const char *second = plain_model_path(SECOND_SIDE);
    enrol_person(client, 1);
    ask(client, 201, vector_body(1), "POST /enroll?subject=a&id=no-crop");
    assert_error(ask(client, 422, span_of("not a model"), "PUT /model"), "bad_model", "model");
    assert_error(ask(client, 400, NO_BODY, "PUT /model?name=%s", escaped(second)),
                 "invalid_parameter", "built-in or basic");
    assert_text(switch_to(client, second), "obstacles.0.id", "no-crop");
    ask(client, 204, NO_BODY, "DELETE /model/switch");
    ask(client, 204, NO_BODY, "DELETE /templates/no-crop");
    assert_text(switch_to(client, second), "state", "none");
    ck_assert_int_eq(reply_number(ask(client, 200, NO_BODY, "GET /model"), "dimension"),
                     SECOND_SIDE * SECOND_SIDE);
    Drawing photo = drawing_of(1, CF_SYNTHETIC_PHOTO, 0);
    assert_text(ask(client, 200, photo.jpeg, "POST /identify?modality=photo&threshold=0.95&eyes=%s",
                    photo.eyes),
                "match", "person-1");
    ask(client, 200, photo.jpeg, "POST /enroll?subject=person-1&id=photo-1&eyes=%s", photo.eyes);
    daemon_stop(daemon);
    g_autofree char *refusal = daemon_run(options, 1);
    ck_assert_msg(strstr(refusal, "start without --model"), "%s", refusal);
}
END_TEST

START_TEST(a_backup_is_restored_without_those_erased_since) {
    DaemonOptions options = {.db = test_database(_i), .model = calibrated_model_path()};
    g_autoptr(Daemon) daemon = daemon_start(options);
    import_vectors(daemon->client, 0, 2);
    const char *restore =
        text_of("--restore=%s",
                reply_text(ask(daemon->client, 201, NO_BODY, "POST /backup?name=a.db"), "path"));
    ask(daemon->client, 409, NO_BODY, "POST /backup?name=a.db");
    ask(daemon->client, 400, NO_BODY, "POST /backup?name=../a.db");
    ask(daemon->client, 200, NO_BODY, "DELETE /subjects/subject-0");
    ask(daemon->client, 200, NO_BODY, "PATCH /subjects/subject-1?new_name=mistake");
    daemon_stop(daemon);
    g_autofree char *report =
        daemon_run((DaemonOptions){.db = options.db, .arguments = {restore}}, 0);
    ck_assert_msg(strstr(report, "left out 1"), "%s", report);
    g_autoptr(Daemon) restored = daemon_start(options);
    ask(restored->client, 404, NO_BODY, "GET /subjects/subject-0");
    assert_text(ask(restored->client, 200, vector_body(1), "POST /identify?modality=photo"),
                "match", "subject-1");
}
END_TEST

START_TEST(an_export_outlives_its_model_if_it_has_crops) {
    g_autoptr(Daemon) daemon = site_start(TEST_SQLITE);
    Client *client = daemon->client;
    enrol_person(client, 1);
    enrol_person(client, 2);
    g_autofree char *whole = g_strdup(ask(client, 200, NO_BODY, "GET /export")->body->str);
    g_autofree char *bare = g_strdup(ask(client, 200, NO_BODY, "GET /export?crops=0")->body->str);
    switch_to(client, plain_model_path(SECOND_SIDE));
    assert_error(ask(client, 409, span_of(bare), "POST /import"), "wrong_model", "no crop");
    ck_assert(reply_number(ask(client, 200, span_of(whole), "POST /import"), "repeated") == 2);
    ask(client, 200, span_of(whole), "POST /import?gallery=again");
    g_autofree char *carried = g_strdup(ask(client, 200, NO_BODY, "GET /export")->body->str);
    ck_assert(
        g_str_equal(ask(client, 200, NO_BODY, "GET /export?gallery=again")->body->str, carried));
}
END_TEST

void add_tests(TCase *tests) {
    int databases = test_databases();
    tcase_add_loop_test(tests, any_name_that_is_accepted_can_be_read_and_deleted, 0, databases);
    tcase_add_loop_test(tests, lists_are_paged_and_searched, 0, databases);
    tcase_add_loop_test(tests, subjects_and_templates_are_edited_merged_and_moved, 0, databases);
    tcase_add_loop_test(tests, a_deletion_reaches_only_what_it_names, 0, databases);
    tcase_add_loop_test(tests, a_crop_is_a_picture_unless_the_gallery_opts_out, 0, databases);
    tcase_add_loop_test(tests, an_export_imports_back_whole, 0, databases);
    tcase_add_test(tests, an_export_that_fails_half_way_is_seen_to_be_cut_short);
    tcase_add_loop_test(tests, a_failed_import_names_the_line_and_says_what_was_kept, 0, databases);
    tcase_add_loop_test(tests, the_model_is_switched_and_never_mixed, 0, databases);
    tcase_add_loop_test(tests, a_backup_is_restored_without_those_erased_since, 0, databases);
    tcase_add_test(tests, an_export_outlives_its_model_if_it_has_crops);
}
