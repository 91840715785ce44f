#include "core/cli/provenance.h"
#include "core/runtime/base/file.h"

#include <sodium.h>

/* They are spread evenly over the listing, so any sizeable part of it holds some. */
enum { NOTED_PICTURES = 64, HASH_DIGITS = 16 };

static const char NOTE[] = "picture_hashes";

/* NULL for a file that cannot be read, which measuring reports. */
static char *hash_of(const CfItem *item) {
    g_autoptr(GBytes) bytes = cf_file_read(item->entry->path, CF_PICTURE_MAX_FILE, NULL);
    if (!bytes || sodium_init() < 0)
        return NULL;
    uint8_t digest[crypto_generichash_BYTES_MIN];
    crypto_generichash(digest, sizeof digest, g_bytes_get_data(bytes, NULL),
                       g_bytes_get_size(bytes), NULL, 0);
    return sodium_bin2hex(g_malloc(HASH_DIGITS + 1), HASH_DIGITS + 1, digest, HASH_DIGITS / 2);
}

void note_training_pictures(CfModel *model, const CfDataset *dataset) {
    size_t total = dataset->items->len, count = MIN(total, NOTED_PICTURES);
    g_autoptr(GString) hashes = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *hash = hash_of(cf_dataset_item(dataset, i * total / count));
        if (hash)
            g_string_append_printf(hashes, "%s%s", hashes->len ? " " : "", hash);
    }
    cJSON_AddStringToObject(model->notes, NOTE, hashes->str);
}

const char *find_training_picture(const CfModel *model, const CfDataset *dataset, int part) {
    const char *hashes = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(model->notes, NOTE));
    for (size_t i = 0; hashes && i < dataset->items->len; i++) {
        const CfItem *item = cf_dataset_item(dataset, i);
        g_autofree char *hash = item->part == part ? hash_of(item) : NULL;
        if (hash && strstr(hashes, hash))
            return item->entry->path;
    }
    return NULL;
}
