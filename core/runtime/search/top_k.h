/* The k best subjects so far, each with its best hit: a binary min-heap in which a subject appears
 * once. It has no lock of its own. */
#pragma once

#include "core/runtime/search/entry.h"

typedef struct {
    CfHit *heap; /* the worst first */
    size_t count, room;
    uint32_t *tallies; /* of the subjects by hash, so that most lookups need not search the heap */
    unsigned hash_bits;
} CfTopK;

/* `room` is k, 1 or more. Fails only for lack of memory, and needs cf_top_k_clear() even then. */
bool cf_top_k_init(CfTopK *top, size_t room);
void cf_top_k_clear(CfTopK *top);

void cf_top_k_offer(CfTopK *top, CfHit hit);

/* A hit with a lower score changes nothing: for any subject, and for this one. */
float cf_top_k_cutoff(const CfTopK *top);
float cf_top_k_cutoff_for(const CfTopK *top, int64_t subject);

/* Moves them all to `hits`, best first, and returns how many. */
size_t cf_top_k_take(CfTopK *top, CfHit *hits);
