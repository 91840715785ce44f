#include "server/store/schema.h"

static const char *const MIGRATIONS[] = {
#include "server/store/migrations.inc"
};

enum { LATEST = G_N_ELEMENTS(MIGRATIONS) };

int schema_check(Db *db) {
    int version = db_version(db);
    if (version > LATEST)
        db_fail(db, CF_ERROR_INVALID,
                "the database has schema version %d, newer than this program's %d: upgrade "
                "Crossface; nothing was changed",
                version, LATEST);
    return version;
}

void schema_migrate(Db *db) {
    for (int done = schema_check(db); done >= 0 && done < LATEST; done++)
        db_migrate(db, MIGRATIONS[done], done + 1);
}
