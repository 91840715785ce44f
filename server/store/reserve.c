#include "server/store/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct Reserve {
    char *path;
    int file; /* -1 until it exists */
    off_t size;
    off_t grown_to; /* the database's file has blocks this far; 0 if that is unknown */
};

static off_t size_of(int file) {
    struct stat status;
    return fstat(file, &status) == 0 ? status.st_size : 0;
}

Reserve *reserve_open(const char *database) {
    Reserve *reserve = g_new0(Reserve, 1);
    reserve->path = g_strconcat(database, ".reserve", NULL);
    reserve->file = open(reserve->path, O_RDWR | O_CLOEXEC);
    if (reserve->file < 0)
        return reserve;
    reserve->size = size_of(reserve->file);
    struct statvfs disk;
    if (fstatvfs(reserve->file, &disk) == 0 && disk.f_bavail * disk.f_frsize < RESERVE_STEP)
        reserve_release(reserve, RESERVE_STEP);
    return reserve;
}

void reserve_close(Reserve *reserve) {
    if (!reserve)
        return;
    if (reserve->file >= 0)
        close(reserve->file);
    g_free(reserve->path);
    g_free(reserve);
}

bool reserve_is_whole(const Reserve *reserve) {
    return reserve->size >= RESERVE_BYTES;
}

void reserve_refill(Reserve *reserve) {
    if (reserve->file < 0)
        reserve->file = open(reserve->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    while (!reserve_is_whole(reserve) &&
           posix_fallocate(reserve->file, reserve->size, RESERVE_STEP) == 0)
        reserve->size += RESERVE_STEP;
}

bool reserve_release(Reserve *reserve, off_t bytes) {
    off_t left = MAX(0, reserve->size - bytes);
    if (!reserve->size || ftruncate(reserve->file, left) != 0)
        return false;
    reserve->size = left;
    return true;
}

/* A file system that cannot allocate ahead has only the reserve. */
bool reserve_growth(Reserve *reserve, int file, off_t size) {
    off_t start = reserve->grown_to ? reserve->grown_to : size_of(file);
    if (size > start && fallocate(file, FALLOC_FL_KEEP_SIZE, start, size - start) != 0 &&
        (errno == ENOSPC || errno == EDQUOT))
        return false;
    reserve->grown_to = size;
    return true;
}

void reserve_forget_growth(Reserve *reserve) {
    reserve->grown_to = 0;
}
