/* What one thread does with the rows that pass one query's sweeps.
 *
 * The few that are likely to raise the floor are measured at once. The rest wait: a later floor
 * drops many of them unread, and reading the others in one run lets the memory requests overlap. */
#pragma once

#include "core/runtime/search/kernel.h"
#include "core/runtime/search/shortlist.h"

typedef struct {
    const CfTable *table;
    const CfKernel *kernel;
    CfShortlist *list;
    bool refined; /* the sweeps give the fine bound already */
    CfSurvivors waiting;
    size_t room;  /* in `waiting` */
    float excess; /* of a sweep's bound over a row's lower bound, as last seen; starts at 0 */
} CfBacklog;

/* Takes over what a sweep found, and overwrites it. */
void cf_backlog_add(CfBacklog *backlog, CfSweep *sweep);

/* Offers the shortlist every waiting row that is still in reach. */
void cf_backlog_settle(CfBacklog *backlog);
