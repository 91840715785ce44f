#include "server/api/api.h"

#include <sodium.h>

Api *api_new(Service *service, const HttpServer *server, const ApiSettings *settings) {
    Api *api = g_new0(Api, 1);
    api->service = service;
    api->server = server;
    api->settings = settings;
    api->limiter = limiter_new();
    api->metrics = metrics_new();
    budget_init(&api->pictures, settings->picture_memory);
    api->liveness = cf_liveness_new();
    api->started = g_get_real_time();
    api->next_request = (uint64_t)randombytes_random() << 32; /* distinct across daemons */
    return api;
}

void api_free(Api *api) {
    budget_destroy(&api->pictures);
    cf_liveness_free(api->liveness);
    metrics_free(api->metrics);
    limiter_free(api->limiter);
    g_free(api);
}
