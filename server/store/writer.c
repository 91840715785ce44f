#include "server/store/writer.h"

#include "server/store/postgres.h"
#include "server/store/receipts.h"
#include "server/store/schema.h"
#include "server/store/sqlite.h"

static int64_t lock_deadline(void) {
    return g_get_monotonic_time() + 2 * postgres_timeout();
}

/* PostgreSQL ends each wait for a lock after a few seconds, which shows that it is alive. If this
 * says to wait again, the failed transaction has been cleared away. */
static bool waits_again(Writer *writer, int64_t *deadline) {
    if (!db_lock_timed_out(writer->db) || writer->stopping)
        return false;
    if (writer->patient || postgres_has_long_write(writer->location))
        *deadline = lock_deadline();
    if (g_get_monotonic_time() >= *deadline)
        return false;
    db_end(writer->db, NULL);
    return true;
}

static State begin_write(Writer *writer) {
    int64_t deadline = lock_deadline();
    State state;
    do {
        db_begin(writer->db, DB_WRITE);
        state = store_state(writer->db);
    } while (waits_again(writer, &deadline));
    return state;
}

bool writer_migrate(Writer *writer, GError **error) {
    int64_t deadline = lock_deadline();
    do {
        db_begin(writer->db, DB_WRITE);
        schema_migrate(writer->db);
    } while (waits_again(writer, &deadline));
    bool migrated = db_end(writer->db, error);
    if (!migrated && (*error)->code == CF_ERROR_DISK_FULL)
        g_prefix_error(error, "cannot migrate, which may need as much free space as the database "
                              "takes, so nothing was changed: ");
    return migrated;
}

/* Whether a commit that got no answer was made. Taking the write lock waits until that is decided.
 * If the database cannot be asked, `error` says that it is in doubt. */
static bool find_receipt(Writer *writer, int64_t receipt, GError *error) {
    begin_write(writer);
    bool found = store_receipt(writer->db, writer->name) == receipt;
    if (!db_end(writer->db, NULL) && !found)
        store_mark_in_doubt(error);
    return found;
}

static bool commit_to_server(Writer *writer, Txn *txn, bool notify, GError **error) {
    int64_t receipt = txn_new_id(txn);
    store_save_state(txn->db, &txn->state);
    store_save_receipt(txn->db, writer->name, receipt);
    if (notify)
        postgres_notify(txn->db);
    bool sent = db_ok(txn->db);
    g_autoptr(GError) cause = NULL;
    if (db_end(txn->db, &cause) ||
        (sent && cause->code == CF_ERROR_UNAVAILABLE && find_receipt(writer, receipt, cause)))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static void fail_full(Db *db) {
    db_fail(db, CF_ERROR_DISK_FULL, "the database's disk is full");
}

/* A commit whose flush failed is not seen now, but a crash before the next write could bring it
 * out of the log. */
static bool commit_to_file(Writer *writer, Txn *txn, GError **error) {
    store_save_state(txn->db, &txn->state);
    int64_t size = sqlite_file_size(txn->db);
    if (db_ok(txn->db) && !reserve_growth(writer->reserve, writer->file, size))
        fail_full(txn->db);
    bool sent = db_ok(txn->db);
    if (db_end(txn->db, error))
        return true;
    reserve_forget_growth(writer->reserve);
    if (sent && (*error)->code == CF_ERROR_IO)
        store_mark_in_doubt(*error);
    return false;
}

static void do_work(Txn *txn, WriteJob *job) {
    txn->erased = txn->may_use_reserve = false;
    txn->subject = 0;
    job->work(txn, job->context);
    job->erased = txn->erased;
    job->may_use_reserve = txn->erased || txn->may_use_reserve;
    if (txn->short_of_space && !job->may_use_reserve)
        fail_full(txn->db);
}

/* Runs the jobs from `first` up to `end` in one transaction. */
static bool commit_jobs(Writer *writer, WriteJob *first, const WriteJob *end, GError **error) {
    Txn txn = {.db = writer->db,
               .state = begin_write(writer),
               .tag = writer->tag,
               .short_of_space = writer->reserve && !reserve_is_whole(writer->reserve)};
    int64_t change_before = txn.state.last_change;
    for (WriteJob *job = first; job != end && db_ok(txn.db); job = job->next)
        do_work(&txn, job);
    bool changed = txn.state.last_change != change_before;
    if (!(writer->shared ? commit_to_server(writer, &txn, changed, error)
                         : commit_to_file(writer, &txn, error)))
        return false;
    for (WriteJob *job = first; job != end; job = job->next)
        job->last_change = txn.state.last_change;
    return true;
}

/* If the failure was for want of room, releases `*bytes` of the reserve, doubles that for the next
 * time, and clears the error. Small steps leave less to whatever is filling the disk. */
static bool make_room(Writer *writer, off_t *bytes, GError **error) {
    if (!writer->reserve || (*error)->code != CF_ERROR_DISK_FULL ||
        !reserve_release(writer->reserve, *bytes))
        return false;
    *bytes *= 2;
    g_clear_error(error);
    return true;
}

/* If the failure was for want of room, empties the log, which may hold much, and clears the error.
 */
static bool empty_log(Writer *writer, GError **error) {
    if (!writer->reserve || (*error)->code != CF_ERROR_DISK_FULL || !sqlite_scrub(writer->db, NULL))
        return false;
    reserve_refill(writer->reserve);
    g_clear_error(error);
    return true;
}

static void commit_alone(Writer *writer, WriteJob *job) {
    off_t bytes = RESERVE_STEP;
    for (bool first = true; !commit_jobs(writer, job, job->next, &job->error); first = false)
        if (job->may_use_reserve ? !make_room(writer, &bytes, &job->error)
                                 : !(first && empty_log(writer, &job->error)))
            return;
}

/* One job's failure must not be another's, so then each runs alone. That is not safe when the
 * commit is in doubt, and no use when the database is lost. */
static void commit_together_or_apart(Writer *writer, WriteJob *first, const WriteJob *end) {
    g_autoptr(GError) error = NULL;
    if (first->next != end && commit_jobs(writer, first, end, &error))
        return;
    for (WriteJob *job = first; job != end; job = job->next)
        if (error && (error->code == CF_ERROR_UNAVAILABLE || store_is_in_doubt(error)))
            job->error = g_error_copy(error);
        else
            commit_alone(writer, job);
}

/* Emptying the log first makes room on a full disk. */
static bool scrub_once(Writer *writer, GError **error) {
    return sqlite_scrub(writer->db, error) &&
           erasure_log_save(writer->erasure_log, writer->db, error);
}

bool writer_scrub(Writer *writer, GError **error) {
    GError *cause = NULL;
    off_t bytes = RESERVE_STEP;
    while (!writer->shared && !scrub_once(writer, &cause) && make_room(writer, &bytes, &cause))
        continue;
    writer->unscrubbed = cause != NULL;
    if (!cause)
        return true;
    g_propagate_error(error, cause);
    return false;
}

static void scrub_for(Writer *writer, WriteJob *first, const WriteJob *end) {
    g_autoptr(GError) error = NULL;
    bool tried = false;
    for (WriteJob *job = first; job != end; job = job->next) {
        if (job->error || !job->erased)
            continue;
        if (!tried)
            writer_scrub(writer, &error);
        tried = true;
        if (error)
            cf_set_error(&job->error, error->code,
                         "deleted, but traces remain on disk until they can be removed: %s",
                         error->message);
    }
}

void writer_run(Writer *writer, WriteJob *jobs) {
    if (writer->reserve)
        reserve_refill(writer->reserve);
    for (WriteJob *job = jobs, *end; job; job = end) {
        end = job->next;
        if (job->use) {
            job->use(writer->db, job->context, &job->error);
            continue;
        }
        while (end && !end->use)
            end = end->next;
        commit_together_or_apart(writer, job, end);
        scrub_for(writer, job, end);
    }
}
