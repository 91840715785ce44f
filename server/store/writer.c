#include "server/store/writer.h"

#include "server/store/postgres.h"
#include "server/store/schema.h"
#include "server/store/sqlite.h"

static const char IN_DOUBT[] = "the change may or may not have been made";

bool store_is_in_doubt(const GError *error) {
    return strstr(error->message, IN_DOUBT);
}

static void mark_in_doubt(GError *error) {
    g_autofree char *cause = error->message;
    error->message = g_strconcat(cause, "; ", IN_DOUBT, NULL);
}

static int64_t lock_deadline(void) {
    return g_get_monotonic_time() + 2 * postgres_timeout();
}

/* PostgreSQL ends each wait for a lock after a few seconds, which shows that it is alive. If this
 * says to wait again, the failed transaction has been cleared away. */
static bool waits_again(Writer *writer, int64_t *deadline) {
    if (!db_lock_timed_out(writer->db) || writer->stopping)
        return false;
    if (writer->patient || postgres_is_in_maintenance(writer->location))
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
    return db_end(writer->db, error);
}

static void save_state(Db *db, const State *state) {
    db_run(db,
           "UPDATE state SET last_id = ?1, last_subject = ?2, last_change = ?3, model = ?4, "
           "model_name = ?5, started_with = ?6, generation = ?7, litter = ?8, next_model = ?9, "
           "stopped = ?10",
           as_integer(state->last_id), as_integer(state->last_subject),
           as_integer(state->last_change), as_integer(state->model), as_text(state->model_name),
           as_text(state->started_with), as_integer(state->generation), as_integer(state->litter),
           as_integer(state->next_model), as_integer(state->stopped));
}

void store_prune_receipts(Db *db, int64_t time) {
    db_run(db, "DELETE FROM receipts WHERE receipt < ?1", as_integer(time));
}

/* Whether a commit that got no answer was made. Taking the write lock waits until that is decided.
 * If the database cannot be asked, `error` says that it is in doubt. */
static bool find_receipt(Writer *writer, int64_t receipt, GError *error) {
    begin_write(writer);
    db_query(writer->db, "SELECT receipt FROM receipts WHERE writer = ?1",
             as_integer(writer->name));
    bool found = db_next_integer(writer->db) == receipt;
    if (!db_end(writer->db, NULL) && !found)
        mark_in_doubt(error);
    return found;
}

static bool commit_to_server(Writer *writer, Txn *txn, bool notify, GError **error) {
    int64_t receipt = txn_new_id(txn);
    save_state(txn->db, &txn->state);
    db_run(txn->db,
           "INSERT INTO receipts VALUES (?1, ?2) ON CONFLICT (writer) DO UPDATE SET receipt = ?2",
           as_integer(writer->name), as_integer(receipt));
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
    save_state(txn->db, &txn->state);
    int64_t size = sqlite_file_size(txn->db);
    if (db_ok(txn->db) && !reserve_growth(writer->reserve, writer->file, size))
        fail_full(txn->db);
    bool sent = db_ok(txn->db);
    if (db_end(txn->db, error))
        return true;
    reserve_forget_growth(writer->reserve);
    if (sent && (*error)->code == CF_ERROR_IO)
        mark_in_doubt(*error);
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
    return sqlite_scrub(writer->db, error) && ledger_save(writer->ledger, writer->db, error);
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
