#include "core/runtime/search/leaders.h"

#include <math.h>
#include <stdlib.h>

enum { TALLIES_PER_LEADER = 16 };

bool cf_leaders_init(CfLeaders *leaders, size_t room) {
    *leaders = (CfLeaders){.room = room};
    while (((size_t)1 << leaders->hash_bits) < room * TALLIES_PER_LEADER)
        leaders->hash_bits++;
    leaders->heap = malloc(room * sizeof(CfHit));
    leaders->tallies = calloc((size_t)1 << leaders->hash_bits, sizeof *leaders->tallies);
    return leaders->heap && leaders->tallies;
}

void cf_leaders_clear(CfLeaders *leaders) {
    free(leaders->heap);
    free(leaders->tallies);
    *leaders = (CfLeaders){0};
}

static uint32_t *tally(const CfLeaders *leaders, int64_t subject) {
    return &leaders->tallies[(uint64_t)subject * 0x9E3779B97F4A7C15U >> (64 - leaders->hash_bits)];
}

static CfHit *find(const CfLeaders *leaders, int64_t subject) {
    if (*tally(leaders, subject))
        for (CfHit *hit = leaders->heap; hit < leaders->heap + leaders->count; hit++)
            if (hit->subject == subject)
                return hit;
    return NULL;
}

static bool beats(const CfHit *a, const CfHit *b) {
    if (a->score != b->score)
        return a->score > b->score;
    return a->subject != b->subject ? a->subject < b->subject : a->id < b->id;
}

static void sink(CfLeaders *leaders, size_t place, CfHit hit) {
    CfHit *heap = leaders->heap;
    for (size_t child; (child = 2 * place + 1) < leaders->count; place = child) {
        child += child + 1 < leaders->count && beats(&heap[child], &heap[child + 1]);
        if (!beats(&hit, &heap[child]))
            break;
        heap[place] = heap[child];
    }
    heap[place] = hit;
}

static void push(CfLeaders *leaders, CfHit hit) {
    size_t place = leaders->count++;
    for (; place > 0 && beats(&leaders->heap[(place - 1) / 2], &hit); place = (place - 1) / 2)
        leaders->heap[place] = leaders->heap[(place - 1) / 2];
    leaders->heap[place] = hit;
}

void cf_leaders_offer(CfLeaders *leaders, CfHit hit) {
    CfHit *rival = find(leaders, hit.subject);
    if (!rival && leaders->count < leaders->room) {
        ++*tally(leaders, hit.subject);
        push(leaders, hit);
        return;
    }
    rival = rival ? rival : leaders->heap;
    if (!beats(&hit, rival))
        return;
    --*tally(leaders, rival->subject);
    ++*tally(leaders, hit.subject);
    sink(leaders, rival - leaders->heap, hit);
}

float cf_leaders_floor(const CfLeaders *leaders) {
    return leaders->count < leaders->room ? -INFINITY : leaders->heap[0].score;
}

float cf_leaders_floor_for(const CfLeaders *leaders, int64_t subject) {
    const CfHit *own = find(leaders, subject);
    return own ? own->score : cf_leaders_floor(leaders);
}

size_t cf_leaders_take(CfLeaders *leaders, CfHit *hits) {
    size_t count = leaders->count;
    while (leaders->count > 0) {
        --*tally(leaders, leaders->heap[0].subject);
        hits[--leaders->count] = leaders->heap[0];
        sink(leaders, 0, leaders->heap[leaders->count]);
    }
    return count;
}
