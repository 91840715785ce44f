#include "server/api/metrics.h"

#include "server/api/routes.h"
#include "server/text/json_writer.h"

#include <inttypes.h>
#include <stdatomic.h>

/* Upper bounds in microseconds; one more bucket takes the rest. */
static const int64_t BOUNDS[] = {25,     50,     100,    250,     500,     1000,    2000,
                                 3000,   5000,   7500,   10000,   15000,   25000,   50000,
                                 100000, 250000, 500000, 1000000, 2500000, 10000000};
enum { BOUND_COUNT = G_N_ELEMENTS(BOUNDS) };

static const char *const STAGE_NAMES[STAGE_COUNT] = {"queue", "parse",  "detect", "embed",
                                                     "crop",  "search", "store"};

typedef struct {
    _Atomic uint64_t buckets[BOUND_COUNT + 1], sum;
} Histogram;

typedef struct {
    Histogram latency;
    _Atomic uint64_t failures[API_ERROR_COUNT], successes;
} RouteMetrics;

struct Metrics {
    Histogram stages[STAGE_COUNT];
    RouteMetrics routes[]; /* the last is for requests that matched none */
};

/* A histogram read once, so that its figures agree with each other. */
typedef struct {
    uint64_t below[BOUND_COUNT + 1], count, sum;
} Reading;

Metrics *metrics_new(void) {
    return g_malloc0(sizeof(Metrics) + (ROUTE_COUNT + 1) * sizeof(RouteMetrics));
}

void metrics_free(Metrics *metrics) {
    g_free(metrics);
}

static void observe(Histogram *histogram, int64_t microseconds) {
    int bucket = 0;
    while (bucket < BOUND_COUNT && microseconds > BOUNDS[bucket])
        bucket++;
    histogram->buckets[bucket]++;
    histogram->sum += microseconds;
}

void metrics_add_stage(Metrics *metrics, Stage stage, int64_t microseconds) {
    observe(&metrics->stages[stage], microseconds);
}

void metrics_add_request(Metrics *metrics, const Route *route, const ErrorSpec *failure,
                         int64_t microseconds) {
    RouteMetrics *counts = &metrics->routes[route ? (size_t)(route - ROUTES) : ROUTE_COUNT];
    if (failure) {
        counts->failures[failure - ERRORS]++;
    } else {
        counts->successes++;
        observe(&counts->latency, microseconds);
    }
}

static Reading read_histogram(const Histogram *histogram) {
    Reading reading = {.sum = histogram->sum};
    for (int i = 0; i <= BOUND_COUNT; i++)
        reading.below[i] = reading.count += histogram->buckets[i];
    return reading;
}

static const char *route_name(size_t index) {
    return index < ROUTE_COUNT ? ROUTES[index].action : "none";
}

static void write_heading(GString *text, const char *name, const char *type, const char *help) {
    g_string_append_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metrics_write_value(GString *text, const char *name, const char *help, double value) {
    write_heading(text, name, g_str_has_suffix(name, "_total") ? "counter" : "gauge", help);
    g_string_append_printf(text, "%s %.15g\n", name, value);
}

static void write_histogram(GString *text, const char *name, const char *label, const char *value,
                            const Histogram *histogram) {
    Reading reading = read_histogram(histogram);
    if (!reading.count)
        return;
    g_autofree char *labels = g_strdup_printf("%s=\"%s\"", label, value);
    for (int i = 0; i < BOUND_COUNT; i++)
        g_string_append_printf(text, "%s_bucket{%s,le=\"%g\"} %" PRIu64 "\n", name, labels,
                               (double)BOUNDS[i] / G_USEC_PER_SEC, reading.below[i]);
    g_string_append_printf(text, "%s_bucket{%s,le=\"+Inf\"} %" PRIu64 "\n", name, labels,
                           reading.count);
    g_string_append_printf(text, "%s_sum{%s} %.6f\n", name, labels,
                           (double)reading.sum / G_USEC_PER_SEC);
    g_string_append_printf(text, "%s_count{%s} %" PRIu64 "\n", name, labels, reading.count);
}

static void write_outcome(GString *text, size_t route, const char *outcome, uint64_t count) {
    if (count)
        g_string_append_printf(
            text, "crossface_requests_total{route=\"%s\",outcome=\"%s\"} %" PRIu64 "\n",
            route_name(route), outcome, count);
}

void metrics_write(const Metrics *metrics, GString *text) {
    static const char REQUEST[] = "crossface_request_seconds", STAGE[] = "crossface_stage_seconds";
    write_heading(text, "crossface_requests_total", "counter", "Requests, by ok or error code.");
    for (size_t route = 0; route <= ROUTE_COUNT; route++) {
        write_outcome(text, route, "ok", metrics->routes[route].successes);
        for (int code = 0; code < API_ERROR_COUNT; code++)
            write_outcome(text, route, ERRORS[code].code, metrics->routes[route].failures[code]);
    }
    write_heading(text, REQUEST, "histogram", "From the headers to the end of a successful reply.");
    for (size_t route = 0; route < ROUTE_COUNT; route++)
        write_histogram(text, REQUEST, "route", route_name(route), &metrics->routes[route].latency);
    write_heading(text, STAGE, "histogram", "Time in each stage of a request.");
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        write_histogram(text, STAGE, "stage", STAGE_NAMES[stage], &metrics->stages[stage]);
}

/* Linear within the bucket, as Prometheus estimates it. */
static double quantile(const Reading *reading, double fraction) {
    double rank = fraction * (double)reading->count, lower = 0, before = 0;
    for (int i = 0; i < BOUND_COUNT; i++) {
        double upper = (double)BOUNDS[i], below = (double)reading->below[i];
        if (below >= rank)
            return lower + (upper - lower) * (rank - before) / (below - before);
        lower = upper;
        before = below;
    }
    return lower;
}

static void put_summary(GString *json, const char *name, const Histogram *histogram) {
    Reading reading = read_histogram(histogram);
    if (!reading.count)
        return;
    json_open(json, name, '{');
    json_put_integer(json, "count", (int64_t)reading.count);
    json_put_rounded(json, "mean_ms", (double)reading.sum / (double)reading.count / 1000);
    json_put_rounded(json, "p50_ms", quantile(&reading, 0.5) / 1000);
    json_put_rounded(json, "p99_ms", quantile(&reading, 0.99) / 1000);
    json_close(json, '}');
}

void metrics_put_latency(const Metrics *metrics, GString *json) {
    json_open(json, "routes", '{');
    for (size_t route = 0; route < ROUTE_COUNT; route++)
        put_summary(json, route_name(route), &metrics->routes[route].latency);
    json_close(json, '}');
    json_open(json, "stages", '{');
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        put_summary(json, STAGE_NAMES[stage], &metrics->stages[stage]);
    json_close(json, '}');
}
