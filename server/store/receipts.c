#include "server/store/receipts.h"

void store_save_receipt(Db *db, int64_t writer, int64_t receipt) {
    db_run(db,
           "INSERT INTO receipts VALUES (?1, ?2) ON CONFLICT (writer) DO UPDATE SET receipt = ?2",
           as_integer(writer), as_integer(receipt));
}

int64_t store_receipt(Db *db, int64_t writer) {
    db_query(db, "SELECT receipt FROM receipts WHERE writer = ?1", as_integer(writer));
    return db_next_integer(db);
}

void store_prune_receipts(Db *db, int64_t time) {
    db_run(db, "DELETE FROM receipts WHERE receipt < ?1", as_integer(time));
}
