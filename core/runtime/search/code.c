#include "core/runtime/search/code.h"

#include "core/runtime/search/quantize.h"

#include <sodium.h>

size_t cf_code_size(size_t dimension) {
    return cf_code_bytes(cf_group_count(dimension));
}

bool cf_code_encode(const float *values, size_t dimension, void *code) {
    /* The key need not be secret: two templates count as copies only if their bounds agree too. */
    static const uint8_t key[crypto_shorthash_KEYBYTES];
    crypto_shorthash((uint8_t *)code + offsetof(CfCode, fingerprint), (const uint8_t *)values,
                     dimension * sizeof *values, key);
    return cf_quantize(values, dimension, code);
}

float cf_cosine(const float *a, const float *b, size_t dimension) {
    return cf_exact_cosine(a, cf_exact_dot(a, a, dimension), b, dimension);
}
