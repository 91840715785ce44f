/* Every parameter of the API. A name means the same on each route that takes it. */
#pragma once

#include "server/api/scope.h"

#include <stdint.h>

typedef enum {
    P_IMAGE,
    P_EYES,
    P_FRAME_EYES,
    P_EMBEDDING,
    P_MODALITY,
    P_REFERENCE,
    P_REFERENCE_EYES,
    P_REFERENCE_EMBEDDING,
    P_REFERENCE_MODALITY,
    P_TEMPLATE,
    P_REFERENCE_TEMPLATE,
    P_TEMPLATE_GALLERY,
    P_MODEL,
    P_FACE,
    P_GALLERY,
    P_SUBJECT,
    P_ID,
    P_DERIVE_ID,
    P_METADATA,
    P_TEMPLATE_METADATA,
    P_CHECK_DUPLICATE,
    P_TOP_K,
    P_FALSE_MATCH_RATE,
    P_THRESHOLD,
    P_FILTER,
    P_CLASSIFIER,
    P_NAME,
    P_NEW_NAME,
    P_INTO,
    P_REPLACE,
    P_ALL_GALLERIES,
    P_BAND,
    P_AFTER,
    P_CONTAINS,
    P_LIMIT,
    P_KEEP_CROPS,
    P_CROPS,
    P_CROP,
    P_PREVIEW,
    P_FINGERPRINT,
    P_CREATED,
    P_SUBJECT_CREATED,
    P_FILE,
    P_SCOPE,
    P_GALLERIES,
    P_RATE,
    P_KEY,
    P_ACTION,
    P_LIVE,
    P_LIVE_AT_NIGHT,
    P_EXPIRES,
    P_LIVENESS,
    /* Only CompreFace's routes take the rest. */
    P_FACE_LIMIT,
    P_PREDICTION_COUNT,
    P_DET_PROB_THRESHOLD,
    P_DETECT_FACES,
    P_FACE_PLUGINS,
    P_STATUS,
    P_PAGE,
    P_SIZE,
    P_IMAGE_IDS,
    PARAMETER_COUNT,
} Parameter;

typedef uint64_t ParameterSet;
_Static_assert(PARAMETER_COUNT <= 64, "a ParameterSet has one bit for each");

#define PARAMETER_BIT(parameter) ((ParameterSet)1 << (parameter))
#define TAKES(name) PARAMETER_BIT(P_##name)

typedef enum {
    TYPE_NAME,    /* text that can stand in a path: not empty, "." or ".." */
    TYPE_TEXT,    /* UTF-8 with no control characters */
    TYPE_CHOICE,  /* one of `choices`, in any letter case */
    TYPE_NAMES,   /* a JSON array of names, or names between commas */
    TYPE_OBJECT,  /* a JSON object */
    TYPE_BOOLEAN, /* true or false; also 1 or 0 */
    TYPE_INTEGER,
    TYPE_NUMBER,
    TYPE_TIME,   /* RFC 3339 */
    TYPE_EYES,   /* x1,y1,x2,y2, as text or as a JSON array */
    TYPE_BASE64, /* base64 wherever it comes */
    TYPE_FILE,   /* the raw body or a multipart part, and elsewhere base64 */
} ParameterType;

typedef struct {
    const char *name;
    ParameterType type;
    const char *summary;
    double minimum, maximum;    /* of a number */
    double fallback;            /* of a number or boolean that is absent */
    const char *const *choices; /* ends with NULL */
    bool has_bands;             /* NAME.BAND is taken too */
    Scope scope;                /* the least that may send it */
} ParameterSpec;

extern const ParameterSpec PARAMETERS[PARAMETER_COUNT];
