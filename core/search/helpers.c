#include "core/search/helpers.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Helpers end within microseconds of their caller, which is less than it takes to wake it. */
enum { YIELDS_BEFORE_SLEEP = 100 };
enum { MOST_HELPERS = 63 }; /* far more than it takes to use up the memory bandwidth */

typedef struct {
    void (*work)(void *context);
    void *context;
    size_t vacancies;
    atomic_size_t working;
} Job;

static struct {
    pthread_mutex_t lock; /* for all here and in the jobs */
    pthread_cond_t posted, finished;
    Job *job; /* the one that takes helpers now */
    pthread_t threads[MOST_HELPERS];
    size_t started;
    int avoided_core;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .posted = PTHREAD_COND_INITIALIZER,
          .finished = PTHREAD_COND_INITIALIZER};

static void help_once(void) {
    pthread_mutex_lock(&pool.lock);
    while (!pool.job)
        pthread_cond_wait(&pool.posted, &pool.lock);
    Job *job = pool.job;
    job->working++;
    if (--job->vacancies == 0)
        pool.job = NULL;
    pthread_mutex_unlock(&pool.lock);

    job->work(job->context);

    pthread_mutex_lock(&pool.lock);
    job->working--;
    pthread_cond_broadcast(&pool.finished);
    pthread_mutex_unlock(&pool.lock);
}

static void *help(void *unused) {
    pthread_setname_np(pthread_self(), "scan");
    while (true)
        help_once();
    return unused;
}

/* Helpers take no signals. With fewer than wanted, scans are only slower. */
static void start_helpers(size_t wanted) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool.started < wanted && !pthread_create(&pool.threads[pool.started], NULL, help, NULL))
        pthread_detach(pool.threads[pool.started++]);
    pool.avoided_core = -1;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* On an idle machine the scheduler may wake a helper on its caller's core, to let the others sleep,
 * and move it only after the scan has ended. */
static void keep_helpers_off(int core) {
    cpu_set_t cores;
    if (core == pool.avoided_core || core < 0 || sched_getaffinity(0, sizeof cores, &cores) != 0)
        return;
    CPU_CLR(core, &cores);
    for (size_t i = 0; i < pool.started; i++)
        pthread_setaffinity_np(pool.threads[i], sizeof cores, &cores);
    pool.avoided_core = core;
}

static void post(Job *job) {
    size_t wanted = job->vacancies;
    pthread_mutex_lock(&pool.lock);
    if (pool.started < wanted)
        start_helpers(wanted);

    keep_helpers_off(sched_getcpu());
    pool.job = job;
    pthread_mutex_unlock(&pool.lock);
    for (size_t i = 0; i < wanted; i++)
        pthread_cond_signal(&pool.posted);
}

static void withdraw(Job *job) {
    for (int i = 0; i < YIELDS_BEFORE_SLEEP && job->working; i++)
        sched_yield();
    pthread_mutex_lock(&pool.lock);
    if (pool.job == job)
        pool.job = NULL;
    while (job->working)
        pthread_cond_wait(&pool.finished, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

void cf_run_with_helpers(size_t threads, void (*work)(void *context), void *context) {
    if (threads < 2) {
        work(context);
        return;
    }
    Job job = {.work = work,
               .context = context,
               .vacancies = threads > MOST_HELPERS ? MOST_HELPERS : threads - 1};
    post(&job);
    work(context);
    withdraw(&job);
}
