#include "core/network/fused/proto.h"

#include <glib.h>
#include <string.h>

enum { VARINT = 0, FIXED_64 = 1, DELIMITED = 2 };

static CfProto take(CfProto *rest, uint64_t size) {
    CfProto taken = {rest->data, MIN(size, rest->size), 0};
    *rest = (CfProto){rest->data + taken.size, rest->size - taken.size, 0};
    return taken;
}

static uint64_t take_varint(CfProto *rest) {
    uint64_t number = 0, byte = 0x80;
    for (int shift = 0; byte & 0x80 && rest->size > 0 && shift < 64; shift += 7) {
        byte = *take(rest, 1).data;
        number |= (byte & 0x7f) << shift;
    }
    return number;
}

bool cf_proto_next(CfProto *message, int field, CfProto *value) {
    while (message->size > 0) {
        uint64_t key = take_varint(message), type = key & 7;
        if (type == VARINT)
            *value = (CfProto){.number = take_varint(message)};
        else
            *value = take(message, type == DELIMITED  ? take_varint(message)
                                   : type == FIXED_64 ? 8
                                                      : 4);
        if (key >> 3 == (uint64_t)field)
            return true;
    }
    *value = (CfProto){0};
    return false;
}

CfProto cf_proto_get(CfProto message, int field, int index) {
    CfProto value = {0};
    for (int i = 0; i <= index; i++)
        cf_proto_next(&message, field, &value);
    return value;
}

int cf_proto_numbers(CfProto message, int field, int64_t *out, int room) {
    int count = 0;
    for (CfProto value; cf_proto_next(&message, field, &value);)
        do {
            int64_t number = value.data ? (int64_t)take_varint(&value) : value.number;
            if (count++ < room)
                out[count - 1] = number;
        } while (value.size > 0);
    return count;
}

bool cf_proto_is(CfProto value, const char *text) {
    return value.size == strlen(text) && (value.size == 0 || !memcmp(value.data, text, value.size));
}

const char *cf_proto_name(CfProto value) {
    g_autofree char *text = g_strndup((const char *)value.data, value.size);
    return g_intern_string(text);
}
