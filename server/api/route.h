/* What a row of the route table (routes.c) says. */
#pragma once

#include "server/api/arguments.h"
#include "server/http/exchange.h"

typedef struct Call Call;

/* Sets the call's reply and gives true, or fails. It runs on a worker unless its route is public.
 */
typedef bool Handler(Call *call, GError **error);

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

/* In a path, the segment that holds the key, in place of a header. It is no parameter. */
#define KEY_IN_PATH "{secret}"

typedef struct {
    const char *method;
    const char *path;   /* {NAME} stands for one segment, which is that parameter */
    const char *action; /* names the route in metrics and the audit trail */
    Handler *handle;
    HttpPiece (*produce)(Call *call, GBytes **piece, GError **error); /* of a streamed reply */
    /* Set on CompreFace's routes, to the action of ours that stands for it in the audit trail. */
    const char *native_action;
    Scope scope;        /* public routes run on a network thread and read no parameters */
    bool whole_service; /* closed to keys that are limited to some galleries or by a filter */
    bool unaudited;     /* only its failures reach the audit trail */
    bool takes_frames;  /* `image` may be repeated */
    HttpLane lane;
    BodyKind body;
    ParameterSet parameters, required; /* with the one in the path */
} Route;
