#include "server/store/erasure_log.h"

#include "server/store/erase.h"
#include "server/store/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define SUFFIX ".erasures"

/* Lines are of one length, so that one which a crash has torn is simply written over. */
#define LINE_FORMAT "%016" PRId64 " %c %016" PRId64 "\n"
enum { KIND_AT = 17, TARGET_AT = 19, LINE_SIZE = 36 };

struct ErasureLog {
    char *path;
    FILE *file;
    off_t end; /* of the last whole line, which holds */
    int64_t last;
};

static bool failure(const ErasureLog *log, GError **error) {
    bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return cf_fail(error, full ? CF_ERROR_DISK_FULL : CF_ERROR_IO, "cannot use %s: %s", log->path,
                   g_strerror(errno));
}

ErasureLog *erasure_log_open(const char *database, GError **error) {
    ErasureLog *log = g_new0(ErasureLog, 1);
    log->path = g_strconcat(database, SUFFIX, NULL);
    int file = open(log->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    log->file = file < 0 ? NULL : fdopen(file, "r");
    if (!log->file) {
        failure(log, error);
        g_clear_pointer(&log, erasure_log_close);
    }
    return log;
}

void erasure_log_close(ErasureLog *log) {
    if (!log)
        return;
    if (log->file)
        fclose(log->file);
    g_free(log->path);
    g_free(log);
}

static bool parse(const char *line, Erasure *erasure) {
    char *id_end = NULL, *target_end = NULL;
    *erasure = (Erasure){g_ascii_strtoll(line, &id_end, 10), (ErasureKind)line[KIND_AT],
                         g_ascii_strtoll(line + TARGET_AT, &target_end, 10)};
    return id_end == line + KIND_AT - 1 && target_end == line + LINE_SIZE - 1;
}

/* Reads on to the next whole line, and counts the bytes in `end`. */
static bool next_erasure(FILE *file, Erasure *erasure, off_t *end) {
    char line[LINE_SIZE + 1] = {0};
    while (fread(line, LINE_SIZE, 1, file)) {
        *end += LINE_SIZE;
        if (parse(line, erasure))
            return true;
    }
    return false;
}

void erasure_log_read(const char *database, GArray *erasures) {
    g_autofree char *path = g_strconcat(database, SUFFIX, NULL);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    off_t end = 0;
    for (Erasure erasure; next_erasure(file, &erasure, &end);)
        g_array_append_val(erasures, erasure);
    fclose(file);
}

void erasure_log_replay(ErasureLog *log, Txn *txn) {
    int64_t known = store_last_erasure(txn->db);
    off_t end = 0;
    rewind(log->file); /* NOLINT(bugprone-unsafe-functions): a regular file always seeks */
    for (Erasure erasure; next_erasure(log->file, &erasure, &end);) {
        if (erasure.id > known)
            store_record_erasure(txn, &erasure);
        log->end = end;
        log->last = MAX(log->last, erasure.id);
    }
    GError *error = NULL;
    if (ferror(log->file) && !failure(log, &error))
        db_take_error(txn->db, error);
    txn->state.last_id = MAX(txn->state.last_id, log->last);
    store_replay_erasures(txn, known, known, NULL);
}

static bool append(ErasureLog *log, const GString *lines, GError **error) {
    int file = fileno(log->file);
    errno = ENOSPC; /* what a short write means */
    if (pwrite(file, lines->str, lines->len, log->end) != (ssize_t)lines->len ||
        fdatasync(file) != 0)
        return failure(log, error);
    log->end += (off_t)lines->len;
    return true;
}

bool erasure_log_save(ErasureLog *log, Db *db, GError **error) {
    db_begin(db, DB_READ);
    g_autoptr(GArray) erasures = store_erasures(db, log->last, SIZE_MAX);
    if (!db_end(db, error))
        return false;
    g_autoptr(GString) lines = g_string_new(NULL);
    Erasure erasure = {.id = log->last};
    for (size_t i = 0; i < erasures->len; i++) {
        erasure = g_array_index(erasures, Erasure, i);
        g_string_append_printf(lines, LINE_FORMAT, erasure.id, erasure.kind, erasure.target);
    }
    if (lines->len && !append(log, lines, error))
        return false;
    log->last = erasure.id;
    return true;
}
