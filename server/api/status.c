/* How the daemon is: for load balancers, for Prometheus and for people. A key that is limited to
 * some galleries or by a filter gets its own totals alone, and no figure that others' traffic
 * moves. */
#include "config.h"

#include "core/runtime/image/loader/pool.h"
#include "server/api/call.h"
#include "server/api/handlers.h"
#include "server/gallery/galleries.h"

#include <unistd.h>

/* It needs no key, so the cause, which may name the database's host, is left to the log. */
bool handle_health(Call *call, GError **error) {
    if (!service_check_health(call->api->service, NULL))
        return cf_fail(error, CF_ERROR_UNAVAILABLE, "the daemon is out of step with its database");
    GString *json = reply_begin();
    json_put_text(json, "status", "ok");
    return reply_send(call, 200, json);
}

static int64_t resident_bytes(void) {
    g_autofree char *text = NULL;
    const char *second =
        g_file_get_contents("/proc/self/statm", &text, NULL, NULL) ? strchr(text, ' ') : NULL;
    return second ? g_ascii_strtoll(second, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

/* From memory, unless the key has a filter. */
static bool read_status(const Call *call, ServiceStatus *status, GError **error) {
    *status = service_status_of(call->service, call->key->galleries);
    if (!call->key->filter)
        return true;
    g_autoptr(GPtrArray) galleries = gallery_list(call->service, call->key->galleries, error);
    status->templates = 0;
    for (size_t i = 0; galleries && i < galleries->len; i++)
        status->templates += ((const Gallery *)galleries->pdata[i])->templates;
    return galleries;
}

static void put_warnings(GString *json, const Call *call, const ServiceStatus *status) {
    json_open(json, "warnings", '[');
    put_model_warnings(json, call);
    g_autoptr(GError) loader = NULL, trail = NULL;
    if (!cf_loader_check(&loader))
        json_put_text(json, NULL, loader->message);
    if (!audit_check(call->service, &trail))
        json_put_text(json, NULL, trail->message);
    if (status->audit_dropped)
        json_put_text(
            json, NULL,
            "some audit entries and events are lost, as the database took none for too long");
    json_close(json, ']');
}

bool handle_status(Call *call, GError **error) {
    ServiceStatus status;
    if (!read_status(call, &status, error))
        return false;
    GString *json = reply_begin();
    json_put_text(json, "version", PACKAGE_VERSION);
    json_put_time(json, "started", call->api->started);
    json_put_text(json, "database", status.database);
    json_put_text(json, "model", call->engine->model->id);
    put_warnings(json, call, &status);
    json_put_integer(json, "galleries", (int64_t)status.galleries);
    json_put_integer(json, "templates", (int64_t)status.templates);
    if (!key_sees_everyone(call->key)) {
        json_put_integer(json, "resident_bytes", 0);
        json_put_raw(json, "routes", "{}");
        json_put_raw(json, "stages", "{}");
    } else {
        json_put_integer(json, "resident_bytes", resident_bytes());
        metrics_put_latency(call->api->metrics, json);
    }
    return reply_send(call, 200, json);
}

static void write_whole_service(const Api *api, const ServiceStatus *status, GString *text) {
    HttpLoad load = http_server_load(api->server);
    const struct {
        const char *name, *help;
        double value;
    } values[] = {
        {"crossface_audit_dropped_total", "Audit entries that were lost.", status->audit_dropped},
        {"crossface_connections", "Open connections.", load.connections},
        {"crossface_requests_in_flight", "Requests under way.", load.requests},
        {"crossface_body_bytes", "Bodies of requests and replies in memory.", load.body_bytes},
        {"process_resident_memory_bytes", "Resident memory.", resident_bytes()},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        metrics_write_value(text, values[i].name, values[i].help, values[i].value);
    metrics_write(api->metrics, text);
}

bool handle_metrics(Call *call, GError **error) {
    ServiceStatus status;
    if (!read_status(call, &status, error))
        return false;
    GString *text = g_string_new(NULL);
    metrics_write_value(text, "crossface_galleries", "Galleries.", (double)status.galleries);
    metrics_write_value(text, "crossface_templates", "Templates in those galleries.",
                        (double)status.templates);
    metrics_write_value(text, "crossface_staleness_seconds",
                        "Since the index was known to be current.", status.staleness);
    metrics_write_value(text, "process_start_time_seconds", "When the daemon started.",
                        (double)call->api->started * 1e-6);
    if (key_sees_everyone(call->key))
        write_whole_service(call->api, &status, text);
    http_reply_set(&call->exchange->reply, 200, "text/plain; version=0.0.4; charset=utf-8",
                   g_string_free_to_bytes(text));
    return true;
}
