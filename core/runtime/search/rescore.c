/* Candidates are fetched in order of falling upper bound. The first round takes k of them; their
 * exact scores then rule out most of the rest. Exact copies are fetched once. */
#include "core/runtime/search/rescore.h"

#include <math.h>

enum { ROUND = 128 };

/* Candidates that are copies of each other. */
typedef struct {
    const CfCandidate *first, *end;
} Copies;

typedef struct {
    const float *query;
    double query_squared;
    size_t dimension;
    CfLeaders leaders; /* by exact score */
    const CfCandidate *next, *end;
    bool share_copies; /* not in a repeat, which must learn of each deleted copy */

    size_t count; /* in this round */
    Copies copies[ROUND];
    int64_t ids[ROUND];
    bool found[ROUND];
} Rescoring;

static float cosine_with(const float *a, double a_squared, const float *b, size_t dimension) {
    double lengths = sqrt(a_squared * cf_exact_dot(b, b, dimension));
    return lengths > 0 ? (float)(cf_exact_dot(a, b, dimension) / lengths) : 0;
}

float cf_cosine(const float *a, const float *b, size_t dimension) {
    return cosine_with(a, cf_exact_dot(a, a, dimension), b, dimension);
}

/* Takes the next candidate and its copies, and adds them to the round if one of them matters. */
static void take_copies(Rescoring *state) {
    const CfCandidate *first = state->next;
    bool matters = false;
    do {
        matters = matters || first->bounds.upper >=
                                 cf_leaders_floor_for(&state->leaders, state->next->subject);
    } while (++state->next < state->end && state->share_copies &&
             cf_candidates_are_copies(first, state->next));
    if (!matters)
        return;
    state->ids[state->count] = first->id;
    state->found[state->count] = false;
    state->copies[state->count++] = (Copies){first, state->next};
}

static bool plan_round(Rescoring *state, size_t limit) {
    float floor = cf_leaders_floor(&state->leaders);
    state->count = 0;
    while (state->count < limit && state->next < state->end && state->next->bounds.upper >= floor)
        take_copies(state);
    return state->count > 0;
}

static void score_round(Rescoring *state, const float *values, GArray *absent) {
    for (size_t i = 0; i < state->count; i++, values += state->dimension) {
        if (!state->found[i]) {
            g_array_append_val(absent, state->ids[i]);
            continue;
        }
        float score = cosine_with(state->query, state->query_squared, values, state->dimension);
        for (const CfCandidate *copy = state->copies[i].first; copy < state->copies[i].end; copy++)
            cf_leaders_offer(&state->leaders, (CfHit){copy->subject, copy->id, score});
    }
}

static bool run_rounds(Rescoring *state, CfSource source, GArray *absent, GError **error) {
    size_t most = MIN(ROUND, (size_t)(state->end - state->next));
    g_autofree float *values = g_new(float, most * state->dimension);
    for (size_t limit = MIN(ROUND, state->leaders.room); plan_round(state, limit); limit = ROUND) {
        if (!source.fetch(state->ids, state->count, values, state->found, source.context, error))
            return false;
        score_round(state, values, absent);
    }
    return true;
}

bool cf_rescore(CfShortlist *list, CfSearch *search, size_t dimension, CfSource source,
                GArray *absent, GError **error) {
    cf_shortlist_finish(list);
    Rescoring state = {.query = search->values,
                       .query_squared = cf_exact_dot(search->values, search->values, dimension),
                       .dimension = dimension,
                       .next = list->candidates,
                       .end = list->candidates + list->count,
                       .share_copies = absent->len == 0};
    bool ok = !list->out_of_memory && cf_leaders_init(&state.leaders, list->leaders.room);
    if (!ok)
        cf_set_error(error, CF_ERROR_NO_MEMORY, "no memory for a search's candidates");
    ok = ok && run_rounds(&state, source, absent, error);
    search->hit_count = cf_leaders_take(&state.leaders, search->hits);
    cf_leaders_clear(&state.leaders);
    return ok;
}
