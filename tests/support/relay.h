/* A relay on loopback in front of the test's PostgreSQL, which misbehaves when it is told to. Its
 * thread lasts until the test ends. */
#pragma once

#include <stdatomic.h>

/* The test sets these at any time; NULL turns a trigger off. */
typedef struct {
    atomic_bool frozen;                /* nothing passes, and no connection is closed */
    const char *_Atomic cut_request;   /* once: a connection is cut where it would send this */
    const char *_Atomic cut_reply;     /* once: or where it would receive this */
    atomic_bool down_after_cut;        /* from a cut on, new connections are closed at once */
    const char *_Atomic stall_request; /* a connection that has sent this gets no replies, */
    atomic_bool stalling;              /* which this shows, until the trigger is off */
} Relay;

extern Relay test_relay;

/* Starts it, and gives the URL that leads through it to the database at `url`. */
const char *test_relay_start(const char *url);
