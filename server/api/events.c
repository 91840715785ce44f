/* GET /events: decisions as server-sent events, read from the audit trail. So a stream has every
 * daemon's decisions, resumes from any id, and names nobody who has been erased.
 *
 * Nothing is pushed or queued. A worker reads the next entries once the client has taken the last,
 * and the HTTP server closes a connection that takes nothing for `idle_seconds`. */
#include "server/api/call.h"
#include "server/api/handlers.h"

#include <inttypes.h>

enum { ENTRIES_PER_PIECE = 512 };

/* Only a write shows that a client has gone, and it keeps proxies from closing the stream. */
enum { HEARTBEAT_MICROSECONDS = 5 * G_USEC_PER_SEC };

static const char *const DECISIONS[] = {"match", "no_match", "not_live", NULL};

static char **shown_galleries(const Call *call) {
    return call_has(call, P_GALLERIES) ? call->arguments.values[P_GALLERIES].names
                                       : call->key->galleries;
}

static bool is_match(const AuditEntry *entry) {
    return g_strcmp0(entry->outcome, "match") == 0;
}

/* The past is the audit trail, which is for admins. Only a match names anyone. */
static bool is_shown(const Call *call, const AuditEntry *entry) {
    const char *const *galleries = (const char *const *)shown_galleries(call);
    return entry->outcome && g_strv_contains(DECISIONS, entry->outcome) &&
           (call->scope == SCOPE_ADMIN || entry->time >= call->key->created) &&
           !(is_match(entry) && entry->beyond_reach) &&
           (!galleries || (entry->gallery && g_strv_contains(galleries, entry->gallery)));
}

/* A search of several galleries that matched nobody has an entry in each, and they lie together.
 * The decision on a request's next face starts again with the same gallery. */
static size_t end_of_decision(const GPtrArray *entries, size_t start) {
    const AuditEntry *first = entries->pdata[start];
    size_t end = start + 1;
    for (; end < entries->len && !is_match(first); end++) {
        const AuditEntry *next = entries->pdata[end];
        if (g_strcmp0(next->request, first->request) != 0 ||
            g_strcmp0(next->outcome, first->outcome) != 0 ||
            next->gallery_ref == first->gallery_ref)
            break;
    }
    return end;
}

static void put_event(GString *text, int64_t number, const AuditEntry *entry) {
    g_autofree char *id = g_strdup_printf("%" PRId64, number);
    g_autoptr(GString) json = g_string_new("{");
    json_put_text(json, "id", id);
    json_put_time(json, "time", entry->time);
    json_put_text(json, "key", entry->key);
    json_put_text(json, "action", entry->action);
    json_put_text(json, "gallery", entry->gallery);
    json_put_text(json, "outcome", entry->outcome);
    json_put_text(json, "match", is_match(entry) ? entry->subject : NULL);
    json_put_text(json, "liveness_test", entry->liveness_test);
    json_put_text(json, "request", entry->request);
    g_string_append_printf(text, "id: %s\ndata: %s}\n\n", id, json->str);
}

/* An event has the id of its last entry, so that a stream resumed there does not repeat it. */
static void put_events(GString *text, Call *call, const GPtrArray *entries) {
    for (size_t start = 0, end; start < entries->len; start = end) {
        end = end_of_decision(entries, start);
        if (start && end == ENTRIES_PER_PIECE)
            return; /* it may go on in the next piece */
        call->events.last = ((const AuditEntry *)entries->pdata[end - 1])->id;
        while (start < end && !is_shown(call, entries->pdata[start]))
            start++;
        if (start < end)
            put_event(text, call->events.last, entries->pdata[start]);
    }
}

/* A stream that would be silent about decisions ends instead. */
HttpPiece events_piece(Call *call, GBytes **piece, GError **error) {
    g_autoptr(GPtrArray) entries =
        audit_follow(call->service, call->events.last, ENTRIES_PER_PIECE, error);
    if (!entries || (!entries->len && !audit_check(call->service, error)))
        return HTTP_PIECE_FAILED;
    GString *text = g_string_new(NULL);
    put_events(text, call, entries);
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
    call->events.open = limiter_open_stream(call->api->limiter, call->key, error);
    if (!call->events.open || !find_start(call, error) || !audit_check(call->service, error))
        return false;
    if (call->scope != SCOPE_ADMIN) /* ids rise, so nothing before the key's own need be read */
        call->events.last = MAX(call->events.last, call->key->id);
    /* An id with no data is no event, but a client that reconnects goes on from it. */
    GString *opening = g_string_new(NULL);
    g_string_printf(opening, "id: %" PRId64 "\n\n", call->events.last);
    HttpReply *reply = &call->exchange->reply;
    http_reply_add_header(reply, "X-Accel-Buffering", "no");
    http_reply_set(reply, 200, "text/event-stream", g_string_free_to_bytes(opening));
    reply->streamed = true;
    return true;
}
