#include "server/store/backup.h"

#include "server/store/copy.h"
#include "server/store/schema.h"
#include "server/store/sqlite.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define PARTIAL ".partial-"

static bool copy_step(Db *writer, void *context, GError **error) {
    SqliteCopy *copy = context;
    copy->from = writer;
    return sqlite_copy_step(copy, error);
}

/* On the writer, a few pages a turn: a long read would hold every erasure up. */
static bool copy_pages(Store *store, Db *to, GError **error) {
    SqliteCopy copy = {.to = to};
    while (!copy.done)
        if (!store_use_writer(store, copy_step, &copy, error))
            return false;
    return true;
}

static bool copy_rows(Store *store, Db *to, GError **error) {
    g_autoptr(Db) from = db_new(store_location(store), DB_READER);
    db_begin(to, DB_WRITE);
    schema_migrate(to);
    db_begin(from, DB_SNAPSHOT);
    store_copy_tables(from, to);
    return db_end(to, error);
}

static bool write_copy(Store *store, const char *path, GError **error) {
    g_autoptr(Db) to = db_new(path, DB_SCRATCH);
    return store_is_shared(store) ? copy_rows(store, to, error) : copy_pages(store, to, error);
}

static bool cannot_write(const char *path, GError **error) {
    CfStatus status = errno == EEXIST ? CF_ERROR_CONFLICT : CF_ERROR_IO;
    return cf_fail(error, errno == ENOSPC ? CF_ERROR_DISK_FULL : status, "cannot write %s: %s",
                   path, g_strerror(errno));
}

static bool flush(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool flushed = file >= 0 && fsync(file) == 0;
    if (file >= 0)
        close(file);
    return flushed;
}

/* Taking the name first keeps the rename from replacing anyone else's file. */
static bool publish(const char *partial, const char *path, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    int file = flush(partial) ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (file >= 0)
        close(file);
    return (file >= 0 && rename(partial, path) == 0 && flush(folder)) || cannot_write(path, error);
}

static bool is_partial(const char *name) {
    return g_pattern_match_simple("*" PARTIAL "??????", name);
}

bool store_backup(Store *store, const char *path, GError **error) {
    if (is_partial(path))
        return cf_fail(error, CF_ERROR_INVALID, "name: that ending marks an unfinished backup");
    if (access(path, F_OK) == 0)
        return cf_fail(error, CF_ERROR_CONFLICT, "%s exists already", path);
    g_autofree char *partial = g_strconcat(path, PARTIAL "XXXXXX", NULL);
    int file = g_mkstemp_full(partial, O_RDWR | O_CLOEXEC, 0600);
    if (file < 0)
        return cannot_write(path, error);
    flock(file, LOCK_EX);
    bool written = write_copy(store, partial, error) && publish(partial, path, error);
    if (!written)
        unlink(partial);
    close(file);
    return written;
}

/* With the files that SQLite keeps beside it. */
static bool remove_unless_locked(const char *path) {
    static const char *const ENDINGS[] = {"-wal", "-shm", "-journal", ""};
    int file = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return false;
    bool abandoned = flock(file, LOCK_EX | LOCK_NB) == 0;
    for (size_t i = 0; abandoned && i < G_N_ELEMENTS(ENDINGS); i++) {
        g_autofree char *each = g_strconcat(path, ENDINGS[i], NULL);
        unlink(each);
    }
    close(file);
    return abandoned;
}

size_t store_remove_unfinished_backups(const char *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    size_t count = 0;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        count += is_partial(name) && remove_unless_locked(path);
    }
    return count;
}
