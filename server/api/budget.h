/* The memory for decoded pictures, which workers share, waiting their turn.
 *
 * Claims are granted in order, but for two rules that keep one key from stalling the others. A key
 * that holds some gets more only up to 3/4 of the limit, and when it gives some back, its waiting
 * claims go to the end of the line. A slow picture may hold the line up for a long time, so a quick
 * one that would wait draws on a reserve, of an eighth of the limit on top of it.
 *
 * Any worker may call these; `lock` guards all. */
#pragma once

#include "core/runtime/base/deadline.h"

#include <pthread.h>
#include <stdint.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t limit, used, reserve_used;
    GQueue waiting, granted; /* of Claims */
} Budget;

/* The caller owns it, and sets the first four members. */
typedef struct {
    int64_t key;
    size_t bytes;
    bool is_quick;
    CfDeadline deadline;
    Budget *budget; /* NULL until it is granted */
    bool from_reserve;
} Claim;

void budget_init(Budget *budget, size_t limit);
void budget_destroy(Budget *budget);

/* More than the limit is CF_ERROR_TOO_LARGE. A thread gives one back before it takes another. */
bool budget_take(Budget *budget, Claim *claim, GError **error);

/* Does nothing unless the claim was granted. */
void budget_give_back(Claim *claim);
