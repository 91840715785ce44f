/* The API as an application of the HTTP server. */
#pragma once

#include "server/api/errors.h"
#include "server/gallery/service.h"
#include "server/http/server.h"

typedef struct {
    size_t max_body, max_model, max_pixels;
    size_t picture_memory; /* all decoded pictures together */
    double identify_false_match_rate, verify_false_match_rate;
    char *backup_folder;
    const char *network; /* as for cf_model_open() */
} ApiSettings;

typedef struct Api Api;

/* All three must outlive it. */
Api *api_new(Service *service, const HttpServer *server, const ApiSettings *settings);
void api_free(Api *api);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Api, api_free)

HttpApplication api_application(Api *api);
