/* Who may do what, and how often. All of it works from memory. */
#pragma once

#include "server/api/route.h"
#include "server/gallery/keys.h"

char *access_new_secret(void); /* the caller frees it */

/* The key in an Authorization header, which may be NULL. */
Key *access_authenticate(Service *service, const char *authorization, GError **error);
/* The key whose secret is `text`. The caller unrefs either. */
Key *access_find_key(Service *service, Span text, GError **error);

bool access_check_route(const Key *key, const Route *route, GError **error);
bool access_check_arguments(const Key *key, const Arguments *arguments, GError **error);
/* A failure blames `parameter`. */
bool access_check_gallery(const Key *key, Parameter parameter, const char *gallery, GError **error);

/* A token bucket for each key, which holds one second's worth of requests, and at least one; and
 * the count of its streams of events. All threads share it under its own mutex. */
typedef struct Limiter Limiter;

Limiter *limiter_new(void);
void limiter_free(Limiter *limiter);

/* 0 if the request may go ahead; otherwise the seconds to wait. `now` is in microseconds. */
double limiter_take(Limiter *limiter, const Key *key, int64_t now);

/* API_BUSY if the key has had its share. Each success needs one limiter_close_stream(). */
bool limiter_open_stream(Limiter *limiter, const Key *key, GError **error);
void limiter_close_stream(Limiter *limiter, const Key *key);
