/* What a restore would change, found by reading alone. */
#pragma once

#include "server/store/rows.h"
#include "server/store/txn.h"

/* Inside a snapshot of each: `live` is NULL where there is no database
 * yet, and `erasures` holds those that neither need have. */
void store_compare_with_backup(Db *live, Db *backup, const GArray *erasures,
                               RestorePreview *preview);
