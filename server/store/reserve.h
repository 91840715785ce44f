/* Disk space that is set aside beside a SQLite database, in DATABASE.reserve, so that a full disk
 * stops neither a start, a revocation nor an erasure. Those may draw on it; every other write is
 * refused until it is whole again. Only the thread that has the writer's turn may call these. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum { RESERVE_BYTES = 32 << 20, RESERVE_STEP = 1 << 20 };

typedef struct Reserve Reserve;

/* Creates nothing. If the disk is nearly full, it releases enough to open the database. */
Reserve *reserve_open(const char *database);
void reserve_close(Reserve *reserve);

/* Takes back as much as the disk allows. */
void reserve_refill(Reserve *reserve);
bool reserve_is_whole(const Reserve *reserve);

/* Gives up to `bytes` to the file system; false if there was nothing left. */
bool reserve_release(Reserve *reserve, off_t bytes);

/* Allocates the blocks that the database's `file` will need when its log is copied into it, which
 * makes it `size` bytes long. So a checkpoint, and with it an erasure, needs no more room. False
 * if the disk lacks them. */
bool reserve_growth(Reserve *reserve, int file, off_t size);

/* After a rollback, since SQLite then cuts off what reserve_growth() had allocated for it. */
void reserve_forget_growth(Reserve *reserve);
