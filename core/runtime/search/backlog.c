#include "core/runtime/search/backlog.h"

#include "core/runtime/base/simd.h"

#include <math.h>

/* The excess differs a little from row to row, and a row measured in vain costs little. */
#define SURE_EXCESS 0.9f

/* The bound of a row that is measured or unwanted. It reaches no floor, not even -INFINITY. */
#define DROPPED NAN

static CfBounds measure(const CfBacklog *backlog, size_t row) {
    CfBounds bounds = backlog->kernel->measure(backlog->table, &backlog->list->query, row);
    if (bounds.upper >= cf_shortlist_floor(backlog->list))
        cf_shortlist_offer(backlog->list, &backlog->table->rows[row], bounds);
    return bounds;
}

static void sift(const CfBacklog *backlog, CfSurvivors *survivors) {
    backlog->kernel->sift(survivors, cf_shortlist_floor(backlog->list));
}

static void settle(const CfBacklog *backlog, CfSurvivors *survivors) {
    sift(backlog, survivors);
    for (const CfQueryGroup *group = backlog->refined ? NULL : backlog->list->query.first;
         group && survivors->count; group = group->next) {
        backlog->kernel->refine(backlog->table, group, survivors);
        sift(backlog, survivors);
    }
    for (size_t i = 0; i < survivors->count; i++)
        if (survivors->uppers[i] >= cf_shortlist_floor(backlog->list))
            measure(backlog, survivors->rows[i]);
    survivors->count = 0;
}

void cf_backlog_settle(CfBacklog *backlog) {
    settle(backlog, &backlog->waiting);
}

static void drop_unwanted(const CfBacklog *backlog, CfSurvivors *found) {
    while (found->count && found->rows[found->count - 1] >= backlog->table->count)
        found->count--;
    CfFilter filter = backlog->list->filter;
    if (!filter.accepts && !filter.skipped_kinds && !backlog->list->range)
        return;
    const CfRow *rows = backlog->table->rows;
    for (size_t i = 0; i < found->count; i++)
        if (!cf_shortlist_wants(backlog->list, &rows[found->rows[i]], found->uppers[i]))
            found->uppers[i] = DROPPED;
    sift(backlog, found);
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
static float bar_for(const CfSurvivors *found, size_t wanted) {
    size_t slice = found->count / wanted;
    float bar = INFINITY;
    for (size_t i = 0; i < wanted; i++) {
        float peak = highest(found->uppers + i * slice, slice);
        bar = peak < bar ? peak : bar;
    }
    return bar;
}

static float promising_bound(const CfBacklog *backlog) {
    return cf_shortlist_floor(backlog->list) + SURE_EXCESS * backlog->excess;
}

static void measure_best_first(CfBacklog *backlog, CfSurvivors *best, CfSurvivors *found) {
    for (size_t left = 2 * backlog->list->leaders.room; left && best->count; left--) {
        float upper = highest(best->uppers, best->count);
        if (upper < promising_bound(backlog))
            return;
        size_t i = 0;
        while (best->uppers[i] != upper)
            i++;
        backlog->excess = upper - measure(backlog, found->rows[best->rows[i]]).lower;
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

static void raise_floor(CfBacklog *backlog, CfSurvivors *found) {
    float bar = promising_bound(backlog), uppers[CF_CHUNK];
    if (highest(found->uppers, found->count) < bar)
        return;
    uint32_t places[CF_CHUNK];
    CfSurvivors best = {uppers, places, 0};
    list_places(found, &best);
    backlog->kernel->sift(&best, isinf(bar) ? bar_for(found, backlog->list->leaders.room) : bar);
    measure_best_first(backlog, &best, found);
    sift(backlog, found);
}

/* Leaves at least half of the room free, so that a row is sifted only a few times. */
static void make_room(CfBacklog *backlog) {
    sift(backlog, &backlog->waiting);
    if (backlog->waiting.count > backlog->room / 2)
        cf_backlog_settle(backlog);
}

void cf_backlog_add(CfBacklog *backlog, CfSweep *sweep) {
    CfSurvivors found = cf_sweep_found(sweep), *waiting = &backlog->waiting;
    drop_unwanted(backlog, &found);
    if (!found.count)
        return;
    raise_floor(backlog, &found);
    if (waiting->count + found.count > backlog->room)
        make_room(backlog);
    if (waiting->count + found.count > backlog->room)
        settle(backlog, &found);
    memcpy(waiting->uppers + waiting->count, found.uppers, found.count * sizeof *found.uppers);
    memcpy(waiting->rows + waiting->count, found.rows, found.count * sizeof *found.rows);
    waiting->count += found.count;
}
