/* Counts and latencies since the start. Any thread may add to them, and none waits: they are
 * atomic. */
#pragma once

#include "server/api/route.h"

/* Pictures are decoded on demand, so `detect` and `embed` include the decoding that they need. */
typedef enum {
    STAGE_QUEUE,
    STAGE_PARSE,
    STAGE_DETECT,
    STAGE_EMBED,
    STAGE_CROP,
    STAGE_SEARCH,
    STAGE_STORE,
    STAGE_COUNT,
} Stage;

typedef struct Metrics Metrics;

Metrics *metrics_new(void);
void metrics_free(Metrics *metrics);

void metrics_add_stage(Metrics *metrics, Stage stage, int64_t microseconds);
/* `route` is NULL where none matched, and `failure` for a success. */
void metrics_add_request(Metrics *metrics, const Route *route, const ErrorSpec *failure,
                         int64_t microseconds);

/* In Prometheus's text format. */
void metrics_write(const Metrics *metrics, GString *text);
void metrics_write_value(GString *text, const char *name, const char *help, double value);

/* The members "routes" and "stages": counts, means and estimated quantiles in milliseconds. */
void metrics_put_latency(const Metrics *metrics, GString *json);
