/* Three real daemons on one PostgreSQL database, which are written to while things break. */
#include "tests/gallery/fixture.h"
#include "tests/support/daemon.h"

#include <pthread.h>
#include <stdatomic.h>

enum { DAEMONS = 3, SEEDS_EACH = 1000000 };

typedef struct {
    Daemon *daemon;
    Client *client;
    pthread_t thread;
    int seed;
    GArray *kept, *erased; /* the seeds whose last write was acknowledged */
    atomic_int settled;
    atomic_bool stop;
} Writer;

static const Reply *send_vector(Client *client, int seed, const char *target) {
    Vector vector = vector_of(seed);
    g_autofree char *text = g_base64_encode((const uint8_t *)vector.values, sizeof vector.values);
    g_autofree char *body = g_strdup_printf("{\"embedding\":\"%s\"}", text);
    client->header = "Content-Type: application/json";
    return ask(client, ANY_STATUS, (Span){body, strlen(body)}, "POST %s", target);
}

/* Every third subject is erased again. */
static bool write_one(Client *client, int seed) {
    g_autofree char *target = g_strdup_printf("/enroll?subject=%d", seed);
    long status = send_vector(client, seed, target)->status;
    if (status == 201 && seed % 3 == 0)
        status = ask(client, ANY_STATUS, NO_BODY, "DELETE /subjects/%d", seed)->status;
    ck_assert_msg(status < 300 || status == 503, "%s", client->reply.body->str);
    return status >= 200 && status < 300;
}

static void *write_on(void *context) {
    Writer *writer = context;
    for (; !writer->stop; writer->seed++) {
        if (!write_one(writer->client, writer->seed)) {
            g_usleep(20000);
            continue;
        }
        g_array_append_val(writer->seed % 3 ? writer->kept : writer->erased, writer->seed);
        writer->settled++;
    }
    return NULL;
}

static void start_writing(Writer *writer, const char *url) {
    writer->daemon =
        daemon_start((DaemonOptions){.db = url, .model = plain_model_path(FIRST_SIDE)});
    writer->client = client_new(writer->daemon->client->url, TEST_ADMIN_KEY);
    writer->stop = false;
    pthread_create(&writer->thread, NULL, write_on, writer);
}

static void stop_writing(Writer *writer) {
    writer->stop = true;
    pthread_join(writer->thread, NULL);
    client_free(writer->client);
}

static void await_progress(Writer *writers, int count) {
    for (Writer *writer = writers; writer < writers + count; writer++) {
        int wanted = writer->settled + 10;
        assert_soon(writer->settled >= wanted);
    }
}

static const Reply *identify(const Writer *on, int seed) {
    return send_vector(on->daemon->client, seed, "/identify?modality=photo&top_k=3");
}

static bool has_caught_up(const Writer *on, const char *url) {
    const Reply *reply = identify(on, 0);
    return reply->status == 200 && reply_number(reply, "searched") ==
                                       (double)query_integer(url, "SELECT count(*) FROM templates");
}

static void assert_answers(const Writer *writers, const GArray *seeds, bool present) {
    for (size_t i = 0; i < seeds->len; i++) {
        int seed = g_array_index(seeds, int, i);
        const Reply *first = identify(&writers[0], seed);
        ck_assert(present == (strtol(reply_text(first, "candidates.0.subject"), NULL, 10) == seed));
        for (int other = 1; other < DAEMONS; other++)
            ck_assert_str_eq(identify(&writers[other], seed)->body->str, first->body->str);
    }
}

static void assert_no_password(const Daemon *daemon) {
    g_autofree char *log = daemon_log(daemon);
    ck_assert(!strstr(log, "secret-"));
}

START_TEST(all_agree_after_a_kill_and_a_database_crash) {
    const char *url = test_postgres_database();
    ck_assert_ptr_nonnull(strstr(url, ":secret-"));
    Writer writers[DAEMONS] = {0}, *victim = &writers[DAEMONS - 1];
    for (int i = 0; i < DAEMONS; i++) {
        writers[i].seed = (i + 1) * SEEDS_EACH;
        writers[i].kept = g_array_new(false, false, sizeof(int));
        writers[i].erased = g_array_new(false, false, sizeof(int));
        start_writing(&writers[i], url);
    }
    await_progress(writers, DAEMONS);
    daemon_kill(victim->daemon);
    stop_writing(victim);
    daemon_free(victim->daemon);
    await_progress(writers, DAEMONS - 1);
    test_postgres_crash();
    daemon_await_log(writers[0].daemon, "following the database");
    test_postgres_restart();
    start_writing(victim, url);
    await_progress(writers, DAEMONS);

    for (int i = 0; i < DAEMONS; i++)
        stop_writing(&writers[i]);
    for (int i = 0; i < DAEMONS; i++)
        assert_soon(has_caught_up(&writers[i], url));
    for (int i = 0; i < DAEMONS; i++) {
        assert_answers(writers, writers[i].kept, true);
        assert_answers(writers, writers[i].erased, false);
    }
    for (int i = 0; i < DAEMONS; i++) {
        assert_no_password(writers[i].daemon);
        daemon_free(writers[i].daemon);
        g_array_unref(writers[i].kept);
        g_array_unref(writers[i].erased);
    }
}
END_TEST

void add_tests(TCase *tests) {
    test_postgres_serve();
    tcase_add_test(tests, all_agree_after_a_kill_and_a_database_crash);
}
