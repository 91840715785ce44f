/* In the fourth pickle, each tensor is its name, its storage's key (a string of digits), the opcode
 * BINPERSID, an offset, and a tuple that is its shape. The fifth lists the keys in the order in
 * which the storages follow, each as a 64-bit count and the values. */
#include "core/runtime/network/formats/checkpoint.h"

#include <string.h>

enum { TENSOR_PICKLE = 3, KEY_PICKLE = 4 };

typedef struct {
    const uint8_t *at, *end;
    bool broken;
} Reader;

static const uint8_t *take(Reader *reader, uint64_t size) {
    reader->broken |= size > (uint64_t)(reader->end - reader->at);
    if (reader->broken)
        return NULL;
    reader->at += size;
    return reader->at - size;
}

static uint64_t take_number(Reader *reader, int size) {
    const uint8_t *bytes = take(reader, size);
    uint64_t number = 0;
    while (bytes && size--)
        number = number << 8 | bytes[size];
    return number;
}

typedef enum { OTHER, STRING, INTEGER, TUPLE, STORAGE, STOP } Kind;

typedef struct {
    Kind kind;
    uint64_t number; /* an integer, or a string's length */
    const char *text;
} Token;

static Token take_string(Reader *reader, int length_size) {
    uint64_t length = take_number(reader, length_size);
    const char *text = (const char *)take(reader, length);
    return (Token){text ? STRING : OTHER, length, text};
}

static Token take_token(Reader *reader) {
    int opcode = (int)take_number(reader, 1);
    if (opcode == 'X' || opcode == 'U')
        return take_string(reader, opcode == 'X' ? 4 : 1);
    if (opcode == 'K' || opcode == 'M' || opcode == 'J')
        return (Token){INTEGER, take_number(reader, opcode == 'K' ? 1 : opcode == 'M' ? 2 : 4)};
    if (opcode && strchr(")t\x85\x86\x87", opcode))
        return (Token){TUPLE};
    if (opcode == 'Q' || opcode == '.')
        return (Token){opcode == 'Q' ? STORAGE : STOP};
    if (opcode == 'c') /* a global's module and name, each on a line */
        for (int lines = 0; lines < 2 && !reader->broken;)
            lines += take_number(reader, 1) == '\n';
    else if (opcode == 0x8a) /* a long integer */
        take_string(reader, 1);
    else if (opcode && strchr("\x80qhrj", opcode)) /* the protocol, and the memo's slots */
        take(reader, opcode == 'r' || opcode == 'j' ? 4 : 1);
    else
        reader->broken |= !opcode || !strchr("(}]NRabesu\x88\x89", opcode);
    return (Token){OTHER};
}

typedef struct {
    CfTensor tensor;
    uint64_t count;
} Stored;

static Stored *take_shape(Reader *reader) {
    Stored *stored = g_new0(Stored, 1);
    stored->count = 1;
    reader->broken |= take_token(reader).number != 0; /* the offset */
    for (Token token; !reader->broken && (token = take_token(reader)).kind != TUPLE;) {
        if (token.kind != INTEGER)
            continue;
        reader->broken |= stored->tensor.rank == CF_MAX_RANK ||
                          !g_uint64_checked_mul(&stored->count, stored->count, token.number) ||
                          stored->count > G_MAXINT32;
        if (!reader->broken)
            stored->tensor.shape[stored->tensor.rank++] = (int64_t)token.number;
    }
    return stored;
}

typedef struct {
    Reader reader;
    const char *prefix;
    Token name, key;    /* the last that were seen */
    GPtrArray *order;   /* of the keys */
    GHashTable *stored; /* by key */
    GHashTable *keys;   /* by name */
} Walk;

static void note_tensor(Walk *walk, Token token) {
    size_t skip = strlen(walk->prefix);
    if (token.kind == STRING && token.number > skip && !memcmp(token.text, walk->prefix, skip))
        walk->name = (Token){STRING, token.number - skip, token.text + skip};
    else if (token.kind == STRING && token.number && g_ascii_isdigit(*token.text))
        walk->key = token;
    if (token.kind != STORAGE || !walk->name.text || !walk->key.text)
        return;
    g_hash_table_insert(walk->keys, g_strndup(walk->name.text, walk->name.number),
                        g_strndup(walk->key.text, walk->key.number));
    g_hash_table_insert(walk->stored, g_strndup(walk->key.text, walk->key.number),
                        take_shape(&walk->reader));
}

static void walk_pickles(Walk *walk) {
    for (int pickle = 0; pickle <= KEY_PICKLE && !walk->reader.broken;) {
        Token token = take_token(&walk->reader);
        if (pickle == TENSOR_PICKLE)
            note_tensor(walk, token);
        else if (pickle == KEY_PICKLE && token.kind == STRING)
            g_ptr_array_add(walk->order, g_strndup(token.text, token.number));
        pickle += token.kind == STOP;
    }
}

static void walk_storages(Walk *walk) {
    Reader *reader = &walk->reader;
    for (size_t i = 0; i < walk->order->len && !reader->broken; i++) {
        Stored *stored = g_hash_table_lookup(walk->stored, walk->order->pdata[i]);
        reader->broken |= !stored || take_number(reader, sizeof(int64_t)) != stored->count;
        if (stored)
            stored->tensor.values =
                take(reader, stored->tensor.rank ? stored->count * sizeof(float) : sizeof(int64_t));
    }
}

static GHashTable *new_table(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

GHashTable *cf_checkpoint_read(GBytes *file, const char *prefix, GError **error) {
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(file, &size);
    g_autoptr(GPtrArray) order = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) stored = new_table(), keys = new_table(), tensors = new_table();
    Walk walk = {{bytes, size ? bytes + size : bytes}, prefix, {0}, {0}, order, stored, keys};
    walk_pickles(&walk);
    walk_storages(&walk);
    GHashTableIter each;
    g_hash_table_iter_init(&each, keys);
    for (void *name, *key; g_hash_table_iter_next(&each, &name, &key);) {
        const CfTensor *tensor = g_hash_table_lookup(stored, key);
        walk.reader.broken |= !tensor->values;
        if (tensor->rank)
            g_hash_table_insert(tensors, g_strdup(name), g_memdup2(tensor, sizeof *tensor));
    }
    if (walk.reader.broken || walk.reader.at != walk.reader.end)
        return cf_fail_null(error, CF_ERROR_BAD_MODEL, "not a whole checkpoint of float tensors");
    return g_steal_pointer(&tensors);
}
