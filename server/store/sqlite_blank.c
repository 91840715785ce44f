/* secure_delete zeroes a row when it is deleted, but not the copies that were left behind when
 * SQLite spread a page's rows over its neighbours. Those lie in the gap between a b-tree page's
 * cell pointers and its cells, so this wrapper around the usual file system zeroes that gap in
 * every page on its way to the database file.
 *
 * A b-tree page starts with 2, 5, 10 or 13. Any other page starts with a big-endian page number,
 * whose first byte is 0 or 1 in a file of fewer than 2^25 pages. */
#include "server/store/sqlite.h"

#include <pthread.h>
#include <sqlite3.h>

enum { LEAF_FLAG = 8, LEAF_HEADER = 8, INTERIOR_HEADER = 12, LARGEST_PAGE = 32768 };

/* It follows the underlying file in the memory that SQLite sets aside. */
typedef struct {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *underlying;
} Wrapper;

static sqlite3_vfs *underlying_vfs;
static sqlite3_vfs blanking_vfs;

static size_t big_endian_16(const uint8_t *bytes) {
    return (size_t)bytes[0] << 8 | bytes[1];
}

static bool find_gap(const uint8_t *page, size_t size, size_t *start, size_t *end) {
    if (page[0] != 2 && page[0] != 5 && page[0] != 10 && page[0] != 13)
        return false;
    *start = (page[0] & LEAF_FLAG ? LEAF_HEADER : INTERIOR_HEADER) + 2 * big_endian_16(page + 3);
    *end = big_endian_16(page + 5);
    return *start < *end && *end <= size;
}

static int write_blanked(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset) {
    const Wrapper *wrapper = (const Wrapper *)file->pMethods;
    uint8_t page[LARGEST_PAGE];
    size_t start = 0, end = 0;
    if (size < INTERIOR_HEADER || size > LARGEST_PAGE || !find_gap(data, size, &start, &end))
        return wrapper->underlying->xWrite(file, data, size, offset);
    memcpy(page, data, size);
    memset(page + start, 0, end - start);
    return wrapper->underlying->xWrite(file, page, size, offset);
}

static int open_blanking(G_GNUC_UNUSED sqlite3_vfs *vfs, const char *name, sqlite3_file *file,
                         int flags, int *granted) {
    int code = underlying_vfs->xOpen(underlying_vfs, name, file, flags, granted);
    if (code == SQLITE_OK && flags & SQLITE_OPEN_MAIN_DB) {
        Wrapper *wrapper = (Wrapper *)((char *)file + underlying_vfs->szOsFile);
        *wrapper = (Wrapper){.methods = *file->pMethods, .underlying = file->pMethods};
        wrapper->methods.xWrite = write_blanked;
        file->pMethods = &wrapper->methods;
    }
    return code;
}

static void register_vfs(void) {
    /* Counting allocations puts one lock under every connection. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    underlying_vfs = sqlite3_vfs_find(NULL);
    blanking_vfs = *underlying_vfs;
    blanking_vfs.zName = "crossface";
    blanking_vfs.szOsFile += (int)sizeof(Wrapper);
    blanking_vfs.xOpen = open_blanking;
    sqlite3_vfs_register(&blanking_vfs, false);
}

const char *sqlite_blanking_vfs(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    return blanking_vfs.zName;
}
