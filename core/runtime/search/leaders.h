/* The best subjects so far, each with its best hit. */
#pragma once

#include "core/runtime/search/entry.h"

typedef struct {
    CfHit *heap; /* the worst first */
    size_t count, room;
    uint32_t *tallies; /* of the subjects by hash, so that most lookups need not search the heap */
    unsigned hash_bits;
} CfLeaders;

/* `room` is 1 or more. Fails only for lack of memory. */
bool cf_leaders_init(CfLeaders *leaders, size_t room);
void cf_leaders_clear(CfLeaders *leaders);

void cf_leaders_offer(CfLeaders *leaders, CfHit hit);

/* A hit with a lower score changes nothing: for any subject, and for this one. */
float cf_leaders_floor(const CfLeaders *leaders);
float cf_leaders_floor_for(const CfLeaders *leaders, int64_t subject);

/* Moves them all to `hits`, best first, and returns how many. */
size_t cf_leaders_take(CfLeaders *leaders, CfHit *hits);
