#include "server/gallery/audit.h"

#include "server/store/audit.h"

void audit_record(Service *service, Audit *audit) {
    audit_queue_add(service_audit_queue(service), audit);
}

bool audit_check(Service *service, GError **error) {
    return audit_queue_check(service_audit_queue(service), error);
}

/* In several short reads, since a long one would hold erasures up, and all writes behind them. */
GPtrArray *audit_list(Service *service, const AuditQuery *query, GError **error) {
    audit_queue_flush(service_audit_queue(service),
                      NULL); /* on a full disk, what is there can still be read */
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(audit_entry_free);
    int64_t before = query->before ? query->before : INT64_MAX;
    while (before && entries->len < query->limit) {
        Db *db = service_read(service, DB_READ);
        store_scan_audit(db, query, &before, entries);
        if (!service_end_read(service, db, error))
            return NULL;
    }
    return g_steal_pointer(&entries);
}

GPtrArray *audit_follow(Service *service, int64_t id, size_t limit, GError **error) {
    Db *db = service_read(service, DB_READ);
    g_autoptr(GPtrArray) entries = store_audit_after(db, id, limit);
    return service_end_read(service, db, error) ? g_steal_pointer(&entries) : NULL;
}
