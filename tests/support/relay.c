#include "tests/support/relay.h"

#include "tests/support/test.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

enum { MOST_ENDS = 128, POLL_MILLISECONDS = 5 };

Relay test_relay;

/* A connection has the client's end at an even index and the server's after it. */
static struct {
    int socket;
    bool open, stalled;
} ends[MOST_ENDS];
static int listener;
static struct sockaddr_in server;
static bool has_cut;

static void accept_client(void) {
    int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC), i = 0;
    if (has_cut && test_relay.down_after_cut) {
        close(client);
        return;
    }
    while (ends[i].open)
        i += 2;
    int sockets[] = {client, socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    g_assert(i + 2 < MOST_ENDS);
    if (connect(sockets[1], (struct sockaddr *)&server, sizeof server) != 0)
        g_error("the relay cannot reach PostgreSQL");
    for (int side = 0; side < 2; side++) {
        setsockopt(sockets[side], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        ends[i + side].socket = sockets[side];
        ends[i + side].open = true;
        ends[i + side].stalled = false;
    }
}

static bool holds(const char *data, size_t size, const char *words) {
    return words && memmem(data, size, words, strlen(words));
}

static void pass_on(int from) {
    char data[65536];
    ssize_t size = read(ends[from].socket, data, sizeof data);
    const char *_Atomic *cut = from % 2 ? &test_relay.cut_reply : &test_relay.cut_request;
    if (size > 0 && !holds(data, size, *cut)) {
        if (holds(data, size, test_relay.stall_request)) {
            ends[from ^ 1].stalled = true;
            test_relay.stalling = true;
        }
        send(ends[from ^ 1].socket, data, size, MSG_NOSIGNAL);
        return;
    }
    if (size > 0) {
        *cut = NULL;
        has_cut = true;
    }
    for (int side = 0; side < 2; side++) {
        close(ends[from ^ side].socket);
        ends[from ^ side].open = false;
    }
}

static void *relay(G_GNUC_UNUSED void *unused) {
    for (;;) {
        struct pollfd ready[MOST_ENDS + 1] = {[MOST_ENDS] = {listener, POLLIN}};
        for (int i = 0; i < MOST_ENDS; i++) {
            bool held = ends[i].stalled && test_relay.stall_request;
            ready[i] = (struct pollfd){ends[i].open && !held ? ends[i].socket : -1, POLLIN};
        }
        poll(ready, G_N_ELEMENTS(ready), POLL_MILLISECONDS);
        while (test_relay.frozen)
            g_usleep(POLL_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
        for (int i = 0; i < MOST_ENDS; i++)
            if (ready[i].revents && ends[i].open)
                pass_on(i);
        if (ready[MOST_ENDS].revents)
            accept_client();
    }
    return NULL;
}

const char *test_relay_start(const char *url) {
    const char *colon = strrchr(url, ':');
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    server = own;
    server.sin_port = htons(strtol(colon + 1, NULL, 10));
    listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert(bind(listener, (struct sockaddr *)&own, sizeof own) == 0 &&
              listen(listener, 64) == 0);
    getsockname(listener, (struct sockaddr *)&own, &(socklen_t){sizeof own});
    pthread_t thread;
    pthread_create(&thread, NULL, relay, NULL);
    pthread_detach(thread);
    g_autofree char *through = g_strdup_printf("%.*s:%d%s?connect_timeout=2", (int)(colon - url),
                                               url, ntohs(own.sin_port), strchr(colon, '/'));
    return g_intern_string(through);
}
