#include "tests/api/site.h"
#include "tests/cli/program.h"

#include <pthread.h>
#include <unistd.h>

/* A method is trained once, and its model kept with the drawn faces that the tests share. */
static const char *trained(const char *manifest, const char *method) {
    const char *path = test_scratch_path(text_of("faces/%s.model", method));
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        crossface(0, "train %s --method %s -o faces/%s.model", manifest, method, method);
    return path;
}

static Daemon *daemon_with(const char *model) {
    g_setenv("CROSSFACE_KEY", TEST_ADMIN_KEY, true);
    return daemon_start((DaemonOptions){.model = model});
}

#define LDSR trained("faces/train.csv", "ldsr")

START_TEST(a_second_run_sends_only_what_is_new) {
    g_autoptr(Daemon) daemon = daemon_with(LDSR);
    const char *url = daemon->client->url;
    edit_manifest("faces/train.csv", "^sketch.*\n", "", "faces/part.csv");
    assert_says(crossface(0, "import faces/part.csv --url %s/", url), "24 enrolled, 0 already");
    assert_says(crossface(0, "import faces/train.csv --url %s", url), "12 enrolled, 24 already");
    const Reply *reply = ask(daemon->client, 200, NO_BODY, "GET /galleries/default");
    ck_assert_double_eq(reply_number(reply, "templates"), 36);
    ck_assert_double_eq(reply_number(reply, "subjects"), 6);
}
END_TEST

START_TEST(refusals_are_listed_and_the_rest_is_enrolled_with_metadata) {
    g_autoptr(Daemon) daemon = daemon_with(LDSR);
    edit_manifest("faces/gallery.csv", "(eye2_y|\\d)$", "\\1,41", "faces/g.csv");
    edit_manifest("faces/g.csv", "eye2_y,41\n[^,]*", "eye2_y,age\ntrain.csv", "faces/g.csv");
    edit_manifest("faces/g.csv", ",subject-008,", ",a/b 50%,", "faces/g.csv");
    const Reply *reply =
        crossface(1, "import faces/g.csv --url %s --gallery 'a b' --metadata", daemon->client->url);
    assert_says(reply, "refused: faces/train.csv: ");
    assert_says(reply, "5 enrolled, 0 already there, 1 refused");
    reply = ask(daemon->client, 200, NO_BODY, "GET /subjects/a%%2Fb%%2050%%25?gallery=a%%20b");
    ck_assert_double_eq(reply_number(reply, "metadata.age"), 41);
}
END_TEST

START_TEST(captures_are_sent_as_bands) {
    g_autoptr(Daemon) daemon = daemon_with(trained("faces/bands-train.csv", "rtpp"));
    assert_says(crossface(0, "import faces/bands-gallery.csv --url %s", daemon->client->url),
                "6 enrolled");
    const Reply *reply = ask(daemon->client, 200, NO_BODY, "GET /subjects/subject-007");
    assert_text(reply, "templates.0.modality", "photo+nir");
}
END_TEST

/* With the two questions that come first, the import passes the key's burst. */
START_TEST(a_rate_limit_is_waited_out) {
    g_autoptr(Daemon) daemon = daemon_with(LDSR);
    const Reply *reply =
        ask(daemon->client, 201, NO_BODY, "POST /keys?name=slow&scope=enroll&rate=5");
    g_autofree char *line = g_strconcat(reply_text(reply, "key"), "\r\n", NULL);
    write_scratch("key", line);
    const char *url = daemon->client->url;
    assert_says(crossface(0, "import faces/gallery.csv --url %s --key-file key", url),
                "6 enrolled");
    assert_says(crossface(1, "import faces/train.csv --url %s --key-file key --patience 0", url),
                "429");
}
END_TEST

typedef struct {
    Client *client;
    int wire;
    double refusals;
} Blockage;

static double busy_replies(Client *client) {
    return metric(client, "crossface_requests_total{route=\"enroll\",outcome=\"busy\"}");
}

static void *clear_after_a_refusal(void *context) {
    const Blockage *blockage = context;
    while (busy_replies(blockage->client) <= blockage->refusals)
        g_usleep(10000);
    close(blockage->wire);
    return NULL;
}

/* An upload that never ends holds nearly all of the daemon's memory for bodies. */
START_TEST(a_busy_daemon_is_waited_for) {
    enum { HELD = (1 << 20) - 2000 };
    g_setenv("CROSSFACE_KEY", TEST_ADMIN_KEY, true);
    g_autoptr(Daemon) daemon = site_start_with("--set=max_body=1M", "--set=memory_in_flight=1M");
    Blockage blockage = {daemon->client, wire_open(daemon), 0};
    g_autofree char *part = g_strnfill(HELD, 'x');
    wire_send(blockage.wire, text_of("%s\r\n%s", wire_head("POST /identify", HELD + 1), part));
    assert_soon(metric(daemon->client, "crossface_body_bytes") == HELD);
    const char *import = text_of("import faces/gallery.csv --url %s", daemon->client->url);
    const Reply *reply = crossface(1, "%s --patience 0 --jobs 1", import);
    assert_says(reply, "answered 503");
    assert_says(reply, "0 enrolled, 0 already there, 0 refused");

    blockage.refusals = busy_replies(daemon->client);
    ck_assert_double_eq(blockage.refusals, 1);
    pthread_t clearer;
    ck_assert_int_eq(pthread_create(&clearer, NULL, clear_after_a_refusal, &blockage), 0);
    assert_says(crossface(0, "%s", import), "6 enrolled");
    pthread_join(clearer, NULL);
}
END_TEST

START_TEST(https_needs_a_trusted_certificate) {
    run_program((const char *[]){
        "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
        test_scratch_path("tls.key"), "-out", test_scratch_path("tls.crt"), NULL});
    g_autofree char *key = g_strconcat("--set=tls_key=", test_scratch_path("tls.key"), NULL);
    g_autofree char *certificate =
        g_strconcat("--set=tls_certificate=", test_scratch_path("tls.crt"), NULL);

    g_setenv("CROSSFACE_KEY", TEST_ADMIN_KEY, true);
    g_autoptr(Daemon) daemon =
        daemon_start((DaemonOptions){.model = LDSR, .arguments = {key, certificate}});
    const char *url = daemon->client->url;
    assert_says(crossface(1, "import faces/gallery.csv --url %s", url), "--ca-file");
    assert_says(crossface(0, "import faces/gallery.csv --url %s --ca-file tls.crt", url),
                "6 enrolled");
}
END_TEST

START_TEST(what_stops_an_import_is_named) {
    g_autoptr(Daemon) daemon = daemon_with(LDSR);
    g_autofree char *import = g_strdup_printf("import faces/photo --url %s", daemon->client->url);
    assert_says(crossface(1, "%s --modality x-ray", import), "no modality x-ray");
    assert_says(crossface(1, "%s --jobs 0", import), "--jobs");
    assert_says(crossface(1, "%s/console", import), "answered 404");
    g_setenv("CROSSFACE_KEY", "wrong", true);
    assert_says(crossface(1, "%s", import), "answered 401");
    daemon_stop(daemon);
    assert_says(crossface(1, "%s", import), "cannot reach");
    g_unsetenv("CROSSFACE_KEY");
    assert_says(crossface(1, "%s", import), "CROSSFACE_KEY");
}
END_TEST

/* The URL is judged before the manifest is read. That is missing, so nothing can be sent. */
START_TEST(plain_http_stays_on_this_machine) {
    g_setenv("CROSSFACE_KEY", "unused", true);
    assert_says(crossface(1, "import gone.csv --url http://crossface.invalid"), "unencrypted");
    assert_says(crossface(1, "import gone.csv --url ftp://localhost"), "https://HOST:PORT");
    assert_says(crossface(1, "import gone.csv --url crossface.invalid --allow-plain-http"),
                "gone.csv");
}
END_TEST

void add_tests(TCase *tests) {
    add_drawn_faces(tests, 12);
    tcase_add_test(tests, a_second_run_sends_only_what_is_new);
    tcase_add_test(tests, refusals_are_listed_and_the_rest_is_enrolled_with_metadata);
    tcase_add_test(tests, captures_are_sent_as_bands);
    tcase_add_test(tests, a_rate_limit_is_waited_out);
    tcase_add_test(tests, a_busy_daemon_is_waited_for);
    tcase_add_test(tests, https_needs_a_trusted_certificate);
    tcase_add_test(tests, what_stops_an_import_is_named);
    tcase_add_test(tests, plain_http_stays_on_this_machine);
}
