#include "server/gallery/audit_queue.h"

#include "server/store/audit.h"

/* Some 30 MB, and minutes of a busy daemon's requests. */
enum { MAX_WAITING = 100000 };

struct AuditQueue {
    Store *store;
    CurrentView *current;

    pthread_mutex_t lock;
    GPtrArray *waiting;
    GError *failure; /* of the last flush, or NULL */
    atomic_uint_least64_t dropped;

    pthread_mutex_t flush_lock;
    GPtrArray *flushing; /* kept after a failure, to be tried again first */
};

AuditQueue *audit_queue_new(Store *store, CurrentView *current) {
    AuditQueue *queue = g_new0(AuditQueue, 1);
    queue->store = store;
    queue->current = current;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_mutex_init(&queue->flush_lock, NULL);
    queue->waiting = g_ptr_array_new_with_free_func(audit_entry_free);
    queue->flushing = g_ptr_array_new_with_free_func(audit_entry_free);
    return queue;
}

void audit_queue_free(AuditQueue *queue) {
    g_ptr_array_unref(queue->waiting);
    g_ptr_array_unref(queue->flushing);
    g_clear_error(&queue->failure);
    pthread_mutex_destroy(&queue->lock);
    pthread_mutex_destroy(&queue->flush_lock);
    g_free(queue);
}

uint64_t audit_queue_dropped(AuditQueue *queue) {
    return queue->dropped;
}

/* A refused request may bring any bytes, and PostgreSQL would refuse the whole batch for them. */
static char *storable(const char *text) {
    return text ? g_utf8_make_valid(text, (gssize)strnlen(text, 256)) : NULL;
}

static int64_t known_gallery(AuditQueue *queue, const char *name) {
    if (!name || g_str_equal(name, DEFAULT_GALLERY))
        return name ? DEFAULT_GALLERY_REF : 0;
    g_autoptr(GalleryIndex) index = current_view_index(queue->current, name);
    return index ? index->id : 0;
}

static AuditEntry *entry_of(AuditQueue *queue, const Audit *audit) {
    AuditEntry entry = {.time = g_get_real_time(),
                        .key = storable(audit->key),
                        .action = storable(audit->action),
                        .request = storable(audit->request),
                        .gallery_ref = known_gallery(queue, audit->gallery),
                        .outcome = storable(audit->outcome ? audit->outcome : "ok"),
                        .liveness_test = g_strdup(audit->liveness_test),
                        .subject_ref = audit->subject};
    return g_memdup2(&entry, sizeof entry);
}

void audit_write(AuditQueue *queue, Txn *txn, const Audit *audit) {
    AuditEntry *entry = entry_of(queue, audit);
    if (audit->gallery && !entry->gallery_ref) /* this very write may have made it */
        entry->gallery_ref = store_gallery_ref(txn->db, audit->gallery);
    store_add_audit(txn, entry);
    audit_entry_free(entry);
}

static GPtrArray *entries_of(AuditQueue *queue, const Audit *audit) {
    GPtrArray *entries = g_ptr_array_new_with_free_func(audit_entry_free);
    g_ptr_array_add(entries, entry_of(queue, audit));
    Audit other = *audit;
    other.subject = 0;
    if (g_strcmp0(audit->outcome, "match") == 0)
        other.outcome = "searched";
    for (char *const *name = audit->galleries; name && (other.gallery = *name); name++)
        if (g_strcmp0(*name, audit->gallery) != 0)
            g_ptr_array_add(entries, entry_of(queue, &other));
    return entries;
}

void audit_queue_add(AuditQueue *queue, Audit *audit) {
    if (!audit || audit->recorded)
        return;
    audit->recorded = true;
    g_autoptr(GPtrArray) entries = entries_of(queue, audit);
    pthread_mutex_lock(&queue->lock);
    if (queue->waiting->len < MAX_WAITING)
        g_ptr_array_extend_and_steal(queue->waiting, g_steal_pointer(&entries));
    else
        queue->dropped += entries->len;
    pthread_mutex_unlock(&queue->lock);
}

static void write_entries(Txn *txn, void *context) {
    const GPtrArray *entries = context;
    for (size_t i = 0; i < entries->len; i++)
        store_add_audit(txn, entries->pdata[i]);
}

static bool write_flushing(AuditQueue *queue, GError **error) {
    GPtrArray *entries = queue->flushing;
    if (entries->len && !store_write(queue->store, write_entries, entries, NULL, error))
        return false;
    g_ptr_array_set_size(entries, 0);
    return true;
}

static void swap_queues(AuditQueue *queue) {
    pthread_mutex_lock(&queue->lock);
    GPtrArray *empty = queue->flushing;
    queue->flushing = queue->waiting;
    queue->waiting = empty;
    pthread_mutex_unlock(&queue->lock);
}

static void note_failure(AuditQueue *queue, const GError *failure) {
    pthread_mutex_lock(&queue->lock);
    g_clear_error(&queue->failure);
    queue->failure = failure ? g_error_copy(failure) : NULL;
    pthread_mutex_unlock(&queue->lock);
}

bool audit_queue_flush(AuditQueue *queue, GError **error) {
    GError *failure = NULL;
    pthread_mutex_lock(&queue->flush_lock);
    if (write_flushing(queue, &failure)) {
        swap_queues(queue);
        write_flushing(queue, &failure);
    }
    note_failure(queue, failure);
    pthread_mutex_unlock(&queue->flush_lock);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

/* The database's own words may name its host, so they are left to the log. */
bool audit_queue_check(AuditQueue *queue, GError **error) {
    pthread_mutex_lock(&queue->lock);
    int status = queue->failure ? queue->failure->code : -1;
    pthread_mutex_unlock(&queue->lock);
    return status < 0 || cf_fail(error, CF_ERROR_UNAVAILABLE,
                                 "decisions are not reaching the audit trail or /events, as %s",
                                 status == CF_ERROR_DISK_FULL ? "the database's disk is full"
                                                              : "the database takes no writes");
}
