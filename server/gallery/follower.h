/* Keeps the view in step with the database, by replaying its change log.
 *
 * The database is the truth, and all that is in memory comes from it by this one path: a write
 * commits, catches up, and only then returns. Other daemons' writes arrive the same way. Each round
 * works on one snapshot, and one that fails half-way is simply made again.
 *
 * After a switch of model the old view is superseded. It goes on following keys, erasures and
 * edits, and so goes on serving, while the new indexes are loaded beside it.
 *
 * Threads: any thread that has written or missed something catches up itself. The follower's own
 * poller does so when PostgreSQL notifies it, and four times a second. Its loader loads the indexes
 * of a new model.
 *
 * Locks: `load_lock` is held while those are loaded, and `follow_lock` while catching up. Only the
 * holder of the second changes the view or its indexes. service.h has the order. */
#pragma once

#include "server/gallery/background.h"
#include "server/gallery/filter.h"
#include "server/gallery/next_model.h"
#include "server/gallery/view.h"

typedef struct Follower Follower;

/* It borrows its arguments. `max_staleness` is in microseconds. */
Follower *follower_new(Store *store, CurrentView *current, FilterCache *filters, NextModel *next,
                       int64_t max_staleness, Background background);

/* Loads the indexes, and starts the threads. */
bool follower_start(Follower *follower, GError **error);
void follower_free(Follower *follower); /* as background_join() */

/* Brings the view up to the change `wanted`, or (0) to the present. */
bool follower_catch_up(Follower *follower, int64_t wanted, GError **error);

/* The same, and if the model has been switched, waits until the view has the new one. */
bool follower_adopt_model(Follower *follower, int64_t wanted, GError **error);

/* As store_write(), and then catches up. A write whose catching up fails is still durable, and
 * searches are refused until that is made up. `committed` may be NULL. */
bool follower_write(Follower *follower, Work work, void *context, bool *committed, GError **error);

/* These three take no lock. Staleness is the microseconds since the view was known to be current.
 */
bool follower_check_health(const Follower *follower, GError **error);
int64_t follower_staleness(const Follower *follower);
bool follower_is_superseded(const Follower *follower);
