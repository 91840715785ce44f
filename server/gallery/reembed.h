/* Templates' crops, embedded for the model that is being switched to. The reembedder does
 * this for the templates that were there, and each write for those that it adds meanwhile: so no
 * stream of writes can keep a switch from ending. */
#pragma once

#include "server/gallery/engine.h"

/* The array owns all that these point to. */
typedef struct {
    int64_t template; /* 0 while it is not stored */
    GBytes *crop;
    int modality; /* an index in the next model */
    float *embedding;
    void *code;
    GError *obstacle; /* why there is no embedding */
} Reembedding;

GArray *reembeddings_new(void); /* the caller unrefs it */

/* Takes `crop` over, which may be NULL. */
void reembeddings_add(GArray *items, const Engine *next, int64_t template, const char *modality,
                      GBytes *crop);

/* Gives each its embedding or its obstacle, on all cores. */
void reembeddings_compute(GArray *items, const Engine *next);

/* Stores the outcome of those that are still pending, while the switch to `next` is running. */
void reembeddings_store(Txn *txn, const GArray *items, const Engine *next);

/* Whether templates are being embedded for the model in this row of `models`. */
static inline bool switch_is_running(const State *state, int64_t model) {
    return model && state->next_model == model && !state->stopped && !state->stale_generation;
}
