/* One request, as handlers see it. dispatch.c makes and frees it, with all that it points to, so
 * handlers only borrow from it. */
#pragma once

#include "server/api/api.h"
#include "server/api/route.h"
#include "server/gallery/export.h"
#include "server/text/json_writer.h"

enum { REQUEST_ID_SIZE = 17 };

struct Call {
    Api *api;
    Service *service; /* within the key's filter; NULL until a worker has the request */
    HttpExchange *exchange;
    char id[REQUEST_ID_SIZE];
    int64_t started; /* monotonic */
    int64_t due;     /* monotonic: when a request with pictures is given up; else 0 */
    const Route *route;
    Key *key;
    Scope scope;
    Arguments arguments;
    const char *gallery; /* set where the route takes one, once the key is known to allow it */
    char **galleries;    /* the same for a search of several, of which `gallery` is the first */
    Engine *engine;
    Audit audit;
    GArray *decisions; /* of Audit, or NULL; they take its place if the request succeeds */
    bool audited;
    const ErrorSpec *failure;
    Export export;
    struct {
        bool open;     /* the limiter counts it */
        int64_t last;  /* the audit entry that was read last */
        int64_t spoke; /* when something was last sent; monotonic */
    } events;
    struct {
        size_t lines, added, repeated;
        size_t lines_in_doubt; /* the last line of a batch whose commit may have been made */
    } stream;                  /* how far an import is */
};

static inline const char *call_text(const Call *call, Parameter parameter) {
    return argument_text(&call->arguments, parameter);
}

static inline double call_number(const Call *call, Parameter parameter) {
    return argument_number(&call->arguments, parameter);
}

static inline bool call_flag(const Call *call, Parameter parameter) {
    return argument_flag(&call->arguments, parameter);
}

static inline bool call_has(const Call *call, Parameter parameter) {
    return argument_given(&call->arguments, parameter);
}

/* Whether the key may learn more than a decision. */
static inline bool call_sees_scores(const Call *call) {
    return scope_allows(call->scope, SCOPE_SEARCH);
}

/* It passes at `due`, when the key stops working, and when the daemon has drained. */
CfDeadline call_deadline(const Call *call);

/* Waits for the `bytes` of `claim`, and sets the rest of it. */
bool call_claim_memory(const Call *call, Claim *claim, GError **error);

void call_note_decision(Call *call, const Audit *decision);

/* Counts the time since `*since` towards a stage, and starts the next. */
void call_time_stage(const Call *call, Stage stage, int64_t *since);

/* Takes the engine that is now in force, and returns whether that is another. */
bool call_renew_engine(Call *call);

/* `after` of a list whose pages are numbered; 0 if it is absent. */
bool call_cursor(const Call *call, int64_t *cursor, GError **error);

/* An object that is open for members. Pass it to reply_send(), or free it. */
GString *reply_begin(void);

/* Closes the object, takes it over and makes it the reply. It gives true, for handlers. */
bool reply_send(Call *call, unsigned status, GString *json);

/* 204, and true. */
bool reply_send_nothing(Call *call);

/* Adds an array, each element an object that `put` fills. */
typedef void (*PutMembers)(GString *json, const void *item);
void reply_put_list(GString *json, const char *name, const GPtrArray *items, PutMembers put);

/* The last item of a page that another may follow, or NULL. */
const void *reply_page_end(const Call *call, const GPtrArray *page);

/* `next` of a list whose pages are numbered; 0 is null. */
void reply_put_cursor(GString *json, int64_t cursor);

/* In the form of the API that was called. The caller keeps `error`. */
void reply_error(Call *call, const GError *error);
