/* Hashes of 64-bit ids. Ids are counters, times, or counters above a tag, so GLib's hashes, which
 * may keep only the low 32 bits, would give most of them one value. */
#pragma once

#include <glib.h>
#include <stdint.h>

static inline uint64_t cf_id_mix(uint64_t id) {
    uint64_t hash = id * UINT64_C(0x9E3779B97F4A7C15);
    return (hash ^ hash >> 32) * UINT64_C(0xD6E8FEB86659FD93);
}

/* For a GHashTable whose keys are ids in place of pointers. */
static inline guint cf_direct_id_hash(const void *id) {
    return cf_id_mix(GPOINTER_TO_SIZE(id)) >> 32;
}

/* For one whose keys point to ids. */
static inline guint cf_id_hash(const void *id) {
    return cf_id_mix(*(const uint64_t *)id) >> 32;
}
