/* The thread that does a model switch: it embeds the crops again, puts the new model in force, and
 * then deletes the old model's vectors. The follower wakes it.
 *
 * It has no lock and shares no state of its own. The work to do is in the database, so all daemons
 * take part and a crash loses at most a batch. */
#pragma once

#include "server/gallery/follower.h"

typedef struct Reembedder Reembedder;

/* It borrows its arguments. `max_staleness` is the follower's. */
Reembedder *reembedder_new(Store *store, Follower *follower, NextModel *next, int64_t max_staleness,
                           Background background);
bool reembedder_start(Reembedder *reembedder, GError **error);
void reembedder_free(Reembedder *reembedder); /* as background_join() */
