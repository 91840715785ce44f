#include "core/runtime/search/pruner.h"

#include "core/runtime/base/simd.h"

#include <math.h>

/* The excess differs a little from row to row, and a row offered in vain costs little. */
#define SURE_EXCESS 0.9f

/* The bound of a row that is offered or unwanted. It reaches no cutoff, not even -INFINITY. */
#define DROPPED NAN

static CfBounds offer_row(const CfPruner *pruner, size_t row) {
    CfBounds bounds = pruner->scanner->tight_bounds(pruner->table, &pruner->list->query, row);
    if (bounds.upper >= cf_shortlist_cutoff(pruner->list))
        cf_shortlist_offer(pruner->list, &pruner->table->rows[row], bounds);
    return bounds;
}

static void prune(const CfPruner *pruner, CfSurvivors *survivors) {
    pruner->scanner->prune(survivors, cf_shortlist_cutoff(pruner->list));
}

static void finish_rows(const CfPruner *pruner, CfSurvivors *survivors) {
    prune(pruner, survivors);
    for (const CfQueryGroup *group = pruner->refined ? NULL : pruner->list->query.first;
         group && survivors->count; group = group->next) {
        if (cf_group_set_has(pruner->list->query.skipped, group->number))
            continue;
        pruner->scanner->refine(pruner->table, group, survivors);
        prune(pruner, survivors);
    }
    for (size_t i = 0; i < survivors->count; i++)
        if (survivors->uppers[i] >= cf_shortlist_cutoff(pruner->list))
            offer_row(pruner, survivors->rows[i]);
    survivors->count = 0;
}

void cf_pruner_finish(CfPruner *pruner) {
    finish_rows(pruner, &pruner->deferred);
}

static void drop_unwanted(const CfPruner *pruner, CfSurvivors *found) {
    while (found->count && found->rows[found->count - 1] >= pruner->table->count)
        found->count--;
    CfFilter filter = pruner->list->filter;
    if (!filter.accepts && !filter.skipped_kinds && !pruner->list->range)
        return;
    const CfRow *rows = pruner->table->rows;
    for (size_t i = 0; i < found->count; i++)
        if (!cf_shortlist_wants(pruner->list, &rows[found->rows[i]], found->uppers[i]))
            found->uppers[i] = DROPPED;
    prune(pruner, found);
}

CF_SIMD_CLONES
static float highest(const float *values, size_t count) {
    float peak = -INFINITY;
#pragma omp simd reduction(max : peak)
    for (size_t i = 0; i < count; i++)
        peak = values[i] > peak ? values[i] : peak;
    return peak;
}

/* A bound that `wanted` rows reach, and not many more: each of that many slices has one. */
static float bound_reached_by(const CfSurvivors *found, size_t wanted) {
    size_t slice = found->count / wanted;
    float bound = INFINITY;
    for (size_t i = 0; i < wanted; i++) {
        float peak = highest(found->uppers + i * slice, slice);
        bound = peak < bound ? peak : bound;
    }
    return bound;
}

static float promising_bound(const CfPruner *pruner) {
    return cf_shortlist_cutoff(pruner->list) + SURE_EXCESS * pruner->excess;
}

static void offer_best_first(CfPruner *pruner, CfSurvivors *best, CfSurvivors *found) {
    for (size_t left = 2 * pruner->list->top.room; left && best->count; left--) {
        float upper = highest(best->uppers, best->count);
        if (upper < promising_bound(pruner))
            return;
        size_t i = 0;
        while (best->uppers[i] != upper)
            i++;
        pruner->excess = upper - offer_row(pruner, found->rows[best->rows[i]]).lower;
        found->uppers[best->rows[i]] = DROPPED;
        best->uppers[i] = best->uppers[--best->count];
        best->rows[i] = best->rows[best->count];
    }
}

CF_SIMD_CLONES
static void list_places(const CfSurvivors *found, CfSurvivors *places) {
    memcpy(places->uppers, found->uppers, found->count * sizeof(float));
    for (uint32_t i = 0, count = found->count; i < count; i++)
        places->rows[i] = i;
    places->count = found->count;
}

static void raise_cutoff(CfPruner *pruner, CfSurvivors *found) {
    float bound = promising_bound(pruner), uppers[CF_CHUNK];
    if (highest(found->uppers, found->count) < bound)
        return;
    uint32_t places[CF_CHUNK];
    CfSurvivors best = {uppers, places, 0};
    list_places(found, &best);
    pruner->scanner->prune(&best,
                           isinf(bound) ? bound_reached_by(found, pruner->list->top.room) : bound);
    offer_best_first(pruner, &best, found);
    prune(pruner, found);
}

/* Leaves at least half of the room free, so that a row is pruned only a few times. */
static void make_room(CfPruner *pruner) {
    prune(pruner, &pruner->deferred);
    if (pruner->deferred.count > pruner->room / 2)
        cf_pruner_finish(pruner);
}

void cf_pruner_add(CfPruner *pruner, CfPass *pass) {
    CfSurvivors found = cf_pass_found(pass), *deferred = &pruner->deferred;
    if (!found.count)
        return;
    drop_unwanted(pruner, &found);
    if (!found.count)
        return;
    raise_cutoff(pruner, &found);
    if (deferred->count + found.count > pruner->room)
        make_room(pruner);
    bool in_cache = pruner->refined && !pruner->list->query.skipped;
    if (in_cache || deferred->count + found.count > pruner->room)
        finish_rows(pruner, &found);
    memcpy(deferred->uppers + deferred->count, found.uppers, found.count * sizeof *found.uppers);
    memcpy(deferred->rows + deferred->count, found.rows, found.count * sizeof *found.rows);
    deferred->count += found.count;
}
