/* The processor cores that this process may use. */
#pragma once

#include <pthread.h>
#include <stddef.h>

/* Those of its affinity mask, or fewer where its control group limits its time. */
size_t cf_core_count(void);

/* The cores' worth of time in a control group's `cpu.max`, rounded up; SIZE_MAX for no limit. */
size_t cf_cores_in_quota(const char *cpu_max);

typedef struct {
    pthread_t id;
    int avoided; /* one more than that core's number; starts at 0 */
} CfSteeredThread;

/* Bars a thread from the caller's core. On an idle machine the scheduler may wake it there, to let
 * the others sleep, and move it only after the work has ended. */
void cf_thread_avoid_own_core(CfSteeredThread *thread);
