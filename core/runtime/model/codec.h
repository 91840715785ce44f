/* A two-way mapping between C fields and JSON, with float arrays kept beside it. One sequence of
 * calls both writes and reads a layout, so the two cannot drift apart. After a field fails to
 * read, later calls do nothing. */
#pragma once

#include "core/runtime/base/json.h"
#include "core/runtime/linalg/matrix.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    GByteArray *written; /* where arrays go; NULL leaves them out */
    bool reading;
    const uint8_t *unread; /* the arrays not yet read */
    size_t unread_size;
    const char *bad_field; /* the first that was missing or out of range */
} CfCodec;

/* A place in the JSON. In a list, `name` is NULL and each call takes the next item. */
typedef struct {
    CfCodec *codec;
    cJSON *node;
    int index;
} CfCursor;

/* Whether a field that an earlier format lacks is to be mapped: `is_used` when writing. One that is
 * not used stays out of the JSON, so that an earlier model keeps its id. */
bool cf_codec_has(const CfCursor *parent, const char *name, bool is_used);

CfCursor cf_codec_object(CfCursor *parent, const char *name);

CfCursor cf_codec_list(CfCursor *parent, const char *name, int *count, int most);

void cf_codec_double(CfCursor *parent, const char *name, double *value);
void cf_codec_float(CfCursor *parent, const char *name, float *value);
void cf_codec_int(CfCursor *parent, const char *name, int *value, int most);
void cf_codec_size(CfCursor *parent, const char *name, size_t *value);
void cf_codec_bool(CfCursor *parent, const char *name, bool *value);
void cf_codec_text(CfCursor *parent, const char *name, char *value, size_t size);
void cf_codec_floats(CfCursor *parent, const char *name, float *values, int count);

/* Stored as names[value]; gives the value read, or `value` when writing. */
int cf_codec_choice(CfCursor *parent, const char *name, int value, const char *const *names,
                    int count);

/* The shape goes in the JSON, and the values, which must be finite, with the arrays. */
void cf_codec_matrix(CfCursor *parent, const char *name, CfMatrix *matrix);

/* The size goes in the JSON, and the bytes with the arrays. */
void cf_codec_bytes(CfCursor *parent, const char *name, GBytes **bytes);
