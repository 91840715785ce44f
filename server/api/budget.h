/* The memory for decoded pictures, which workers share, waiting their turn.
 *
 * Claims are granted in order, but for two rules that keep one key from stalling the others. A key
 * that holds some gets more only up to 3/4 of the limit, and when it gives some back, its waiting
 * claims go to the end of the line. Any worker may call these; `lock` guards all. */
#pragma once

#include "core/runtime/base/error.h"

#include <pthread.h>
#include <stdint.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t limit, used;
    GQueue waiting, granted; /* of Claims */
} Budget;

/* The caller owns it, and sets the first two members. */
typedef struct {
    int64_t key;
    size_t bytes;
    Budget *budget; /* NULL until it is granted */
} Claim;

void budget_init(Budget *budget, size_t limit);
void budget_destroy(Budget *budget);

/* More than the limit is CF_ERROR_TOO_LARGE. A thread gives one back before it takes another. */
bool budget_take(Budget *budget, Claim *claim, GError **error);

/* Does nothing unless the claim was granted. */
void budget_give_back(Claim *claim);
