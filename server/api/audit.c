#include "server/api/call.h"
#include "server/api/handlers.h"
#include "server/gallery/subjects.h"

static void put_entry(GString *json, const void *item) {
    const AuditEntry *entry = item;
    json_put_integer(json, "id", entry->id);
    json_put_time(json, "time", entry->time);
    json_put_text(json, "key", entry->key);
    json_put_text(json, "action", entry->action);
    json_put_text(json, "gallery", entry->gallery);
    json_put_bool(json, "gallery_erased", entry->gallery_ref && !entry->gallery);
    json_put_text(json, "subject", entry->subject);
    json_put_bool(json, "subject_erased", entry->subject_ref && !entry->subject);
    json_put_text(json, "outcome", entry->outcome ? entry->outcome : "ok");
    json_put_text(json, "liveness_test", entry->liveness_test);
    json_put_text(json, "request", entry->request);
}

static bool find_subject(const Call *call, int64_t *ref, GError **error) {
    if (!call_has(call, P_SUBJECT))
        return true;
    g_autoptr(Subject) subject =
        subject_get(call->service, call->gallery, call_text(call, P_SUBJECT), error);
    *ref = subject ? subject->ref : 0;
    return subject;
}

bool handle_list_audit(Call *call, GError **error) {
    AuditQuery query = {
        .limit = (size_t)call_number(call, P_LIMIT),
        .key = call_text(call, P_KEY),
        .action = call_text(call, P_ACTION),
        .gallery = call_text(call, P_GALLERY),
    };
    if (!call_cursor(call, &query.before, error) || !find_subject(call, &query.subject, error))
        return false;
    g_autoptr(GPtrArray) page = audit_list(call->service, &query, error);
    if (!page)
        return false;
    const AuditEntry *last = reply_page_end(call, page);
    GString *json = reply_begin();
    reply_put_list(json, "entries", page, put_entry);
    reply_put_cursor(json, last ? last->id : 0);
    return reply_send(call, 200, json);
}
