#include "core/runtime/search/top_k.h"

#include <math.h>
#include <stdlib.h>

enum { TALLIES_PER_HIT = 16 };

bool cf_top_k_init(CfTopK *top, size_t room) {
    *top = (CfTopK){.room = room};
    while (((size_t)1 << top->hash_bits) < room * TALLIES_PER_HIT)
        top->hash_bits++;
    top->heap = malloc(room * sizeof(CfHit));
    top->tallies = calloc((size_t)1 << top->hash_bits, sizeof *top->tallies);
    return top->heap && top->tallies;
}

void cf_top_k_clear(CfTopK *top) {
    free(top->heap);
    free(top->tallies);
    *top = (CfTopK){0};
}

static uint32_t *tally(const CfTopK *top, int64_t subject) {
    return &top->tallies[(uint64_t)subject * 0x9E3779B97F4A7C15U >> (64 - top->hash_bits)];
}

static CfHit *find(const CfTopK *top, int64_t subject) {
    if (*tally(top, subject))
        for (CfHit *hit = top->heap; hit < top->heap + top->count; hit++)
            if (hit->subject == subject)
                return hit;
    return NULL;
}

static bool beats(const CfHit *a, const CfHit *b) {
    if (a->score != b->score)
        return a->score > b->score;
    return a->subject != b->subject ? a->subject < b->subject : a->id < b->id;
}

static void sink(CfTopK *top, size_t place, CfHit hit) {
    CfHit *heap = top->heap;
    for (size_t child; (child = 2 * place + 1) < top->count; place = child) {
        child += child + 1 < top->count && beats(&heap[child], &heap[child + 1]);
        if (!beats(&hit, &heap[child]))
            break;
        heap[place] = heap[child];
    }
    heap[place] = hit;
}

static void push(CfTopK *top, CfHit hit) {
    size_t place = top->count++;
    for (; place > 0 && beats(&top->heap[(place - 1) / 2], &hit); place = (place - 1) / 2)
        top->heap[place] = top->heap[(place - 1) / 2];
    top->heap[place] = hit;
}

void cf_top_k_offer(CfTopK *top, CfHit hit) {
    CfHit *rival = find(top, hit.subject);
    if (!rival && top->count < top->room) {
        ++*tally(top, hit.subject);
        push(top, hit);
        return;
    }
    rival = rival ? rival : top->heap;
    if (!beats(&hit, rival))
        return;
    --*tally(top, rival->subject);
    ++*tally(top, hit.subject);
    sink(top, rival - top->heap, hit);
}

float cf_top_k_cutoff(const CfTopK *top) {
    return top->count < top->room ? -INFINITY : top->heap[0].score;
}

float cf_top_k_cutoff_for(const CfTopK *top, int64_t subject) {
    const CfHit *own = find(top, subject);
    return own ? own->score : cf_top_k_cutoff(top);
}

size_t cf_top_k_take(CfTopK *top, CfHit *hits) {
    size_t count = top->count;
    while (top->count > 0) {
        --*tally(top, top->heap[0].subject);
        hits[--top->count] = top->heap[0];
        sink(top, 0, top->heap[top->count]);
    }
    return count;
}
