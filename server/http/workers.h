/* A fixed number of threads behind a bounded queue. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Workers Workers;

/* The caller owns the job. `done` follows `run` once the worker is free for more, so that whoever
 * it wakes finds room; it must be quick, and may free the job. */
typedef struct Job {
    void (*run)(void *argument), (*done)(void *argument);
    void *argument;
    struct Job *next;
} Job;

Workers *workers_start(size_t threads, size_t queue_limit);

/* Claims a place for one workers_push(). It fails once the workers are stopping, and when the
 * queue is full, unless the job `continues` work that was admitted earlier. */
bool workers_reserve(Workers *workers, bool continues);
void workers_push(Workers *workers, Job *job);

/* Runs every job that has a place, refuses any more, and ends the threads. */
void workers_stop(Workers *workers);
void workers_free(Workers *workers);
