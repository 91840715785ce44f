/* A fixed number of threads behind a bounded queue, shared fairly among the owners of the jobs.
 *
 * Up to `threads` jobs run at once, and the next is that of the owner with the fewest running. Half
 * as many threads again are kept for owners that have none running, so that nobody waits for
 * another's long jobs. Likewise a full queue still takes a few jobs of each owner.
 *
 * Network threads reserve and push, and the main thread stops the pool. Its one mutex is not held
 * while a job runs. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Workers Workers;

/* The caller owns the job. `done` follows `run` once the worker is free for more, so that whoever
 * it wakes finds room; it must be quick, and may free the job. */
typedef struct {
    void (*run)(void *argument), (*done)(void *argument);
    void *argument;
    int64_t owner;
    GList link; /* the queue's own */
} Job;

Workers *workers_start(size_t threads, size_t queue_limit);

/* Claims a place for one workers_push() of that owner. It fails once the workers are stopping, and
 * when the queue is full, unless the job `continues` work that was admitted earlier. */
bool workers_reserve(Workers *workers, int64_t owner, bool continues);
void workers_push(Workers *workers, Job *job);

/* Runs every job that has a place, refuses any more, and ends the threads. */
void workers_stop(Workers *workers);
void workers_free(Workers *workers);
