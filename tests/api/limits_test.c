/* The stated limits, and what happens at them. */
#include "tests/api/site.h"

#include <poll.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

START_TEST(an_oversized_body_or_picture_is_refused_with_the_limit) {
    g_autoptr(Daemon) daemon = site_start_with("--set=max_body=100K", "--set=max_pixels=40000");
    Client *client = daemon->client;
    g_autofree char *large = g_strnfill(3 << 20, 'x');
    static const char *const WAYS[] = {"Expect: 100-continue",
                                       "Expect:", "Transfer-Encoding: chunked"};
    for (size_t i = 0; i < G_N_ELEMENTS(WAYS); i++) {
        client->header = WAYS[i];
        assert_error(ask(client, 413, span_of(large), "POST /identify"), "too_large",
                     "102400 bytes");
    }
    assert_error(
        ask(client, 413, drawing_of(1, CF_SYNTHETIC_PHOTO, 0).jpeg, "POST /enroll?subject=a"),
        "too_large", "image: ");
}
END_TEST

static int start_upload(const Daemon *daemon, const char *head, size_t sent) {
    int wire = wire_open(daemon);
    g_autofree char *part = g_strnfill(sent, 'x');
    wire_send(wire, text_of("%s\r\n", head));
    wire_send(wire, part);
    return wire;
}

START_TEST(bodies_share_one_budget_and_those_without_a_key_take_none) {
    enum { SIZE = 700000 };
    g_autoptr(Daemon) daemon = site_start_with("--set=max_body=1M", "--set=memory_in_flight=1M");
    Client *client = daemon->client;
    int stranger = start_upload(
        daemon, "POST /identify HTTP/1.1\r\nHost: test\r\nContent-Length: 700001\r\n", SIZE);
    int holder = start_upload(daemon, wire_head("POST /identify", SIZE + 1), SIZE);
    assert_soon(metric(client, "crossface_body_bytes") == SIZE);
    g_autofree char *body = g_strnfill(SIZE, 'x');
    assert_error(ask(client, 503, span_of(body), "POST /detect"), "busy", "memory");
    ck_assert_ptr_nonnull(reply_header(client, "Retry-After"));
    wire_send(stranger, "x");
    wire_read(stranger, "401 Unauthorized");
    close(holder);
    assert_soon(metric(client, "crossface_body_bytes") == 0);
    ask(client, 422, span_of(body), "POST /detect");
}
END_TEST

START_TEST(a_reply_that_is_not_read_counts_against_the_budget) {
    g_autoptr(Daemon) daemon = site_start_with("--set=max_body=1M", "--set=memory_in_flight=1M");
    g_autofree char *note = g_strnfill(60000, 'x');
    Span body = span_of(text_of("{\"metadata\": {\"note\": \"%s\"}}", note));
    enum { SUBJECTS = 150 }; /* more than the sockets' buffers hold */
    for (int i = 0; i < SUBJECTS; i++)
        ask(daemon->client, 201, body, "POST /enroll?subject=%d&embedding=%s", i,
            escaped(embedding_of(i)));
    g_autoptr(Client) other =
        client_new(daemon->client->url, make_key(daemon->client, "name=other&scope=search"));
    int reader = start_upload(daemon, wire_head("GET /subjects?limit=1000", 0), 0);
    wire_read(reader, "200 OK");
    assert_error(ask(daemon->client, 503, NO_BODY, "GET /subjects"), "busy", "memory");
    ask(daemon->client, 200, NO_BODY, "GET /health");
    ask(other, 200, vector_body(1), "POST /identify?modality=photo&top_k=1");
    close(reader);
    assert_soon(ask(daemon->client, ANY_STATUS, NO_BODY, "GET /model")->status == 200);
}
END_TEST

static bool is_readable(int wire, int milliseconds) {
    return poll(&(struct pollfd){wire, POLLIN, 0}, 1, milliseconds) == 1;
}

START_TEST(a_client_that_trickles_is_dropped) {
    g_autoptr(Daemon) daemon = site_start_with("--set=upload_seconds=1");
    int in_headers = wire_open(daemon),
        in_body = start_upload(daemon, wire_head("POST /identify", 50000), 1);
    wire_send(in_headers, "GET /health HTTP/1.1\r\nHost: test\r\nSlow: ");
    while (!is_readable(in_headers, 50) || !is_readable(in_body, 50)) {
        wire_send(in_headers, "x");
        wire_send(in_body, "x");
    }
    ck_assert_str_eq(wire_read(in_headers, NULL), "");
    ck_assert_str_eq(wire_read(in_body, NULL), "");
    daemon_await_log(daemon, "delivered=no");
}
END_TEST

static int open_served(const Daemon *daemon) {
    int wire = wire_open(daemon);
    wire_send(wire, "GET /health HTTP/1.1\r\nHost: test\r\n\r\n");
    wire_read(wire, "\"ok\"");
    return wire;
}

START_TEST(connections_past_the_limit_wait_or_are_closed) {
    g_autoptr(Daemon) daemon = site_start_with("--set=connections=1", "--set=network_threads=1");
    int first = open_served(daemon), second = wire_open(daemon);
    wire_send(second, "GET /health HTTP/1.1\r\nHost: test\r\n\r\n");
    ck_assert(!is_readable(second, 100));
    close(first);
    wire_read(second, "\"ok\"");
    daemon_stop(daemon);
    g_autoptr(Daemon) strict = site_start_with("--set=connections_per_address=1");
    open_served(strict);
    ck_assert_str_eq(wire_read(wire_open(strict), NULL), "");
}
END_TEST

/* The only storage worker waits for a lock that the test holds on the database. */
START_TEST(a_full_queue_answers_503_and_holds_up_no_search) {
    g_autoptr(Daemon) daemon =
        site_start_with("--set=workers=1", "--set=queue=0", "--set=network_threads=1");
    sqlite3 *blocker = NULL;
    sqlite3_open(test_scratch_path("gallery.db"), &blocker);
    sqlite3_busy_timeout(blocker, 60000);
    ck_assert_int_eq(sqlite3_exec(blocker, "BEGIN IMMEDIATE", NULL, NULL, NULL), SQLITE_OK);
    int waiting = start_upload(daemon, wire_head("PUT /galleries/a", 0), 0);
    assert_soon(metric(daemon->client, "crossface_requests_in_flight") == 2);
    assert_error(ask(daemon->client, 503, NO_BODY, "PUT /galleries/b"), "busy", "queue");
    ck_assert_str_eq(reply_header(daemon->client, "Retry-After"), "1");
    ask(daemon->client, 200, vector_body(1), "POST /identify?modality=photo");
    sqlite3_close(blocker);
    wire_read(waiting, "201 Created");
    ask(daemon->client, 201, NO_BODY, "PUT /galleries/b");
}
END_TEST

START_TEST(a_disk_that_takes_no_more_gives_an_error_and_loses_nothing) {
    g_autoptr(Daemon) daemon = site_start_with(NULL);
    Client *client = daemon->client;
    import_vectors(client, 0, 1);
    ck_assert_int_eq(
        prlimit(daemon->pid, RLIMIT_FSIZE, &(struct rlimit){4096, RLIM_INFINITY}, NULL), 0);
    ck_assert_int_ge(ask(client, ANY_STATUS, vector_body(1), "POST /enroll?subject=a")->status,
                     500);
    ck_assert_int_eq(reply_count(ask(client, 200, vector_body(1), "POST /identify?modality=photo"),
                                 "candidates"),
                     1);
    prlimit(daemon->pid, RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}, NULL);
    ask(client, 201, vector_body(1), "POST /enroll?subject=a");
}
END_TEST

START_TEST(a_reply_of_too_many_candidates_is_refused) {
    g_autoptr(Daemon) daemon = site_start_with(NULL);
    g_autofree char *note = g_strnfill(60000, 'x');
    g_autoptr(GString) lines = vector_lines(model_id(daemon->client), 0, 1150);
    g_auto(GStrv) parts = g_strsplit(lines->str, "\"n\":", -1);
    g_autofree char *padded = g_strjoinv(text_of("\"note\":\"%s\",\"n\":", note), parts);
    ask(daemon->client, 200, span_of(padded), "POST /import");
    const char *search = "POST /identify?modality=photo";
    assert_error(ask(daemon->client, 413, vector_body(1), "%s&top_k=1150", search), "too_large",
                 "top_k: ");
    /* With face=all, the largest face is answered twice. */
    ask(daemon->client, 413, vector_body(1), "%s&top_k=600&face=all", search);
    ask(daemon->client, 200, vector_body(1), "%s&top_k=10&face=all", search);
}
END_TEST

START_TEST(a_half_closed_client_and_an_absolute_url_are_answered) {
    g_autoptr(Daemon) daemon = site_start_with(NULL);
    g_autoptr(GString) lines = vector_lines(model_id(daemon->client), 0, 2);
    const char *requests[][3] = {
        {"POST /import", lines->str, "\"imported\":2"},
        {"POST HTTP://test:80/identify?modality=photo", vector_body(1).data, "subject-1"},
        {"GET https://test/export", "", "subject-1"},
        {"GET http://test", "", "text/html"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++) {
        int wire = wire_open(daemon);
        const char *body = requests[i][1];
        wire_send(wire, text_of("%s\r\n%s", wire_head(requests[i][0], strlen(body)), body));
        shutdown(wire, SHUT_WR);
        ck_assert(g_str_has_prefix(wire_read(wire, requests[i][2]), "HTTP/1.1 200"));
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, an_oversized_body_or_picture_is_refused_with_the_limit);
    tcase_add_test(tests, bodies_share_one_budget_and_those_without_a_key_take_none);
    tcase_add_test(tests, a_reply_that_is_not_read_counts_against_the_budget);
    tcase_add_test(tests, a_client_that_trickles_is_dropped);
    tcase_add_test(tests, connections_past_the_limit_wait_or_are_closed);
    tcase_add_test(tests, a_full_queue_answers_503_and_holds_up_no_search);
    tcase_add_test(tests, a_disk_that_takes_no_more_gives_an_error_and_loses_nothing);
    tcase_add_test(tests, a_reply_of_too_many_candidates_is_refused);
    tcase_add_test(tests, a_half_closed_client_and_an_absolute_url_are_answered);
}
