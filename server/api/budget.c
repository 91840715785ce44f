#include "server/api/budget.h"

void budget_init(Budget *budget, size_t limit) {
    *budget = (Budget){.limit = limit};
    pthread_mutex_init(&budget->lock, NULL);
    pthread_cond_init(&budget->changed, NULL);
}

void budget_destroy(Budget *budget) {
    pthread_cond_destroy(&budget->changed);
    pthread_mutex_destroy(&budget->lock);
}

static bool is_within_share(const Budget *budget, const Claim *claim) {
    size_t held = 0;
    for (const GList *link = budget->granted.head; link; link = link->next) {
        const Claim *other = link->data;
        held += other->key == claim->key ? other->bytes : 0;
    }
    return !held || held + claim->bytes <= budget->limit / 4 * 3;
}

/* The first in line that is within its share, if it fits. */
static const Claim *next_to_grant(const Budget *budget) {
    for (const GList *link = budget->waiting.head; link; link = link->next) {
        const Claim *claim = link->data;
        if (is_within_share(budget, claim))
            return budget->used + claim->bytes <= budget->limit ? claim : NULL;
    }
    return NULL;
}

/* Called with the lock held. */
static bool try_to_grant(Budget *budget, Claim *claim) {
    if (next_to_grant(budget) == claim) {
        g_queue_push_tail(&budget->granted, claim);
        budget->used += claim->bytes;
        claim->from_reserve = false;
    } else if (claim->is_quick && budget->reserve_used + claim->bytes <= budget->limit / 8) {
        budget->reserve_used += claim->bytes;
        claim->from_reserve = true;
    } else {
        return false;
    }
    claim->budget = budget;
    return true;
}

/* Likewise, and it asks the deadline without the lock. */
static bool wait_a_little(Budget *budget, const Claim *claim, GError **error) {
    int64_t end = g_get_real_time() + CF_DEADLINE_POLL_MICROSECONDS;
    pthread_cond_timedwait(&budget->changed, &budget->lock,
                           &(struct timespec){end / G_USEC_PER_SEC, end % G_USEC_PER_SEC * 1000});
    pthread_mutex_unlock(&budget->lock);
    bool goes_on = cf_deadline_check(claim->deadline, error);
    pthread_mutex_lock(&budget->lock);
    return goes_on;
}

bool budget_take(Budget *budget, Claim *claim, GError **error) {
    if (claim->bytes > budget->limit)
        return cf_fail(error, CF_ERROR_TOO_LARGE,
                       "decoding it would take %zu MiB, and the limit (picture_memory) is %zu MiB; "
                       "send it smaller, or as a JPEG",
                       (claim->bytes >> 20) + 1, budget->limit >> 20);
    if (!cf_deadline_check(claim->deadline, error))
        return false;
    pthread_mutex_lock(&budget->lock);
    g_queue_push_tail(&budget->waiting, claim);
    while (!try_to_grant(budget, claim) && wait_a_little(budget, claim, error))
        continue;
    g_queue_remove(&budget->waiting, claim);
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
    return claim->budget;
}

static void send_to_the_end(GQueue *line, int64_t key) {
    GList *link = line->head;
    for (size_t left = line->length; left; left--) {
        GList *next = link->next;
        if (((const Claim *)link->data)->key == key) {
            g_queue_unlink(line, link);
            g_queue_push_tail_link(line, link);
        }
        link = next;
    }
}

void budget_give_back(Claim *claim) {
    Budget *budget = g_steal_pointer(&claim->budget);
    if (!budget)
        return;
    pthread_mutex_lock(&budget->lock);
    g_queue_remove(&budget->granted, claim);
    *(claim->from_reserve ? &budget->reserve_used : &budget->used) -= claim->bytes;
    send_to_the_end(&budget->waiting, claim->key);
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}
