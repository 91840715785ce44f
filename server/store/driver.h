/* What differs between the two databases. */
#pragma once

#include "server/store/statement.h"

typedef struct {
    /* Each list ends with NULL. An empty one means that the mode needs no transaction. */
    const char *begin[DB_MODES][3];

    void (*connect)(Db *db); /* unless it is connected */
    void (*disconnect)(Db *db);
    void (*execute)(Db *db, const DbStatement *statement);
    bool (*next)(Db *db);
    DbValue (*value)(Db *db, int column, DbType type);
    void (*finish)(Db *db);    /* drops the rows that were not read */
    void (*roll_back)(Db *db); /* works after an error */
    int (*version)(Db *db);
    void (*migrate)(Db *db, const char *script, int version);
} Driver;

extern const Driver SQLITE_DRIVER, POSTGRES_DRIVER;

struct Db {
    const Driver *driver;
    char *location;
    DbRole role;
    void *link; /* the driver's own; NULL while not connected */
    GError *error;
    bool in_transaction, has_rows;
    bool expects_slow, lock_timed_out; /* of this transaction */
    Reach reach;                       /* likewise */
    DbValue *keys;                     /* from db_integer_keys() or db_text_keys() */
    size_t key_index;
};
