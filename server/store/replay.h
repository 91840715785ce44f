/* Repeats recorded erasures on galleries that have been put back to an earlier moment, by a restore
 * or by copying a backup over the database.
 *
 * An erased subject loses every template that it had at that moment, except those that were moved
 * away before the erasure. These go to the subject that they had at last, if that is known, and
 * else to one named "unnamed-N", since the erased name must not come back. */
#pragma once

#include "server/store/txn.h"

/* Before the galleries are put back: from the id of each template that was moved after `moment` to
 * its Subject. The caller owns the table. */
GHashTable *store_owners_of_moved(Db *db, int64_t moment);

/* Repeats the erasures with ids above `after`, on galleries that stand as they did at `moment`.
 * `owners` may be NULL. */
void store_replay_erasures(Txn *txn, int64_t after, int64_t moment, GHashTable *owners);
