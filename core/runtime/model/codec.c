#include "core/runtime/model/codec.h"

#include <float.h>
#include <string.h>

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "arrays are stored as they lie in memory");

enum { LARGEST_SIZE = 1 << 20 };

static void reject(CfCursor *parent, const char *name) {
    if (!parent->codec->bad_field)
        parent->codec->bad_field = name ? name : "list item";
}

static cJSON *put(CfCursor *parent, const char *name, cJSON *item) {
    if (name)
        cJSON_AddItemToObject(parent->node, name, item);
    else
        cJSON_AddItemToArray(parent->node, item);
    return item;
}

static cJSON *take(CfCursor *parent, const char *name, cJSON_bool (*has_type)(const cJSON *)) {
    cJSON *item = name ? cJSON_GetObjectItemCaseSensitive(parent->node, name)
                       : cJSON_GetArrayItem(parent->node, parent->index++);
    if (!has_type(item))
        reject(parent, name);
    return parent->codec->bad_field ? NULL : item;
}

bool cf_codec_has(const CfCursor *parent, const char *name, bool is_used) {
    return parent->codec->reading ? cJSON_GetObjectItemCaseSensitive(parent->node, name) != NULL
                                  : is_used;
}

CfCursor cf_codec_object(CfCursor *parent, const char *name) {
    cJSON *node = parent->codec->reading ? take(parent, name, cJSON_IsObject)
                                         : put(parent, name, cJSON_CreateObject());
    return (CfCursor){.codec = parent->codec, .node = node};
}

CfCursor cf_codec_list(CfCursor *parent, const char *name, int *count, int most) {
    if (!parent->codec->reading)
        return (CfCursor){.codec = parent->codec, .node = put(parent, name, cJSON_CreateArray())};
    cJSON *node = take(parent, name, cJSON_IsArray);
    *count = cJSON_GetArraySize(node);
    if (*count > most) {
        *count = 0;
        reject(parent, name);
    }
    return (CfCursor){.codec = parent->codec, .node = node};
}

/* Writes `value`, or reads one between the bounds into it. True if it read one. */
static bool number(CfCursor *parent, const char *name, double *value, double least, double most) {
    if (!parent->codec->reading) {
        put(parent, name, cJSON_CreateNumber(*value));
        return false;
    }
    const cJSON *item = take(parent, name, cJSON_IsNumber);
    if (!item || !(item->valuedouble >= least && item->valuedouble <= most)) {
        reject(parent, name);
        return false;
    }
    *value = item->valuedouble;
    return true;
}

void cf_codec_double(CfCursor *parent, const char *name, double *value) {
    number(parent, name, value, -DBL_MAX, DBL_MAX);
}

void cf_codec_float(CfCursor *parent, const char *name, float *value) {
    double wide = *value;
    if (number(parent, name, &wide, -FLT_MAX, FLT_MAX))
        *value = (float)wide;
}

void cf_codec_int(CfCursor *parent, const char *name, int *value, int most) {
    double wide = *value;
    if (number(parent, name, &wide, 0, most))
        *value = (int)wide;
}

void cf_codec_size(CfCursor *parent, const char *name, size_t *value) {
    double wide = (double)*value;
    if (number(parent, name, &wide, 0, LARGEST_SIZE))
        *value = (size_t)wide;
}

void cf_codec_bool(CfCursor *parent, const char *name, bool *value) {
    if (parent->codec->reading)
        *value = cJSON_IsTrue(take(parent, name, cJSON_IsBool));
    else
        put(parent, name, cJSON_CreateBool(*value));
}

void cf_codec_text(CfCursor *parent, const char *name, char *value, size_t size) {
    if (!parent->codec->reading) {
        put(parent, name, cJSON_CreateString(value));
        return;
    }
    const char *text = cJSON_GetStringValue(take(parent, name, cJSON_IsString));
    if (!text || !g_utf8_validate(text, -1, NULL) || g_strlcpy(value, text, size) >= size)
        reject(parent, name);
}

void cf_codec_floats(CfCursor *parent, const char *name, float *values, int count) {
    int found = count;
    CfCursor list = cf_codec_list(parent, name, &found, count);
    for (int i = 0; i < count; i++)
        cf_codec_float(&list, NULL, &values[i]);
}

int cf_codec_choice(CfCursor *parent, const char *name, int value, const char *const *names,
                    int count) {
    char text[32];
    g_strlcpy(text, names[value], sizeof text);
    cf_codec_text(parent, name, text, sizeof text);
    for (int i = 0; i < count; i++)
        if (strcmp(text, names[i]) == 0)
            return i;
    reject(parent, name);
    return value;
}

/* Writes `size` bytes of `data` with the arrays, or returns a copy of the next `size` unread. */
static void *array(CfCursor *parent, const char *name, const void *data, size_t size) {
    CfCodec *codec = parent->codec;
    if (codec->written && size)
        g_byte_array_append(codec->written, data, (guint)size);
    if (codec->reading && size > codec->unread_size)
        reject(parent, name);
    if (!codec->reading || codec->bad_field)
        return NULL;
    codec->unread += size;
    codec->unread_size -= size;
    return g_memdup2(codec->unread - size, size);
}

void cf_codec_matrix(CfCursor *parent, const char *name, CfMatrix *matrix) {
    int sides = 2;
    CfCursor shape = cf_codec_list(parent, name, &sides, sides);
    cf_codec_size(&shape, NULL, &matrix->rows);
    cf_codec_size(&shape, NULL, &matrix->columns);
    size_t count = matrix->rows * matrix->columns;
    float *read = array(parent, name, matrix->values, count * sizeof(float));
    if (read)
        matrix->values = read;
    const float *values = parent->codec->written ? matrix->values : read;
    if (values && !cf_all_finite(values, count))
        reject(parent, name);
}

void cf_codec_bytes(CfCursor *parent, const char *name, GBytes **bytes) {
    int size = *bytes ? (int)g_bytes_get_size(*bytes) : 0;
    cf_codec_int(parent, name, &size, G_MAXINT);
    void *read = array(parent, name, *bytes ? g_bytes_get_data(*bytes, NULL) : NULL, size);
    if (read)
        *bytes = g_bytes_new_take(read, size);
}
