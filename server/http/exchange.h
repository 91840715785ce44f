/* One request and its reply, as plain data: all that the API sees of HTTP. One thread at a time
 * owns an exchange, so it needs no lock. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { HTTP_MAX_REPLY_HEADERS = 12, HTTP_PEER_SIZE = 46 };

/* Which pool of workers takes a request. Each has its own queue, so that a search never waits
 * behind the disk, or behind a picture that is slow to read. */
typedef enum { HTTP_LANE_MATCHING, HTTP_LANE_STORAGE, HTTP_LANE_LOADER, HTTP_LANES } HttpLane;

typedef struct {
    const char *method;
    const char *target;                                          /* path and query, still escaped */
    const char *authorization, *content_type, *content_encoding; /* NULL where absent */
    const char *api_key, *last_event_id, *origin;                /* likewise */
    const char *peer;
    /* The whole body, or the part of a streamed one that is not yet consumed. */
    const char *body;
    size_t body_size;
} HttpRequest;

/* How to take in a request that was admitted. */
typedef struct {
    HttpLane lane;
    int64_t owner; /* who sends it, never 0; workers and memory are shared fairly among owners */
    size_t body_limit; /* of a streamed body: the limit on what is held at once */
    bool streamed;
} HttpIntake;

typedef struct {
    unsigned status; /* 0 until there is a reply */
    const char *type;
    GBytes *body;
    bool streamed; /* `body` is only the first piece */
    int header_count;
    struct {
        const char *name;
        char *value;
    } headers[HTTP_MAX_REPLY_HEADERS];
} HttpReply;

typedef struct {
    HttpRequest request;
    HttpIntake intake;
    HttpReply reply;
    int64_t queued; /* when it last went to the workers, on the monotonic clock */
    void *call;     /* the application's own state */
} HttpExchange;

typedef enum { HTTP_BODY_TOO_LARGE, HTTP_QUEUE_FULL, HTTP_MEMORY_FULL, HTTP_STOPPING } HttpRefusal;

typedef enum {
    HTTP_PIECE_MORE,
    HTTP_PIECE_LATER, /* ask for the next at the server's next tick */
    HTTP_PIECE_LAST,
    HTTP_PIECE_FAILED,
} HttpPiece;

typedef struct {
    /* On a network thread, so these must neither block nor compute. */
    void (*admit)(HttpExchange *exchange, void *context);       /* sets the reply, or the intake */
    void (*refuse)(HttpExchange *exchange, HttpRefusal reason); /* sets the reply */
    void (*finish)(HttpExchange *exchange, bool delivered);     /* once for each admit() */

    /* On a worker. */
    size_t (*consume)(HttpExchange *exchange); /* bytes used of a streamed body; may reply */
    /* The body has ended. It sets the reply, or else another lane, in which it is called again. */
    void (*respond)(HttpExchange *exchange);
    HttpPiece (*produce)(HttpExchange *exchange, GBytes **piece); /* of a streamed reply */

    /* On the thread that calls http_server_tick(). If so, its transfers are dropped. */
    bool (*is_barred)(int64_t owner, void *context);

    void *context;
} HttpApplication;

/* Takes `body` over, and replaces any earlier one. `type` must outlive the reply. */
void http_reply_set(HttpReply *reply, unsigned status, const char *type, GBytes *body);

/* `name` must outlive the reply; `value` is copied. The first value of a name stays. */
void http_reply_add_header(HttpReply *reply, const char *name, const char *value);

void http_reply_clear(HttpReply *reply);
