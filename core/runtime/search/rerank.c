#include "core/runtime/search/rerank.h"

enum { ROUND = 128 };

/* Candidates that are copies of each other. */
typedef struct {
    const CfCandidate *first, *end;
} Copies;

typedef struct {
    const float *query;
    double query_squared;
    size_t dimension;
    CfTopK top; /* by exact score */
    const CfCandidate *next, *end;
    bool share_copies; /* not in a repeat, which must learn of each deleted copy */

    size_t count; /* in this round */
    Copies copies[ROUND];
    int64_t ids[ROUND];
    bool found[ROUND];
} Reranking;

/* Takes the next candidate and its copies, and adds them to the round if one of them matters. */
static void take_copies(Reranking *state) {
    const CfCandidate *first = state->next;
    bool matters = false;
    do {
        matters = matters ||
                  first->bounds.upper >= cf_top_k_cutoff_for(&state->top, state->next->subject);
    } while (++state->next < state->end && state->share_copies &&
             cf_candidates_are_copies(first, state->next));
    if (!matters)
        return;
    state->ids[state->count] = first->id;
    state->found[state->count] = false;
    state->copies[state->count++] = (Copies){first, state->next};
}

static bool plan_round(Reranking *state, size_t limit) {
    float cutoff = cf_top_k_cutoff(&state->top);
    state->count = 0;
    while (state->count < limit && state->next < state->end && state->next->bounds.upper >= cutoff)
        take_copies(state);
    return state->count > 0;
}

static void score_round(Reranking *state, const float *values, GArray *absent) {
    for (size_t i = 0; i < state->count; i++, values += state->dimension) {
        if (!state->found[i]) {
            g_array_append_val(absent, state->ids[i]);
            continue;
        }
        float score = cf_exact_cosine(state->query, state->query_squared, values, state->dimension);
        for (const CfCandidate *copy = state->copies[i].first; copy < state->copies[i].end; copy++)
            cf_top_k_offer(&state->top, (CfHit){copy->subject, copy->id, score});
    }
}

static bool run_rounds(Reranking *state, CfSource source, GArray *absent, GError **error) {
    size_t most = MIN(ROUND, (size_t)(state->end - state->next));
    g_autofree float *values = g_new(float, most * state->dimension);
    for (size_t limit = MIN(ROUND, state->top.room); plan_round(state, limit); limit = ROUND) {
        if (!source.fetch(state->ids, state->count, values, state->found, source.context, error))
            return false;
        score_round(state, values, absent);
    }
    return true;
}

bool cf_rerank(CfShortlist *list, CfSearch *search, size_t dimension, CfSource source,
               GArray *absent, GError **error) {
    cf_shortlist_finish(list);
    Reranking state = {.query = search->values,
                       .query_squared = cf_exact_dot(search->values, search->values, dimension),
                       .dimension = dimension,
                       .next = list->candidates,
                       .end = list->candidates + list->count,
                       .share_copies = absent->len == 0};
    bool ok = !list->out_of_memory && cf_top_k_init(&state.top, list->top.room);
    if (!ok)
        cf_set_error(error, CF_ERROR_NO_MEMORY, "no memory for a search's candidates");
    ok = ok && run_rounds(&state, source, absent, error);
    search->hit_count = cf_top_k_take(&state.top, search->hits);
    cf_top_k_clear(&state.top);
    return ok;
}
