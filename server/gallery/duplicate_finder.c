#include "server/gallery/duplicate_finder.h"

#include "server/gallery/duplicate_job.h"

#include <time.h>

/* In comparisons: about a second's worth, or a gallery of 8,000 templates. */
#define WORK_WORTH_WAITING_FOR 1e8
enum { MOST_WAIT_SECONDS = 5, IDLE_SECONDS = 1 };

/* What a job's pairs hold good for. */
typedef struct {
    uint64_t version; /* of the index */
    double max_chance;
} Coverage;

typedef struct {
    GalleryIndex *index;
    Engine *engine;
    DuplicateJob job;
    /* Under the lock: */
    Coverage wanted, planned;
    GArray *pairs; /* a copy of the job's */
    double work, work_left;
    GError *error; /* the job rests until a request has reported it */
} Task;

struct DuplicateFinder {
    Store *store;
    CurrentView *current;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GPtrArray *tasks; /* only the thread removes any */
    pthread_t thread;
    bool started, stopping;
};

static void task_free(void *data) {
    Task *task = data;
    duplicate_job_clear(&task->job);
    g_array_unref(task->pairs);
    g_clear_error(&task->error);
    gallery_index_unref(task->index);
    engine_unref(task->engine);
    g_free(task);
}

static bool covers(Coverage planned, Coverage wanted) {
    return planned.version >= wanted.version && planned.max_chance >= wanted.max_chance;
}

static bool is_in_force(CurrentView *current, const GalleryIndex *index, const Engine *engine) {
    g_autoptr(Engine) present = current_view_engine(current);
    return !index->retired && engine == present;
}

static struct timespec seconds_from_now(int seconds) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    time.tv_sec += seconds;
    return time;
}

static bool wait_until(DuplicateFinder *finder, struct timespec deadline) {
    return pthread_cond_clockwait(&finder->changed, &finder->lock, CLOCK_MONOTONIC, &deadline) == 0;
}

/* A task would otherwise keep an erased gallery's index in memory. */
static void drop_outdated(DuplicateFinder *finder) {
    for (size_t i = finder->tasks->len; i-- > 0;) {
        const Task *task = finder->tasks->pdata[i];
        if (is_in_force(finder->current, task->index, task->engine))
            continue;
        g_ptr_array_remove_index_fast(finder->tasks, i);
        pthread_cond_broadcast(&finder->changed);
    }
}

/* The shortest goes first, so that a small gallery never waits for a large one. */
static Task *next_task(const DuplicateFinder *finder) {
    Task *next = NULL;
    for (size_t i = 0; i < finder->tasks->len; i++) {
        Task *task = finder->tasks->pdata[i];
        if (!covers(task->planned, task->wanted))
            return task;
        if (task->work_left > 0 && !task->error && (!next || task->work_left < next->work_left))
            next = task;
    }
    return next;
}

/* Called with the lock, which it releases while it works. */
static void advance(DuplicateFinder *finder, Task *task) {
    DuplicateJob *job = &task->job;
    Coverage wanted = task->wanted, planned = task->planned;
    bool is_planned = covers(planned, wanted);
    GError *error = NULL;
    pthread_mutex_unlock(&finder->lock);
    if (is_planned) {
        duplicate_job_step(job, &error);
    } else {
        planned.version = cf_index_version(task->index->codes);
        duplicate_job_update(job, wanted.max_chance);
        planned.max_chance = job->search.max_chance;
    }
    pthread_mutex_lock(&finder->lock);
    size_t kept = is_planned ? task->pairs->len : 0; /* a step only appends */
    g_array_set_size(task->pairs, kept);
    if (job->pairs->len > kept)
        g_array_append_vals(task->pairs, &g_array_index(job->pairs, TemplatePair, kept),
                            job->pairs->len - kept);
    task->planned = planned;
    task->work = job->work;
    task->work_left = job->work_left;
    if (error)
        task->error = error;
    pthread_cond_broadcast(&finder->changed);
}

static void *run_tasks(void *argument) {
    DuplicateFinder *finder = argument;
    pthread_setname_np(pthread_self(), "duplicates");
    pthread_mutex_lock(&finder->lock);
    while (!finder->stopping) {
        drop_outdated(finder);
        Task *task = next_task(finder);
        if (task)
            advance(finder, task);
        else
            wait_until(finder, seconds_from_now(IDLE_SECONDS));
    }
    pthread_mutex_unlock(&finder->lock);
    return NULL;
}

DuplicateFinder *duplicate_finder_new(Store *store, CurrentView *current) {
    DuplicateFinder *finder = g_new(DuplicateFinder, 1);
    *finder = (DuplicateFinder){store, current, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                g_ptr_array_new_with_free_func(task_free)};
    return finder;
}

void duplicate_finder_free(DuplicateFinder *finder) {
    pthread_mutex_lock(&finder->lock);
    finder->stopping = true;
    pthread_cond_broadcast(&finder->changed);
    pthread_mutex_unlock(&finder->lock);
    if (finder->started)
        pthread_join(finder->thread, NULL);
    g_ptr_array_unref(finder->tasks);
    pthread_cond_destroy(&finder->changed);
    pthread_mutex_destroy(&finder->lock);
    g_free(finder);
}

static Task *find_task(const DuplicateFinder *finder, const GalleryIndex *index,
                       const Engine *engine) {
    for (size_t i = 0; i < finder->tasks->len; i++) {
        Task *task = finder->tasks->pdata[i];
        if (task->index == index && task->engine == engine)
            return task;
    }
    return NULL;
}

static Task *add_task(DuplicateFinder *finder, GalleryIndex *index, Engine *engine) {
    Task *task = g_new(Task, 1);
    *task = (Task){.index = gallery_index_ref(index),
                   .engine = engine_ref(engine),
                   .pairs = g_array_new(false, false, sizeof(TemplatePair))};
    duplicate_job_init(&task->job, finder->store, index, engine->model);
    g_ptr_array_add(finder->tasks, task);
    return task;
}

static bool start_thread(DuplicateFinder *finder, GError **error) {
    int cause = finder->started ? 0 : pthread_create(&finder->thread, NULL, run_tasks, finder);
    finder->started = !cause;
    return !cause || cf_fail(error, CF_ERROR_IO, "cannot start a thread: %s", g_strerror(cause));
}

static bool is_worth_waiting_for(const Task *task, Coverage wanted) {
    return !task->error && (!covers(task->planned, wanted) ||
                            (task->work_left > 0 && task->work_left < WORK_WORTH_WAITING_FOR));
}

/* Gives NULL if the task is dropped meanwhile. */
static Task *await_task(DuplicateFinder *finder, GalleryIndex *index, Engine *engine,
                        Coverage wanted) {
    Task *task = find_task(finder, index, engine);
    if (!task)
        task = add_task(finder, index, engine);
    if (!covers(task->planned, task->wanted))
        wanted.max_chance = MAX(wanted.max_chance, task->wanted.max_chance);
    task->wanted = (Coverage){MAX(wanted.version, task->wanted.version), wanted.max_chance};
    pthread_cond_broadcast(&finder->changed);
    struct timespec deadline = seconds_from_now(MOST_WAIT_SECONDS);
    for (bool in_time = true; in_time && task && is_worth_waiting_for(task, wanted);) {
        in_time = wait_until(finder, deadline);
        task = find_task(finder, index, engine);
    }
    return task;
}

static bool report(Task *task, Coverage wanted, FoundPairs *found, GError **error) {
    if (!task)
        return cf_fail(error, CF_ERROR_UNAVAILABLE,
                       "the gallery or the model has just been replaced; try again");
    if (task->error) {
        g_propagate_prefixed_error(error, g_steal_pointer(&task->error),
                                   "the search for duplicates stopped, and now goes on: ");
        return false;
    }
    found->pairs = g_array_copy(task->pairs);
    found->complete = covers(task->planned, wanted) && task->work_left == 0;
    found->progress = found->complete ? 1 : task->work > 0 ? 1 - task->work_left / task->work : 0;
    return true;
}

bool duplicate_finder_ask(DuplicateFinder *finder, GalleryIndex *index, Engine *engine,
                          double max_chance, FoundPairs *found, GError **error) {
    Coverage wanted = {cf_index_version(index->codes), max_chance};
    pthread_mutex_lock(&finder->lock);
    bool ok = start_thread(finder, error) &&
              report(await_task(finder, index, engine, wanted), wanted, found, error);
    pthread_mutex_unlock(&finder->lock);
    return ok;
}
