/* On PostgreSQL, the id of each daemon's last commit. It settles a commit whose answer was lost. */
#pragma once

#include "server/store/db.h"

void store_save_receipt(Db *db, int64_t writer, int64_t receipt);
int64_t store_receipt(Db *db, int64_t writer); /* or 0 */

/* Forgets the daemons that have not written since `time`. */
void store_prune_receipts(Db *db, int64_t time);
