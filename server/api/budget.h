/* An amount of memory that workers share, waiting their turn. */
#pragma once

#include <pthread.h>
#include <stddef.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t limit, used;
} Budget;

void budget_init(Budget *budget, size_t limit);
void budget_destroy(Budget *budget);

/* More than the limit is granted once nothing else is out. Give back before taking again. */
void budget_take(Budget *budget, size_t amount);
void budget_give_back(Budget *budget, size_t amount);
