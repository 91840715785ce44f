/* Takes the rows that survive one query's passes through the later stages, to its shortlist.
 *
 * The order matters only for speed. Rows that are likely to raise the cutoff get their tight bounds
 * at once, best first. The rest are deferred: a later cutoff prunes many of them unread, and
 * refining the others in one run lets their memory requests overlap. But a pass over all of a row's
 * bytes has just brought them into the cache, so its survivors are finished straight away.
 *
 * A pruner belongs to one thread, and borrows all that it points to. */
#pragma once

#include "core/runtime/search/scanner.h"
#include "core/runtime/search/shortlist.h"

typedef struct {
    const CfTable *table;
    const CfScanner *scanner;
    CfShortlist *list;
    bool refined; /* the passes give the fine bound already */
    CfSurvivors deferred;
    size_t room;  /* in `deferred` */
    float excess; /* of a pass's bound over a row's lower bound, as last seen; starts at 0 */
} CfPruner;

/* Takes over what a pass found, and overwrites it. */
void cf_pruner_add(CfPruner *pruner, CfPass *pass);

/* Finishes the deferred rows. */
void cf_pruner_finish(CfPruner *pruner);
