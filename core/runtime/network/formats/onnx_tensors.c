/* Protocol buffers, with the field numbers of onnx.proto. OpenVINO reads these files too, but its
 * C API gives no weights back. */
#include "core/runtime/network/onnx.h"

enum { MODEL_GRAPH = 7, GRAPH_INITIALIZER = 5 };
enum { TENSOR_SIDE = 1, TENSOR_TYPE = 2, TENSOR_FLOATS = 4, TENSOR_NAME = 8, TENSOR_BYTES = 9 };

typedef struct {
    const uint8_t *next, *end;
} Message;

typedef struct {
    uint64_t number, value; /* for nested bytes, the value is their count */
    Message nested;
} Member;

static uint64_t take_varint(Message *message) {
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && message->next < message->end; shift += 7) {
        number |= (uint64_t)(*message->next & 127) << shift;
        if (*message->next++ < 128)
            break;
    }
    return number;
}

/* The messages that are walked hold only integers and nested bytes. */
static bool take_member(Message *message, Member *member) {
    if (message->next == message->end)
        return false;
    uint64_t key = take_varint(message), value = take_varint(message);
    size_t size = key % 8 == 2 ? MIN(value, (size_t)(message->end - message->next)) : 0;
    *member = (Member){key / 8, value, {message->next, message->next + size}};
    message->next += size;
    return true;
}

static void add_tensor(GHashTable *tensors, Message message) {
    CfTensor tensor = {0};
    Message name = {0};
    for (Member member; take_member(&message, &member);)
        if (member.number == TENSOR_SIDE && tensor.rank < CF_MAX_RANK)
            tensor.shape[tensor.rank++] = (int64_t)member.value;
        else if (member.number == TENSOR_TYPE)
            tensor.type = (CfElementType)(member.value - 1);
        else if (member.number == TENSOR_FLOATS || member.number == TENSOR_BYTES)
            tensor.values = member.nested.next;
        else if (member.number == TENSOR_NAME)
            name = member.nested;
    if (name.next)
        g_hash_table_insert(tensors, g_strndup((const char *)name.next, name.end - name.next),
                            g_memdup2(&tensor, sizeof tensor));
}

GHashTable *cf_onnx_tensors(GBytes *file) {
    GHashTable *tensors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const uint8_t *bytes = g_bytes_get_data(file, NULL);
    Message model = {bytes, bytes + g_bytes_get_size(file)};
    for (Member graph; take_member(&model, &graph);)
        for (Member part; graph.number == MODEL_GRAPH && take_member(&graph.nested, &part);)
            if (part.number == GRAPH_INITIALIZER)
                add_tensor(tensors, part.nested);
    return tensors;
}
