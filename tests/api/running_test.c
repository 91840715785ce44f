/* Starting, listening, reporting and stopping. */
#include "tests/api/site.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static void assert_will_not_start(const char *argument, const char *variable, const char *words) {
    g_autofree char *text = daemon_run((DaemonOptions){.model = calibrated_model_path(),
                                                       .arguments = {argument},
                                                       .variable = variable},
                                       1);
    ck_assert_msg(strstr(text, words), "%s", text);
}

START_TEST(an_unsafe_or_impossible_start_is_refused) {
    assert_will_not_start("--listen=0.0.0.0:0", NULL, "allow_plain_http");
    assert_will_not_start("--listen=8080", NULL, "HOST:PORT");
    assert_will_not_start("--set=tls_key=a.pem", NULL, "both tls_certificate and tls_key");
    assert_will_not_start("--model=gone.model", NULL, "gone.model");
    assert_will_not_start(NULL, "CROSSFACE_ADMIN_KEY=short", "at least 16");
    assert_will_not_start("--set=key_file=no/folder", "CROSSFACE_ADMIN_KEY=", "key_file: ");
    daemon_free(site_start_with("--listen=0.0.0.0:0", "--set=allow_plain_http=true"));
    g_autoptr(Daemon) daemon = site_start_with(NULL);
    ask(daemon->client, 200, NO_BODY, "GET /whoami");
    assert_will_not_start(text_of("--listen=%s", daemon->client->url + strlen("http://")), NULL,
                          "in use");
    assert_will_not_start(NULL, NULL, "another");
}
END_TEST

START_TEST(https_needs_tls_1_2_or_later) {
    const char *certificate = test_scratch_path("certificate.pem");
    run_program((const char *[]){"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                                 "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test",
                                 "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
                                 test_scratch_path("key.pem"), "-out", certificate, NULL});
    g_autoptr(Daemon) daemon =
        site_start_with("--set=tls_certificate=certificate.pem", "--set=tls_key=key.pem");
    static const long VERSIONS[] = {CURL_SSLVERSION_TLSv1_3,
                                    CURL_SSLVERSION_TLSv1_2 | CURL_SSLVERSION_MAX_TLSv1_2,
                                    CURL_SSLVERSION_TLSv1_0 | CURL_SSLVERSION_MAX_TLSv1_1};
    for (unsigned i = 0; i < G_N_ELEMENTS(VERSIONS); i++) {
        g_autoptr(Client) client = client_new(daemon->client->url, TEST_ADMIN_KEY);
        curl_easy_setopt(client->curl, CURLOPT_CAINFO, certificate);
        curl_easy_setopt(client->curl, CURLOPT_SSLVERSION, VERSIONS[i]);
        curl_easy_setopt(client->curl, CURLOPT_SSL_CIPHER_LIST, "DEFAULT:@SECLEVEL=0");
        ask(client, i < 2 ? 201 : 0, vector_body(i), "POST /enroll?subject=a");
    }
    g_autoptr(Client) plain =
        client_new(text_of("http%s", daemon->client->url + strlen("https")), NULL);
    ask(plain, 0, NO_BODY, "GET /health");
    daemon_stop(daemon);
    g_autofree char *text = daemon_run(
        (DaemonOptions){.arguments = {"--set=tls_certificate=key.pem", "--set=tls_key=key.pem"}},
        1);
    ck_assert_msg(strstr(text, "must be a PEM certificate"), "%s", text);
}
END_TEST

START_TEST(sigterm_lets_a_request_finish_and_takes_no_more) {
    g_autoptr(Daemon) daemon = site_start_with(NULL);
    Span body = vector_body(1);
    int wire = wire_open(daemon);
    wire_send(wire, text_of("%sExpect: 100-continue\r\n\r\n",
                            wire_head("POST /enroll?subject=a", body.size)));
    wire_read(wire, "100 Continue");
    ask(daemon->client, 200, NO_BODY, "GET /health");
    kill(daemon->pid, SIGTERM);
    assert_soon(ask(daemon->client, ANY_STATUS, NO_BODY, "GET /health")->status != 200);
    assert_error(&daemon->client->reply, "unavailable", "stopping");
    wire_send(wire, body.data);
    wire_read(wire, "201 Created");
    daemon_stop(daemon);
    g_autoptr(Daemon) again = site_start_with("--set=drain_seconds=0");
    ask(again->client, 200, NO_BODY, "GET /subjects/a");
    wire_send(wire_open(again), text_of("%s\r\n", wire_head("POST /enroll", 1)));
    assert_soon(metric(again->client, "crossface_requests_in_flight") == 2);
    daemon_stop(again);
}
END_TEST

START_TEST(systemd_is_told_when_it_is_ready_and_stopping) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, test_scratch_path("notify"), sizeof address.sun_path);
    int manager = socket(AF_UNIX, SOCK_DGRAM, 0);
    ck_assert_int_eq(bind(manager, (struct sockaddr *)&address, sizeof address), 0);
    g_autoptr(Daemon) daemon =
        daemon_start((DaemonOptions){.model = calibrated_model_path(),
                                     .variable = text_of("NOTIFY_SOCKET=%s", address.sun_path)});
    wire_read(manager, "READY=1");
    ask(daemon->client, 200, NO_BODY, "GET /health");
    daemon_stop(daemon);
    wire_read(manager, "STOPPING=1");
}
END_TEST

START_TEST(metrics_count_requests_and_time_each_stage) {
    g_autoptr(Daemon) daemon = site_start_with("--set=network_threads=1");
    Client *client = daemon->client;
    enrol_person(client, 1);
    ask(client, 404, NO_BODY, "GET /subjects/somebody");
    ck_assert(metric(client, "crossface_templates") == 1);
    ck_assert(metric(client,
                     "crossface_requests_total{route=\"get_subject\",outcome=\"not_found\"}") == 1);
    ck_assert(metric(client, "crossface_request_seconds_bucket{route=\"enroll\",le=\"+Inf\"}") ==
              1);
    static const char *const STAGES[] = {"detect", "embed", "crop", "search", "store"};
    for (size_t i = 0; i < G_N_ELEMENTS(STAGES); i++)
        ck_assert(
            metric(client, text_of("crossface_stage_seconds_count{stage=\"%s\"}", STAGES[i])) == 1);
    ck_assert(!strstr(client->reply.body->str, "somebody"));
    ck_assert(reply_number(ask(client, 200, NO_BODY, "GET /status"), "routes.enroll.count") == 1);
}
END_TEST

START_TEST(files_are_private_and_pages_carry_their_policy) {
    umask(0);
    g_autoptr(Daemon) daemon = site_start_with(NULL);
    const char *backup = reply_text(ask(daemon->client, 201, NO_BODY, "POST /backup"), "path");
    const char *paths[] = {backup, test_scratch_path("gallery.db"),
                           test_scratch_path("gallery.db-wal"),
                           test_scratch_path("gallery.db.backups")};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        struct stat status;
        ck_assert_msg(stat(paths[i], &status) == 0 && !(status.st_mode & 077), "%s", paths[i]);
    }
    ask(daemon->client, 200, NO_BODY, "GET /");
    ck_assert(
        strstr(reply_header(daemon->client, "Content-Security-Policy"), "default-src 'none'"));
    ask(daemon->client, 405, NO_BODY, "GET /identify");
    ck_assert_str_eq(reply_header(daemon->client, "Allow"), "POST");
    ck_assert_str_eq(reply_header(daemon->client, "Cache-Control"), "no-store");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, an_unsafe_or_impossible_start_is_refused);
    tcase_add_test(tests, https_needs_tls_1_2_or_later);
    tcase_add_test(tests, sigterm_lets_a_request_finish_and_takes_no_more);
    tcase_add_test(tests, systemd_is_told_when_it_is_ready_and_stopping);
    tcase_add_test(tests, metrics_count_requests_and_time_each_stage);
    tcase_add_test(tests, files_are_private_and_pages_carry_their_policy);
}
