#include "core/runtime/model/model_file.h"

#include "core/runtime/base/file.h"
#include "core/runtime/model/built_in.h"
#include "core/runtime/model/layout.h"

#include <sodium.h>
#include <string.h>

#define MAGIC "CROSSFACE MODEL\n"
#define LARGEST_FILE ((size_t)2 << 30)

enum { CHECKSUM_SIZE = 32, LARGEST_HEADER = 1 << 20 };

/* Then the header, the arrays, and a BLAKE2b checksum of all that precedes it. */
typedef struct {
    char magic[sizeof MAGIC - 1];
    uint32_t format, header_size;
} Preamble;

static void checksum(const uint8_t *data, size_t size, uint8_t out[CHECKSUM_SIZE]) {
    /* sodium_init() picks the SIMD form of the hash, and the portable one serves without it. */
    G_GNUC_UNUSED int started = sodium_init();
    crypto_generichash(out, CHECKSUM_SIZE, data, size, NULL, 0);
}

GBytes *cf_model_encode(const CfModel *model) {
    GByteArray *file = g_byte_array_new();
    g_autoptr(cJSON) header = cf_layout_write(model, file);
    g_autofree char *text = cJSON_PrintUnformatted(header);
    Preamble preamble = {"", CF_MODEL_FORMAT, (uint32_t)strlen(text)};
    memcpy(preamble.magic, MAGIC, sizeof preamble.magic);
    g_byte_array_prepend(file, (const guint8 *)text, preamble.header_size);
    g_byte_array_prepend(file, (const guint8 *)&preamble, sizeof preamble);
    uint8_t sum[CHECKSUM_SIZE];
    checksum(file->data, file->len, sum);
    return g_byte_array_free_to_bytes(g_byte_array_append(file, sum, sizeof sum));
}

static bool read_preamble(const uint8_t *data, size_t size, Preamble *preamble, GError **error) {
    if (size < sizeof *preamble + CHECKSUM_SIZE || memcmp(data, MAGIC, strlen(MAGIC)) != 0)
        return cf_fail(error, CF_ERROR_BAD_MODEL, "not a Crossface model");
    memcpy(preamble, data, sizeof *preamble);
    if (preamble->format > CF_MODEL_FORMAT)
        return cf_fail(error, CF_ERROR_BAD_MODEL,
                       "model format %u is newer than this program's %d; upgrade Crossface",
                       preamble->format, CF_MODEL_FORMAT);
    uint8_t sum[CHECKSUM_SIZE];
    checksum(data, size - CHECKSUM_SIZE, sum);
    if (memcmp(sum, data + size - CHECKSUM_SIZE, CHECKSUM_SIZE) != 0)
        return cf_fail(error, CF_ERROR_BAD_MODEL,
                       "the model is damaged or cut short: its checksum does not match");
    if (preamble->header_size > MIN(LARGEST_HEADER, size - sizeof *preamble - CHECKSUM_SIZE))
        return cf_fail(error, CF_ERROR_BAD_MODEL, "the model is damaged: its header is too long");
    return true;
}

/* Templates are tied to the id, so a model must not pass for another. */
static bool check_id(CfModel *model, GError **error) {
    g_autofree char *claimed = g_strdup(model->id);
    return cf_model_seal(model, error) &&
           (strcmp(claimed, model->id) == 0 ||
            cf_fail(error, CF_ERROR_BAD_MODEL, "its 'id' is not the hash of its contents"));
}

CfModel *cf_model_decode(GBytes *bytes, GError **error) {
    size_t size = 0;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    Preamble preamble;
    if (!read_preamble(data, size, &preamble, error))
        return NULL;
    const char *text = (const char *)data + sizeof preamble;
    g_autoptr(cJSON) header = NULL;
    if (g_utf8_validate_len(text, preamble.header_size, NULL))
        header = cJSON_ParseWithLength(text, preamble.header_size);
    size_t start = sizeof preamble + preamble.header_size;
    g_autoptr(GError) cause = NULL;
    g_autoptr(CfModel) model =
        cf_layout_read(header, data + start, size - start - CHECKSUM_SIZE, &cause);
    if (!model || !check_id(model, &cause))
        return cf_fail_null(error, CF_ERROR_BAD_MODEL, "the model is damaged: %s", cause->message);
    if (model->recipe.preprocessing > CF_PREPROCESSING)
        return cf_fail_null(error, CF_ERROR_BAD_MODEL,
                            "the model prepares pictures in a way that is newer than this program; "
                            "upgrade Crossface");
    if (preamble.format == 2) /* its axes were in the program */
        cf_add_built_in_axes(model);
    return g_steal_pointer(&model);
}

bool cf_model_save(const CfModel *model, const char *path, GError **error) {
    g_autoptr(GBytes) bytes = cf_model_encode(model);
    if (g_bytes_get_size(bytes) > LARGEST_FILE)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "the model passes the limit of 2 GiB");
    return cf_file_write(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

bool cf_model_is_named(const char *name) {
    return g_strv_contains((const char *[]){"built-in", "network", "basic", NULL}, name);
}

CfModel *cf_model_open(const char *name, const char *network, GError **error) {
    if (!name || strcmp(name, "built-in") == 0)
        return cf_built_in_model(network, error);
    if (strcmp(name, "network") == 0)
        return cf_network_model(network, error);
    if (strcmp(name, "basic") == 0)
        return cf_basic_model(error);
    g_autoptr(GBytes) bytes = cf_file_read(name, LARGEST_FILE, error);
    if (!bytes)
        return NULL;
    CfModel *model = cf_model_decode(bytes, error);
    if (!model)
        g_prefix_error(error, "%s: ", name);
    return model;
}

cJSON *cf_model_describe(const CfModel *model) {
    return cf_layout_write(model, NULL);
}
