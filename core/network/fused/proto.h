/* Just enough of the protocol buffer encoding to walk an ONNX file in place. ONNX Runtime has
 * accepted the file before, and offers no way to read its graph. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A field's bytes, which may be a message, or its whole number. All zero if it is absent. */
typedef struct {
    const uint8_t *data;
    size_t size;
    int64_t number;
} CfProto;

/* Advances `message` past the next occurrence of `field`. */
bool cf_proto_next(CfProto *message, int field, CfProto *value);
CfProto cf_proto_get(CfProto message, int field, int index);

/* Stores up to `room` numbers of a repeated field, and says how many it has. */
int cf_proto_numbers(CfProto message, int field, int64_t *out, int room);

bool cf_proto_is(CfProto value, const char *text);

/* The text, interned. */
const char *cf_proto_name(CfProto value);
