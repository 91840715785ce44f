/* One lock guards a pool. Idle threads form a stack and a job goes straight to the top one, whose
 * caches and buffers are the warmest; so jobs queue only while no thread is idle. */
#include "server/http/workers.h"

#include "core/base/helpers.h"

#include <glib.h>
#include <pthread.h>
#include <semaphore.h>

typedef struct Worker {
    Workers *pool;
    pthread_t thread;
    sem_t woken;
    Job *job; /* handed over before `woken` is posted; NULL ends the thread */
    struct Worker *next_idle;
} Worker;

struct Workers {
    pthread_mutex_t lock;
    pthread_cond_t emptied;
    Job *first, *last;
    Worker *idle;
    size_t places, place_limit; /* reserved, queued and running jobs */
    bool stopping;
    size_t count;
    Worker threads[];
};

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue;
}

/* Gives up the finished job's place, and takes a queued job or joins the idle. */
static Job *next_job(Worker *worker) {
    Workers *pool = worker->pool;
    pthread_mutex_lock(&pool->lock);
    Job *job = pool->first;
    if (job) {
        pool->first = job->next;
    } else {
        worker->next_idle = pool->idle;
        pool->idle = worker;
    }
    if (--pool->places == 0)
        pthread_cond_signal(&pool->emptied);
    pthread_mutex_unlock(&pool->lock);
    return job;
}

static void *serve(void *argument) {
    Worker *worker = argument;
    for (wait_for(&worker->woken); worker->job; wait_for(&worker->woken))
        for (Job *job = worker->job, *next; job; job = next) {
            cf_cores_claim(1);
            job->run(job->argument);
            cf_cores_release(1);
            next = next_job(worker);
            job->done(job->argument);
        }
    return NULL;
}

Workers *workers_start(size_t threads, size_t queue_limit) {
    Workers *pool = g_malloc0(sizeof *pool + threads * sizeof(Worker));
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->emptied, NULL);
    pool->place_limit = threads + queue_limit;
    pool->count = threads;
    for (Worker *worker = pool->threads; worker < pool->threads + threads; worker++) {
        *worker = (Worker){.pool = pool, .next_idle = pool->idle};
        pool->idle = worker;
        sem_init(&worker->woken, 0, 0);
        if (pthread_create(&worker->thread, NULL, serve, worker) != 0)
            g_error("cannot start %zu worker threads", threads);
    }
    return pool;
}

bool workers_reserve(Workers *workers, bool continues) {
    pthread_mutex_lock(&workers->lock);
    bool granted = !workers->stopping && (continues || workers->places < workers->place_limit);
    workers->places += granted;
    pthread_mutex_unlock(&workers->lock);
    return granted;
}

static Worker *take_idle(Workers *pool) {
    Worker *worker = pool->idle;
    if (worker)
        pool->idle = worker->next_idle;
    return worker;
}

static void hand_over(Worker *worker, Job *job) {
    worker->job = job;
    sem_post(&worker->woken);
}

void workers_push(Workers *workers, Job *job) {
    job->next = NULL;
    pthread_mutex_lock(&workers->lock);
    Worker *worker = take_idle(workers);
    if (!worker) {
        *(workers->first ? &workers->last->next : &workers->first) = job;
        workers->last = job;
    }
    pthread_mutex_unlock(&workers->lock);
    if (worker)
        hand_over(worker, job);
}

void workers_stop(Workers *workers) {
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    while (workers->places)
        pthread_cond_wait(&workers->emptied, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
    for (; workers->count; workers->count--) {
        Worker *worker = &workers->threads[workers->count - 1];
        hand_over(worker, NULL);
        pthread_join(worker->thread, NULL);
        sem_destroy(&worker->woken);
    }
}

void workers_free(Workers *workers) {
    workers_stop(workers);
    pthread_cond_destroy(&workers->emptied);
    pthread_mutex_destroy(&workers->lock);
    g_free(workers);
}
