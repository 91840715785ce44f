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

void budget_take(Budget *budget, size_t amount) {
    pthread_mutex_lock(&budget->lock);
    while (budget->used && budget->used + amount > budget->limit)
        pthread_cond_wait(&budget->changed, &budget->lock);
    budget->used += amount;
    pthread_mutex_unlock(&budget->lock);
}

void budget_give_back(Budget *budget, size_t amount) {
    pthread_mutex_lock(&budget->lock);
    budget->used -= amount;
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}
