#include "core/runtime/enrol/template_id.h"

#include <sodium.h>

enum { DIGEST_SIZE = CF_TEMPLATE_ID_SIZE / 2 };

static void hash_part(crypto_generichash_state *hash, const char *name, const void *data,
                      size_t size) {
    g_autofree char *heading = g_strdup_printf("%s %zu\n", name, size);
    crypto_generichash_update(hash, (const uint8_t *)heading, strlen(heading));
    crypto_generichash_update(hash, data, size);
}

char *cf_eyes_text(const CfPoint eyes[2]) {
    return g_strdup_printf("%g,%g,%g,%g", eyes[0].x, eyes[0].y, eyes[1].x, eyes[1].y);
}

void cf_template_id(const CfTemplateSource *source, char id[CF_TEMPLATE_ID_SIZE]) {
    crypto_generichash_state hash;
    crypto_generichash_init(&hash, NULL, 0, DIGEST_SIZE);
    hash_part(&hash, "subject", source->subject, strlen(source->subject));
    hash_part(&hash, "modality", source->modality, strlen(source->modality));
    g_autofree char *eyes = source->eyes ? cf_eyes_text(source->eyes) : NULL;
    if (eyes)
        hash_part(&hash, "eyes", eyes, strlen(eyes));
    for (int band = 0; band < CF_MAX_BANDS; band++) {
        GBytes *picture = source->pictures[band];
        g_autofree char *name = g_strjoin(".", "image", source->bands[band], NULL);
        if (picture)
            hash_part(&hash, name, g_bytes_get_data(picture, NULL), g_bytes_get_size(picture));
    }
    uint8_t digest[DIGEST_SIZE];
    crypto_generichash_final(&hash, digest, sizeof digest);
    sodium_bin2hex(id, CF_TEMPLATE_ID_SIZE, digest, sizeof digest);
}
