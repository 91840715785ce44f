/* Keys, scopes and the audit trail, on both databases. */
#include "server/api/routes.h"
#include "tests/api/site.h"

#include <sys/stat.h>

static const char *key_in(const char *path) {
    g_autofree char *text = NULL;
    struct stat status;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL) && stat(path, &status) == 0);
    ck_assert_int_eq(status.st_mode & 0777, 0600);
    return g_intern_string(g_strchomp(text));
}

START_TEST(the_first_start_makes_a_private_key_and_says_where) {
    DaemonOptions options = {.db = test_database(_i),
                             .model = calibrated_model_path(),
                             .variable = "CROSSFACE_ADMIN_KEY="};
    const char *path =
        _i == TEST_SQLITE ? text_of("%s.key", options.db) : test_scratch_path("crossface.key");
    g_autoptr(Daemon) first = daemon_start(options);
    const char *key = first->client->key = key_in(path);
    assert_text(ask(first->client, 200, NO_BODY, "GET /whoami"), "scope", "admin");
    daemon_stop(first);
    g_autofree char *log = daemon_log(first);
    ck_assert(strstr(log, path) && !strstr(log, key));

    options.variable = NULL;
    g_autoptr(Daemon) second = daemon_start(options);
    daemon_await_log(second, "CROSSFACE_ADMIN_KEY is ignored");
    ask(second->client, 401, NO_BODY, "GET /whoami");
    ck_assert_str_eq(key_in(path), key);
    daemon_stop(second);

    options.arguments[0] = "--new-admin-key";
    g_autoptr(Daemon) third = daemon_start(options);
    assert_text(ask(third->client, 200, NO_BODY, "GET /whoami"), "name", "admin-2");
}
END_TEST

static long status_of(Client *client, const Route *route) {
    g_autoptr(GRegex) variable = g_regex_new("{[a-z]+}", 0, 0, NULL);
    g_autoptr(GString) pattern = g_string_new(route->path);
    bool key_is_in_path =
        g_string_replace(pattern, KEY_IN_PATH, client->key ? client->key : "x", 1);
    g_autofree char *path = g_regex_replace_literal(variable, pattern->str, -1, 0, "x", 0, NULL);
    /* No stream is left open, and nobody is deleted. */
    const char *query = g_str_equal(route->action, "events")                       ? "?after=x"
                        : g_str_equal(route->action, "compreface_delete_examples") ? "?subject=x"
                                                                                   : "";
    long status = ask(client, ANY_STATUS, NO_BODY, "%s %s%s", route->method, path, query)->status;
    return route->native_action && !client->key && status == (key_is_in_path ? 404 : 400) ? 401
                                                                                          : status;
}

START_TEST(each_scope_opens_its_routes_and_no_others) {
    /* Written out, so that a slip in the route table shows. Each adds to the one before. */
    static const char PUBLIC[] = " health console console_file openapi ";
    static const struct {
        const char *scope, *actions;
    } LADDER[] = {
        {"decide", "whoami get_model identify verify compreface_recognize "},
        {"search", "status metrics detect embed list_subjects get_subject list_templates "
                   "list_fields "
                   "get_template get_crop list_galleries get_gallery events compreface_verify "
                   "compreface_verify_example compreface_detect compreface_list_examples "
                   "compreface_get_picture compreface_get_static_picture "
                   "compreface_list_subjects list_duplicates "},
        {"enroll",
         "enroll import edit_subject delete_subject merge_subject edit_template delete_template "
         "compreface_add_example compreface_delete_examples compreface_delete_example "
         "compreface_delete_listed compreface_add_subject compreface_rename_subject "
         "compreface_delete_subject layout "},
    };
    g_autoptr(Daemon) daemon = site_start(_i);
    g_autoptr(Client) client = client_new(daemon->client->url, NULL);
    for (const Route *route = ROUTES; route < ROUTES + ROUTE_COUNT; route++)
        ck_assert_msg((status_of(client, route) != 401) ==
                          !!strstr(PUBLIC, text_of(" %s ", route->action)),
                      "%s with no key", route->action);
    const char *open = PUBLIC;
    for (size_t i = 0; i < G_N_ELEMENTS(LADDER); i++) {
        open = text_of("%s%s", open, LADDER[i].actions);
        client->key = make_key(daemon->client, text_of("name=%zu&scope=%s", i, LADDER[i].scope));
        for (const Route *route = ROUTES; route < ROUTES + ROUTE_COUNT; route++)
            ck_assert_msg((status_of(client, route) != 403) ==
                              !!strstr(open, text_of(" %s ", route->action)),
                          "%s with %s", route->action, LADDER[i].scope);
    }
    client->key = make_key(daemon->client, "name=prometheus&scope=monitor");
    ask(client, 200, NO_BODY, "GET /metrics");
    ask(client, 403, NO_BODY, "POST /identify");
    ask(client, 403, NO_BODY, "GET /subjects");
}
END_TEST

START_TEST(a_door_camera_cannot_steer_the_decision) {
    g_autoptr(Daemon) daemon = site_start(_i);
    g_autoptr(Client) camera = client_new(
        daemon->client->url, make_key(daemon->client, "name=door&scope=decide&modality=sketch"));
    static const char *const BARRED[] = {
        "threshold=0", "false_match_rate=0.5", "eyes=1,2,3,4",     "embedding=QUJD",
        "top_k=5",     "filter=%7B%7D",        "classifier=sparse"};
    for (size_t i = 0; i < G_N_ELEMENTS(BARRED); i++)
        assert_error(ask(camera, 403, NO_BODY, "POST /identify?%s", BARRED[i]), "forbidden",
                     "may not send it");
    assert_error(ask(camera, 403, NO_BODY, "POST /identify?modality=photo"), "forbidden",
                 "only sketch");
    assert_error(ask(camera, 400, NO_BODY, "POST /identify?modality=Sketch"), "missing_parameter",
                 "image");
    ask(camera, 403, NO_BODY, "POST /verify?reference=QUJD");
    ask(camera, 403, NO_BODY, "POST /verify?reference.photo=QUJD");
    ask(camera, 403, NO_BODY, "POST /verify?reference_modality=sketch");
    ask(camera, 403, span_of("{\"reference_embedding\": \"QUJD\"}"), "POST /verify");
    ask_with_parts(camera, 403, (Part[]){{"reference_eyes", span_of("1,2,3,4")}, {0}}, "/verify");
}
END_TEST

START_TEST(a_keys_default_modality_serves_for_probes) {
    g_autoptr(Daemon) daemon = site_start(_i);
    assert_error(ask(daemon->client, 400, NO_BODY, "POST /keys?name=a&scope=enroll&modality=xray"),
                 "unknown_modality", "modality: ");
    g_autoptr(Client) client = client_new(
        daemon->client->url, make_key(daemon->client, "name=a&scope=enroll&modality=sketch"));
    Drawing sketch = drawing_of(1, CF_SYNTHETIC_SKETCH, 0);
    assert_text(ask(client, 200, sketch.jpeg, "POST /embed?eyes=%s", sketch.eyes), "modality",
                "sketch");
    assert_text(ask(client, 201, vector_body(1), "POST /enroll?subject=a"), "modality", "photo");
}
END_TEST

START_TEST(a_limited_key_stays_within_its_galleries) {
    g_autoptr(Daemon) daemon = site_start(_i);
    import_vectors(daemon->client, 0, 1);
    g_autoptr(Client) client = client_new(
        daemon->client->url, make_key(daemon->client, "name=a&scope=admin&galleries=north,south"));
    assert_text(ask(client, 201, vector_body(0), "POST /enroll?subject=a&gallery=north"),
                "duplicate_of", "(null)");
    static const char *const BARRED[] = {"POST /identify",
                                         "POST /verify?subject=subject-0",
                                         "POST /enroll?subject=a&gallery=east",
                                         "GET /subjects",
                                         "GET /subjects/subject-0",
                                         "GET /export",
                                         "POST /import",
                                         "DELETE /galleries/default",
                                         "DELETE /subjects/subject-0?all_galleries=1",
                                         "DELETE /subjects/subject-0?all_galleries=0",
                                         "GET /keys",
                                         "POST /keys?name=b&scope=admin",
                                         "GET /audit",
                                         "POST /backup",
                                         "PUT /model?name=basic",
                                         "GET /model/switch"};
    for (size_t i = 0; i < G_N_ELEMENTS(BARRED); i++)
        ask(client, 403, NO_BODY, "%s", BARRED[i]);
    const Reply *reply = ask(client, 200, NO_BODY, "GET /galleries");
    ck_assert_int_eq(reply_count(reply, "galleries"), 1);
    assert_text(reply, "galleries.0.name", "north");
    reply = ask(client, 200, NO_BODY, "GET /status");
    ck_assert(reply_number(reply, "galleries") == 1 && reply_number(reply, "templates") == 1);
    ck_assert_int_eq(reply_count(reply, "routes"), 0);
    ck_assert(metric(client, "crossface_templates") == 1);
    ck_assert_ptr_null(strstr(client->reply.body->str, "crossface_requests_total"));
}
END_TEST

START_TEST(a_revoked_key_stops_at_once_and_no_secret_is_kept) {
    g_autoptr(Daemon) daemon = site_start(_i);
    g_autoptr(Client) admin =
        client_new(daemon->client->url, make_key(daemon->client, "name=second&scope=admin"));
    ask(admin, 409, NO_BODY, "POST /keys?name=second&scope=search");
    int slow = wire_open(daemon);
    wire_send(slow, text_of("%sExpect: 100-continue\r\n\r\n", wire_head("PUT /galleries/a", 2)));
    wire_read(slow, "100 Continue");
    ask(admin, 204, NO_BODY, "DELETE /keys/admin");
    wire_send(slow, "{}");
    wire_read(slow, "unknown or revoked");
    assert_error(ask(daemon->client, 401, NO_BODY, "GET /model"), "unauthorized", "revoked");
    ck_assert_str_eq(reply_header(daemon->client, "WWW-Authenticate"), "Bearer");
    assert_error(ask(admin, 409, NO_BODY, "DELETE /keys/second"), "conflict", "last admin key");
    const Reply *keys = ask(admin, 200, NO_BODY, "GET /keys");
    ck_assert(cJSON_IsString(reply_item(keys, "keys.0.revoked")) &&
              !strstr(keys->body->str, admin->key));
    assert_no_trace(daemon, admin->key);
}
END_TEST

START_TEST(a_key_over_its_rate_is_told_when_to_retry) {
    g_autoptr(Daemon) daemon = site_start(_i);
    g_autoptr(Client) client =
        client_new(daemon->client->url, make_key(daemon->client, "name=a&scope=search&rate=0.001"));
    ask(client, 200, NO_BODY, "GET /model");
    assert_error(ask(client, 429, NO_BODY, "GET /model"), "rate_limited", "0.001");
    ck_assert_int_gt(strtol(reply_header(client, "Retry-After"), NULL, 10), 600);
    ask(daemon->client, 200, NO_BODY, "GET /model");
}
END_TEST

START_TEST(the_trail_says_which_key_did_what) {
    g_autoptr(Daemon) daemon = site_start(_i);
    g_autoptr(Client) client =
        client_new(daemon->client->url, make_key(daemon->client, "name=desk&scope=search"));
    import_vectors(daemon->client, 0, 2);
    ask(client, 200, vector_body(1), "POST /identify?modality=photo");
    const char *request = text_of("%s", reply_header(client, "X-Request-Id"));
    ask(client, 403, NO_BODY, "GET /export");
    const Reply *trail = ask(daemon->client, 200, NO_BODY, "GET /audit?key=desk&limit=1");
    assert_text(trail, "entries.0.action", "export");
    assert_text(trail, "entries.0.outcome", "forbidden");
    trail = ask(daemon->client, 200, NO_BODY, "GET /audit?key=desk&after=%s",
                reply_text(trail, "next"));
    assert_text(trail, "entries.0.outcome", "match");
    assert_text(trail, "entries.0.subject", "subject-1");
    assert_text(trail, "entries.0.request", request);
    assert_text(ask(daemon->client, 200, NO_BODY, "GET /audit?subject=subject-1"), "entries.0.key",
                "desk");
    daemon_await_log(
        daemon,
        text_of("id=%s peer=127.0.0.1 key=desk route=\"POST /identify\" status=200", request));
}
END_TEST

START_TEST(a_daemon_that_has_lost_its_database_stops_matching) {
    g_autoptr(Daemon) daemon =
        daemon_start((DaemonOptions){.db = test_database(TEST_POSTGRES),
                                     .model = calibrated_model_path(),
                                     .arguments = {"--set=max_staleness=1"}});
    Client *client = daemon->client;
    import_vectors(client, 0, 1);
    test_postgres_crash();
    assert_soon(ask(client, ANY_STATUS, NO_BODY, "GET /health")->status == 503);
    assert_error(ask(client, 503, vector_body(0), "POST /identify?modality=photo"), "unavailable",
                 "database");
    test_postgres_restart();
    assert_soon(ask(client, ANY_STATUS, vector_body(0), "POST /identify?modality=photo")->status ==
                200);
    assert_text(&client->reply, "match", "subject-0");
}
END_TEST

START_TEST(every_look_at_a_persons_templates_is_in_their_trail) {
    g_autoptr(Daemon) daemon = site_start(TEST_SQLITE);
    Client *client = daemon->client;
    enrol_person(client, 1);
    static const char *const LOOKS[][2] = {{"/templates/photo-1/crop", "get_crop"},
                                           {"/templates/photo-1", "get_template"},
                                           {"/templates?subject=person-1", "list_templates"}};
    for (size_t i = 0; i < G_N_ELEMENTS(LOOKS); i++) {
        ask(client, 200, NO_BODY, "GET %s", LOOKS[i][0]);
        assert_text(ask(client, 200, NO_BODY, "GET /audit?subject=person-1"), "entries.0.action",
                    LOOKS[i][1]);
    }
}
END_TEST

void add_tests(TCase *tests) {
    int databases = test_databases();
    tcase_add_loop_test(tests, the_first_start_makes_a_private_key_and_says_where, 0, databases);
    tcase_add_loop_test(tests, each_scope_opens_its_routes_and_no_others, 0, databases);
    tcase_add_loop_test(tests, a_door_camera_cannot_steer_the_decision, 0, databases);
    tcase_add_loop_test(tests, a_keys_default_modality_serves_for_probes, 0, databases);
    tcase_add_loop_test(tests, a_limited_key_stays_within_its_galleries, 0, databases);
    tcase_add_loop_test(tests, a_revoked_key_stops_at_once_and_no_secret_is_kept, 0, databases);
    tcase_add_loop_test(tests, a_key_over_its_rate_is_told_when_to_retry, 0, databases);
    tcase_add_loop_test(tests, the_trail_says_which_key_did_what, 0, databases);
    if (databases > TEST_POSTGRES)
        tcase_add_test(tests, a_daemon_that_has_lost_its_database_stops_matching);
    tcase_add_test(tests, every_look_at_a_persons_templates_is_in_their_trail);
}
