/* Many requests at once. `make soak` runs the mixed ones at full size. */
#include "tests/api/site.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { THREADS = 6, PROBES = 6, QUESTIONS = 4 * PROBES, GALLERY_SIZE = 1000 };

/* Made before any thread starts, and then only read. */
static struct {
    const char *url;
    Drawing photos[PROBES];
    Span vectors[PROBES];
    const char *answers[QUESTIONS];
    Span lines;
    int rounds;
} plan;

static void make_plan(const Daemon *daemon) {
    plan.url = daemon->client->url;
    import_vectors(daemon->client, 0, GALLERY_SIZE);
    for (unsigned i = 0; i < PROBES; i++) {
        enrol_person(daemon->client, i);
        plan.photos[i] = drawing_of(i, CF_SYNTHETIC_PHOTO, 1);
        plan.vectors[i] = vector_body(i);
    }
    g_autoptr(GString) lines = vector_lines(model_id(daemon->client), 0, 5);
    plan.lines = span_of(g_intern_string(lines->str));
}

static const char *answer_to(Client *client, int question) {
    const Drawing *photo = &plan.photos[question % PROBES], *other = plan.photos;
    Part pair[] = {{"image", photo->jpeg},
                   {"eyes", span_of(photo->eyes)},
                   {"reference", other->jpeg},
                   {"reference_eyes", span_of(other->eyes)},
                   {0}};
    if (question / PROBES == 0)
        ask(client, 200, photo->jpeg, "POST /identify?modality=photo&eyes=%s", photo->eyes);
    else if (question / PROBES == 1)
        ask_with_parts(client, 200, pair, "/verify?modality=photo");
    else
        ask(client, 200, plan.vectors[question % PROBES],
            "POST /identify?modality=sketch&classifier=%s",
            question / PROBES == 2 ? "cosine" : "sparse");
    return client->reply.body->str;
}

enum { REQUESTS_IN_A_ROUND = 10 };

/* Writes go to the thread's own gallery and are undone, so that the searched one stays the same. */
static void play_round(Client *client, int thread, int round) {
    const Drawing *photo = &plan.photos[round % PROBES];
    for (int i = 0; i < 4; i++) {
        int question = (thread + 4 * round + 7 * i) % QUESTIONS;
        if (!g_str_equal(answer_to(client, question), plan.answers[question]))
            ck_abort_msg("question %d got another answer: %.600s", question,
                         client->reply.body->str);
    }
    ask(client, 201, photo->jpeg, "POST /enroll?gallery=%d&subject=%d&eyes=%s", thread, round,
        photo->eyes);
    ask(client, 200, plan.lines, "POST /import?gallery=%d", thread);
    ask(client, 200, NO_BODY, "GET /export?gallery=%d", thread);
    ask(client, 204, NO_BODY, "DELETE /galleries/%d", thread);
    ask(client, 422, (Span){photo->jpeg.data, 1000}, "POST /embed?modality=photo&eyes=%s",
        photo->eyes);
    if (round % 2)
        ask(client, 400, (Span){plan.vectors[0].data, 100}, "POST /verify");
    else
        ask(client, 200, NO_BODY, "GET /metrics");
}

typedef struct {
    pthread_t thread;
    int number;
    Client *client;
} Player;

static void *play(void *argument) {
    const Player *player = argument;
    for (int round = 0; round < plan.rounds; round++)
        play_round(player->client, player->number, round);
    return NULL;
}

static void play_together(int requests) {
    plan.rounds = (requests - 1) / (THREADS * REQUESTS_IN_A_ROUND) + 1;
    Player players[THREADS];
    for (int i = 0; i < THREADS; i++) {
        players[i] = (Player){.number = i, .client = client_new(plan.url, TEST_ADMIN_KEY)};
        pthread_create(&players[i].thread, NULL, play, &players[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(players[i].thread, NULL);
        client_free(players[i].client);
    }
}

static Daemon *start_and_ask_serially(int database) {
    /* Too little memory for two pictures at once, so that workers also wait for each other. */
    Daemon *daemon = daemon_start(
        (DaemonOptions){.db = test_database(database),
                        .model = calibrated_model_path(),
                        .arguments = {"--set=network_threads=2", "--set=picture_memory=3M",
                                      "--set=log_level=info"}});
    make_plan(daemon);
    for (int question = 0; question < QUESTIONS; question++)
        plan.answers[question] = g_intern_string(answer_to(daemon->client, question));
    return daemon;
}

START_TEST(parallel_answers_equal_serial_ones) {
    g_autoptr(Daemon) daemon = start_and_ask_serially(_i);
    play_together(300);
    assert_soon(metric(daemon->client, "crossface_body_bytes") == 0);
}
END_TEST

static atomic_bool switching;

static void *search_and_enrol(void *client) {
    const Drawing *photo = plan.photos;
    while (switching) {
        ask(client, 201, photo->jpeg, "POST /enroll?subject=a&eyes=%s", photo->eyes);
        const Reply *reply =
            ask(client, 200, photo->jpeg, "POST /identify?modality=photo&eyes=%s", photo->eyes);
        ck_assert_double_gt(reply_number(reply, "candidates.0.score"), 0.99);
    }
    return NULL;
}

START_TEST(no_picture_is_refused_while_the_model_changes) {
    /* On PostgreSQL, each switch waits this long for other daemons to leave the one before. */
    g_autoptr(Daemon) daemon =
        daemon_start((DaemonOptions){.db = test_database(_i),
                                     .model = calibrated_model_path(),
                                     .arguments = {"--set=max_staleness=2"}});
    plan.photos[0] = drawing_of(0, CF_SYNTHETIC_PHOTO, 0);
    g_autoptr(Client) client = client_new(daemon->client->url, TEST_ADMIN_KEY);
    pthread_t thread;
    switching = true;
    pthread_create(&thread, NULL, search_and_enrol, client);
    for (int round = 0; round < 6; round++)
        assert_text(
            switch_to(daemon->client, plain_model_path(round % 2 ? FIRST_SIDE : SECOND_SIDE)),
            "state", "none");
    switching = false;
    pthread_join(thread, NULL);
}
END_TEST

START_TEST(memory_stays_flat) {
    enum { STEPS = 10, WARM_STEPS = 3, ALLOWED_GROWTH = 4 << 20 };
    int requests = (int)strtol(g_getenv("SOAK_REQUESTS"), NULL, 10);
    g_autoptr(Daemon) daemon = start_and_ask_serially(TEST_SQLITE);
    double warm = 0, resident = 0;
    for (int step = 1; step <= STEPS; step++) {
        play_together(requests / STEPS);
        resident = metric(daemon->client, "process_resident_memory_bytes");
        warm = step <= WARM_STEPS ? resident : warm;
        printf("%7d requests: %.1f MiB resident\n", step * (requests / STEPS),
               resident / (1 << 20));
        fflush(stdout);
    }
    ck_assert_double_lt(resident, warm + ALLOWED_GROWTH);
}
END_TEST

void add_tests(TCase *tests) {
    if (g_getenv("SOAK_REQUESTS")) {
        tcase_set_timeout(tests, 0);
        tcase_add_test(tests, memory_stays_flat);
    } else {
        int databases = test_databases();
        tcase_add_loop_test(tests, parallel_answers_equal_serial_ones, 0, databases);
        tcase_add_loop_test(tests, no_picture_is_refused_while_the_model_changes, 0, databases);
    }
}
