/* A caller takes idle helpers from a stack, and offers each its job. Whoever empties a helper's
 * `offer` returns that helper to the stack: itself when the work is done, or the caller, who takes
 * back an offer that was not seen in time and so never waits for a thread to wake. */
#include "core/runtime/base/thread_pool.h"

#include <glib.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

/* A face is many jobs in close succession, some of 30 microseconds, and waking a thread
 * takes 30. So a wait starts awake. */
enum { AWAKE_MICROSECONDS = 200 };
/* A yield this long shows that other programs want the cores. Each wait for a helper would then
 * cost a whole time slice, so no core counts as spare for a while. */
enum { LONG_YIELD_MICROSECONDS = 1000, CROWDED_MICROSECONDS = 50000 };
enum { MOST_HELPERS = 255 };

typedef struct {
    void (*work)(void *context);
    void *context;
    sem_t finished; /* once for each helper that took it */
} Job;

typedef struct {
    CfSteeredThread thread; /* belongs to whoever took it from the stack */
    Job *_Atomic offer;
    sem_t offered;
} Helper;

static struct {
    pthread_mutex_t lock; /* for the counts and the stack */
    Helper all[MOST_HELPERS], *idle[MOST_HELPERS];
    size_t started, idle_count;
} pool = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};

static atomic_size_t claims, claims_ever, engaged_helpers;
static _Atomic int64_t crowded_until;

void cf_cores_claim(size_t count) {
    claims_ever++;
    claims += count;
}

void cf_cores_release(size_t count) {
    claims -= count;
}

size_t cf_spare_cores(void) {
    size_t claimed = claims, busy = MAX(claimed, 1) + engaged_helpers;
    bool crowded = busy >= cf_core_count() || g_get_monotonic_time() < crowded_until;
    return crowded ? 0 : cf_core_count() - busy;
}

static int64_t yield_at(int64_t before) {
    size_t claims_before = claims_ever; /* a new one may be what takes the core */
    sched_yield();
    int64_t now = g_get_monotonic_time();
    if (now - before > LONG_YIELD_MICROSECONDS && claims_ever == claims_before)
        crowded_until = now + CROWDED_MICROSECONDS;
    return now;
}

static void wait_for(sem_t *semaphore) {
    for (int64_t now = g_get_monotonic_time(), end = now + AWAKE_MICROSECONDS;
         now < end && now >= crowded_until && claims < cf_core_count(); now = yield_at(now))
        if (sem_trywait(semaphore) == 0)
            return;
    while (sem_wait(semaphore) != 0)
        continue;
}

static void dismiss(Helper *helper) {
    pthread_mutex_lock(&pool.lock);
    pool.idle[pool.idle_count++] = helper;
    engaged_helpers--;
    pthread_mutex_unlock(&pool.lock);
}

static void *help(void *argument) {
    Helper *helper = argument;
    pthread_setname_np(pthread_self(), "helper");
    while (true) {
        wait_for(&helper->offered);
        Job *job = atomic_exchange(&helper->offer, NULL);
        if (!job)
            continue;
        job->work(job->context);
        dismiss(helper);
        sem_post(&job->finished);
    }
    return NULL;
}

/* Helpers take no signals. With fewer than wanted, work is only slower. */
static bool start_helper(void) {
    Helper *helper = &pool.all[pool.started];
    sem_init(&helper->offered, 0, 0);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&helper->thread.id, NULL, help, helper) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!started)
        return false;
    pthread_detach(helper->thread.id);
    pool.started++;
    pool.idle[pool.idle_count++] = helper;
    return true;
}

static size_t engage(size_t wanted, Helper **helpers) {
    size_t count = 0, most = MIN(MAX(wanted, cf_core_count() - 1), MOST_HELPERS);
    pthread_mutex_lock(&pool.lock);
    while (count < wanted && (pool.idle_count || (pool.started < most && start_helper())))
        helpers[count++] = pool.idle[--pool.idle_count];
    engaged_helpers += count;
    pthread_mutex_unlock(&pool.lock);
    return count;
}

static void make_offer(Helper *helper, Job *job) {
    cf_thread_avoid_own_core(&helper->thread);
    helper->offer = job;
    sem_post(&helper->offered);
}

static bool take_back(Helper *helper, Job *job) {
    if (!atomic_compare_exchange_strong(&helper->offer, &job, NULL))
        return false;
    dismiss(helper);
    return true;
}

void cf_run_on_threads(size_t threads, void (*work)(void *context), void *context) {
    Helper *helpers[MOST_HELPERS];
    size_t count = threads > 1 ? engage(threads - 1, helpers) : 0, taken = 0;
    Job job = {.work = work, .context = context};
    sem_init(&job.finished, 0, 0);
    for (size_t i = 0; i < count; i++)
        make_offer(helpers[i], &job);
    work(context);
    for (size_t i = 0; i < count; i++)
        taken += !take_back(helpers[i], &job);
    while (taken-- > 0)
        wait_for(&job.finished);
    sem_destroy(&job.finished);
}
