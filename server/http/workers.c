/* Idle threads form a stack and a job goes straight to the top one, whose
 * caches and buffers are the warmest; so a job queues only while it may not start. */
#include "server/http/workers.h"

#include "core/runtime/base/id.h"
#include "core/runtime/base/thread_pool.h"

#include <pthread.h>
#include <semaphore.h>

typedef struct Worker {
    Workers *pool;
    pthread_t thread;
    sem_t woken;
    Job *job; /* handed over before `woken` is posted; NULL ends the thread */
    struct Worker *next_idle;
} Worker;

/* The part of the queue's limit that each owner may use, even if the queue is full. */
enum { GUARANTEED_PART = 16 };

/* It exists while it has places. */
typedef struct {
    int64_t id;
    size_t places, running;
    GQueue jobs;
} Owner;

struct Workers {
    pthread_mutex_t lock;
    pthread_cond_t emptied;
    GHashTable *owners;
    GQueue waiting; /* the Owners that have queued jobs, the one served last at the end */
    Worker *idle;
    size_t places, place_limit; /* reserved, queued and running jobs */
    size_t running, running_limit;
    bool stopping;
    size_t count;
    Worker threads[];
};

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue;
}

static bool may_start(const Workers *pool, const Owner *owner) {
    return pool->running < pool->running_limit || !owner->running;
}

static void count_start(Workers *pool, Owner *owner) {
    pool->running++;
    owner->running++;
}

static Job *take_queued(Workers *pool) {
    Owner *least_served = NULL;
    for (const GList *link = pool->waiting.head; link; link = link->next) {
        Owner *owner = link->data;
        if (!least_served || owner->running < least_served->running)
            least_served = owner;
    }
    if (!least_served || !may_start(pool, least_served))
        return NULL;
    count_start(pool, least_served);
    Job *job = g_queue_pop_head_link(&least_served->jobs)->data;
    g_queue_remove(&pool->waiting, least_served);
    if (least_served->jobs.length)
        g_queue_push_tail(&pool->waiting, least_served);
    return job;
}

/* Gives up the finished job's place, and takes a queued job or joins the idle. */
static Job *next_job(Worker *worker, const Job *finished) {
    Workers *pool = worker->pool;
    pthread_mutex_lock(&pool->lock);
    Owner *owner = g_hash_table_lookup(pool->owners, &finished->owner);
    pool->running--;
    owner->running--;
    if (--owner->places == 0)
        g_hash_table_remove(pool->owners, &finished->owner);
    Job *job = take_queued(pool);
    if (!job) {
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
            next = next_job(worker, job);
            job->done(job->argument);
        }
    return NULL;
}

Workers *workers_start(size_t threads, size_t queue_limit) {
    size_t count = threads + (threads + 1) / 2;
    Workers *pool = g_malloc0(sizeof *pool + count * sizeof(Worker));
    pool->owners = g_hash_table_new_full(cf_id_hash, g_int64_equal, NULL, g_free);
    pool->running_limit = threads;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->emptied, NULL);
    pool->place_limit = threads + queue_limit;
    pool->count = count;
    for (Worker *worker = pool->threads; worker < pool->threads + count; worker++) {
        *worker = (Worker){.pool = pool, .next_idle = pool->idle};
        pool->idle = worker;
        sem_init(&worker->woken, 0, 0);
        if (pthread_create(&worker->thread, NULL, serve, worker) != 0)
            g_error("cannot start %zu worker threads", count);
    }
    return pool;
}

bool workers_reserve(Workers *workers, int64_t id, bool continues) {
    pthread_mutex_lock(&workers->lock);
    Owner *owner = g_hash_table_lookup(workers->owners, &id);
    bool granted =
        !workers->stopping && (continues || workers->places < workers->place_limit || !owner ||
                               owner->places < workers->place_limit / GUARANTEED_PART);
    if (granted && !owner) {
        owner = g_memdup2(&(Owner){.id = id}, sizeof *owner);
        g_hash_table_insert(workers->owners, &owner->id, owner);
    }
    if (granted) {
        owner->places++;
        workers->places++;
    }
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
    job->link = (GList){.data = job};
    pthread_mutex_lock(&workers->lock);
    Owner *owner = g_hash_table_lookup(workers->owners, &job->owner);
    Worker *worker = may_start(workers, owner) ? take_idle(workers) : NULL;
    if (worker) {
        count_start(workers, owner);
    } else {
        if (!owner->jobs.length)
            g_queue_push_tail(&workers->waiting, owner);
        g_queue_push_tail_link(&owner->jobs, &job->link);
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
    g_hash_table_unref(workers->owners);
    pthread_cond_destroy(&workers->emptied);
    pthread_mutex_destroy(&workers->lock);
    g_free(workers);
}
