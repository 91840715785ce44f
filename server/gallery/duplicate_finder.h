/* The background thread that runs a DuplicateJob for each gallery that has been asked about.
 *
 * Requests and that thread meet under the finder's one lock. Only the thread touches a job, with
 * the lock released; after each step it copies the new pairs to where requests read them. The
 * lock is taken before the view's. */
#pragma once

#include "server/gallery/duplicate_pairs.h"
#include "server/gallery/view.h"

typedef struct DuplicateFinder DuplicateFinder;

/* It borrows both. The thread starts with the first request. */
DuplicateFinder *duplicate_finder_new(Store *store, CurrentView *current);
/* Waits for the step in hand. No request may be under way. */
void duplicate_finder_free(DuplicateFinder *finder);

typedef struct {
    GArray *pairs; /* of TemplatePair; the caller owns it */
    bool complete;
    double progress; /* from 0 to 1 */
} FoundPairs;

/* The pairs found so far, which when complete include all up to `max_chance`. It starts or updates
 * the job, and waits a few seconds at most for one that has little left to do. */
bool duplicate_finder_ask(DuplicateFinder *finder, GalleryIndex *index, Engine *engine,
                          double max_chance, FoundPairs *found, GError **error);
