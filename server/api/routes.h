/* The route table: all that the API offers, as data. */
#pragma once

#include "server/api/arguments.h"
#include "server/http/exchange.h"

typedef struct Call Call;

typedef enum {
    BODY_FIELDS,   /* parameters, of at most FIELDS_BODY_LIMIT bytes */
    BODY_PICTURES, /* parameters with pictures, up to `max_body` */
    BODY_MODEL,    /* a model file, up to `memory_in_flight` */
    BODY_LINES,    /* NDJSON of any length; parameters come in the query alone */
} BodyKind;

enum { FIELDS_BODY_LIMIT = 1 << 20, LINE_LIMIT = 8 << 20 };

/* What a line of /export and /import may hold, and what it must. */
#define LINE_REQUIRED (TAKES(SUBJECT) | TAKES(MODALITY) | TAKES(MODEL) | TAKES(EMBEDDING))
#define LINE_PARAMETERS                                                                            \
    (LINE_REQUIRED | TAKES(ID) | TAKES(METADATA) | TAKES(TEMPLATE_METADATA) | TAKES(CROP) |        \
     TAKES(FINGERPRINT) | TAKES(CREATED) | TAKES(SUBJECT_CREATED))

typedef struct {
    const char *method;
    const char *path;   /* {NAME} stands for one segment, which is that parameter */
    const char *action; /* names the route in metrics and the audit trail */
    bool (*handle)(Call *call, GError **error);
    HttpPiece (*produce)(Call *call, GBytes **piece, GError **error); /* of a streamed reply */
    /* Set on CompreFace's routes, to the action of ours that stands for it in the audit trail. */
    const char *stands_for;
    Scope scope;        /* public routes run on a network thread and read no parameters */
    bool whole_service; /* closed to keys that are limited to some galleries */
    bool unaudited;
    bool takes_frames;
    HttpLane lane;
    BodyKind body;
    ParameterSet parameters, required; /* with the one in the path */
} Route;

extern const Route ROUTES[];
extern const size_t ROUTE_COUNT;

/* `path` is still escaped. HEAD finds the route for GET. */
const Route *route_find(const char *method, Span path, GError **error);

/* The methods that `path` takes, as an Allow header lists them. */
char *route_methods(Span path);

/* Reads all the parameters of a request to `route` into zeroed `arguments`. */
bool route_read_arguments(const Route *route, const HttpRequest *request, Arguments *arguments,
                          GError **error);
