/* GET /events: decisions as server-sent events, read from the audit trail. So a stream has every
 * daemon's decisions, resumes from any id, and names nobody who has been erased.
 *
 * Nothing is pushed or queued. A worker reads the next entries once the client has taken the last,
 * and the HTTP server closes a connection that takes nothing for `idle_seconds`. */
#include "server/api/call.h"
#include "server/api/handlers.h"

#include <inttypes.h>

enum { MAX_STREAMS = 128, ENTRIES_PER_PIECE = 512 };

/* Only a write shows that a client has gone, and it keeps proxies from closing the stream. */
enum { HEARTBEAT_MICROSECONDS = 5 * G_USEC_PER_SEC };

static const char *const DECISIONS[] = {"match", "no_match", "not_live", NULL};

static char **shown_galleries(const Call *call) {
    return call_has(call, P_GALLERIES) ? call->arguments.values[P_GALLERIES].names
                                       : call->key->galleries;
}

static bool is_shown(const Call *call, const AuditEntry *entry) {
    const char *const *galleries = (const char *const *)shown_galleries(call);
    return entry->outcome && g_strv_contains(DECISIONS, entry->outcome) &&
           (!galleries || (entry->gallery && g_strv_contains(galleries, entry->gallery)));
}

/* A search of several galleries that matched nobody has an entry in each, and is one event. */
static bool repeats_last(const Call *call, const AuditEntry *entry) {
    return !g_str_equal(entry->outcome, "match") &&
           g_strcmp0(entry->request, call->events.request) == 0;
}

static void put_event(GString *text, const AuditEntry *entry) {
    g_autofree char *id = g_strdup_printf("%" PRId64, entry->id);
    g_autoptr(GString) json = g_string_new("{");
    json_put_text(json, "id", id);
    json_put_time(json, "time", entry->time);
    json_put_text(json, "key", entry->key);
    json_put_text(json, "action", entry->action);
    json_put_text(json, "gallery", entry->gallery);
    json_put_text(json, "outcome", entry->outcome);
    json_put_text(json, "match", g_str_equal(entry->outcome, "match") ? entry->subject : NULL);
    json_put_text(json, "liveness_test", entry->liveness_test);
    json_put_text(json, "request", entry->request);
    g_string_append_printf(text, "id: %s\ndata: %s}\n\n", id, json->str);
}

HttpPiece events_piece(Call *call, GBytes **piece, GError **error) {
    g_autoptr(GPtrArray) entries =
        audit_follow(call->service, call->events.last, ENTRIES_PER_PIECE, error);
    if (!entries)
        return HTTP_PIECE_FAILED;
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < entries->len; i++) {
        const AuditEntry *entry = entries->pdata[i];
        call->events.last = entry->id;
        if (!is_shown(call, entry) || repeats_last(call, entry))
            continue;
        put_event(text, entry);
        g_strlcpy(call->events.request, entry->request ? entry->request : "", REQUEST_ID_SIZE);
    }
    int64_t now = g_get_monotonic_time();
    if (!text->len && now - call->events.spoke >= HEARTBEAT_MICROSECONDS)
        g_string_append(text, ":\n\n");
    if (text->len)
        call->events.spoke = now;
    *piece = g_string_free_to_bytes(text);
    return entries->len == ENTRIES_PER_PIECE ? HTTP_PIECE_MORE : HTTP_PIECE_LATER;
}

/* After the event that the client names, or else from now. */
static bool find_start(Call *call, GError **error) {
    const char *id = call->exchange->request.last_event_id;
    if (!id || !*id)
        id = call_text(call, P_AFTER);
    if (id)
        return g_ascii_string_to_signed(id, 10, 0, G_MAXINT64, &call->events.last, NULL) ||
               cf_fail(error, CF_ERROR_INVALID, "Last-Event-ID or after: must be an event's id");
    g_autoptr(GPtrArray) newest = audit_list(call->service, &(AuditQuery){.limit = 1}, error);
    if (newest && newest->len)
        call->events.last = ((const AuditEntry *)newest->pdata[0])->id;
    return newest;
}

bool handle_events(Call *call, GError **error) {
    for (char **gallery = shown_galleries(call); gallery && *gallery; gallery++)
        if (!access_check_gallery(call->key, P_GALLERIES, *gallery, error))
            return false;
    call->events.open = true;
    if (++call->api->event_streams > MAX_STREAMS)
        return api_fail(error, API_BUSY, "the limit of %d streams of events is reached",
                        MAX_STREAMS);
    if (!find_start(call, error))
        return false;
    /* An id with no data is no event, but a client that reconnects goes on from it. */
    GString *opening = g_string_new(NULL);
    g_string_printf(opening, "id: %" PRId64 "\n\n", call->events.last);
    HttpReply *reply = &call->exchange->reply;
    http_reply_add_header(reply, "X-Accel-Buffering", "no");
    http_reply_set(reply, 200, "text/event-stream", g_string_free_to_bytes(opening));
    reply->streamed = true;
    return true;
}
