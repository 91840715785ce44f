/* What all requests share. Network threads and workers use it at once: each part either is atomic
 * or has a lock of its own, which its header describes and under which no other is taken. */
#pragma once

#include "core/runtime/face/liveness.h"
#include "server/api/access.h"
#include "server/api/budget.h"
#include "server/api/errors.h"
#include "server/api/metrics.h"
#include "server/gallery/service.h"
#include "server/http/server.h"

#include <stdatomic.h>

typedef struct {
    size_t max_body, max_model, max_pixels;
    size_t request_seconds; /* for a request with pictures */
    size_t picture_memory;  /* all decoded pictures together */
    double identify_false_match_rate, verify_false_match_rate;
    char *backup_folder;
    char *allowed_origins; /* see origins.h */
    const char *network;   /* as for cf_model_open() */
} ApiSettings;

typedef struct {
    Service *service;
    const HttpServer *server;
    const ApiSettings *settings;
    Limiter *limiter;
    Metrics *metrics;
    Budget pictures;
    CfLiveness *liveness;
    atomic_bool liveness_missed; /* the log has said that its networks are missing */
    int64_t started;
    _Atomic uint64_t next_request;
} Api;

/* All three must outlive it. */
Api *api_new(Service *service, const HttpServer *server, const ApiSettings *settings);
void api_free(Api *api);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Api, api_free)
