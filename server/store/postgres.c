/* The connection stays in pipeline mode: statements are sent without waiting, and their results
 * are read when a query's rows are. Values travel in binary. After any error from the server the
 * connection is closed, which rolls back and leaves no doubt about what is prepared.
 *
 * libpq is never left to wait by itself, since it has no deadline: see postgres_await(). */
#include "server/store/postgres.h"

#include "server/store/driver.h"

#include <poll.h>

enum { BINARY = 1, ARRAY_HEADER = 20, BATCH_BYTES = 1 << 20, FLUSH_COMMANDS = 1024 };

/* Rows waiting to be inserted by one statement: an array for each column. */
typedef struct {
    const char *sql;
    size_t rows, columns;
    DbType types[DB_MAX_VALUES];
    GByteArray *arrays[DB_MAX_VALUES];
} Batch;

typedef struct {
    PGconn *connection;
    GHashTable *prepared; /* from the SQL's address to the statement's name */
    GPtrArray *batches;
    size_t batched_bytes;
    size_t unread; /* commands ahead of the query, whose results only matter if they failed */
    size_t queries;
    PGresult *row;
} Link;

typedef struct {
    int count;
    Oid types[DB_MAX_VALUES];
    const char *data[DB_MAX_VALUES];
    int sizes[DB_MAX_VALUES], formats[DB_MAX_VALUES];
    uint64_t numbers[DB_MAX_VALUES];
} Parameters;

static Oid oid_of(DbType type, bool array) {
    if (type == DB_INTEGER)
        return array ? 1016 : 20;
    if (type == DB_REAL)
        return array ? 1022 : 701;
    if (type == DB_TEXT)
        return array ? 1009 : 25;
    return array ? 1001 : 17;
}

static void set_parameter(Parameters *parameters, int i, const DbValue *value) {
    parameters->count = MAX(parameters->count, i + 1);
    parameters->types[i] = oid_of(value->type, false);
    parameters->formats[i] = BINARY;
    parameters->data[i] = value->data;
    parameters->sizes[i] = (int)value->size;
    if (value->null || value->type == DB_TEXT || value->type == DB_BLOB)
        return;
    uint64_t bits = (uint64_t)value->integer;
    if (value->type == DB_REAL)
        memcpy(&bits, &value->real, sizeof bits);
    parameters->numbers[i] = GUINT64_TO_BE(bits);
    parameters->data[i] = (const char *)&parameters->numbers[i];
    parameters->sizes[i] = sizeof bits;
}

static void batch_free(void *data) {
    Batch *batch = data;
    for (size_t i = 0; i < batch->columns; i++)
        g_byte_array_unref(batch->arrays[i]);
    g_free(batch);
}

static void disconnect(Db *db) {
    g_autofree Link *link = g_steal_pointer(&db->link);
    if (!link)
        return;
    PQclear(link->row);
    PQfinish(link->connection);
    g_hash_table_unref(link->prepared);
    g_ptr_array_unref(link->batches);
}

/* An idle connection has nothing to read unless the server has closed it. */
static bool was_closed(const Link *link) {
    return poll(&(struct pollfd){.fd = PQsocket(link->connection), .events = POLLIN}, 1, 0) != 0;
}

static void connect_server(Db *db) {
    if (db->link && !was_closed(db->link))
        return;
    disconnect(db);
    GError *error = NULL;
    PGconn *connection = postgres_connect(db->location, &error);
    if (!connection) {
        db_take_error(db, error);
        return;
    }
    PQenterPipelineMode(connection);
    Link *link = db->link = g_new0(Link, 1);
    link->connection = connection;
    link->prepared = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    link->batches = g_ptr_array_new_with_free_func(batch_free);
}

static bool give_up(Db *db, const PGresult *result) {
    db->lock_timed_out = g_strcmp0(PQresultErrorField(result, PG_DIAG_SQLSTATE), "55P03") == 0;
    db_take_error(db, postgres_error(((Link *)db->link)->connection, result));
    disconnect(db);
    return false;
}

static bool await(Db *db, PostgresEvent event) {
    GError *error = NULL;
    if (postgres_await(((Link *)db->link)->connection, event, db->expects_slow, &error))
        return true;
    db_take_error(db, error);
    disconnect(db);
    return false;
}

static bool prepare(Link *link, const char *sql, const Parameters *parameters, bool batched) {
    g_autoptr(GString) text = g_string_new(sql);
    g_strdelimit(text->str, "?", '$');
    if (batched)
        g_string_replace(text, "VALUES (", "SELECT * FROM unnest(", 1);
    char *name = g_strdup_printf("s%u", g_hash_table_size(link->prepared));
    g_hash_table_insert(link->prepared, (void *)sql, name);
    link->unread++;
    return PQsendPrepare(link->connection, name, text->str, parameters->count, parameters->types);
}

static bool send_statement(Link *link, const char *sql, const Parameters *parameters,
                           bool batched) {
    return (g_hash_table_contains(link->prepared, sql) ||
            prepare(link, sql, parameters, batched)) &&
           PQsendQueryPrepared(link->connection, g_hash_table_lookup(link->prepared, sql),
                               parameters->count, parameters->data, parameters->sizes,
                               parameters->formats, BINARY);
}

static bool send_batch(Link *link, const Batch *batch) {
    Parameters parameters = {0};
    for (size_t i = 0; i < batch->columns; i++) {
        /* Dimensions, whether it has nulls, the elements' type, its length and its first index. */
        uint32_t header[] = {1, 0, oid_of(batch->types[i], false), (uint32_t)batch->rows, 1};
        for (size_t j = 0; j < G_N_ELEMENTS(header); j++)
            header[j] = GUINT32_TO_BE(header[j]);
        memcpy(batch->arrays[i]->data, header, ARRAY_HEADER);
        DbValue array = as_blob(batch->arrays[i]->data, batch->arrays[i]->len);
        set_parameter(&parameters, (int)i, &array);
        parameters.types[i] = oid_of(batch->types[i], true);
    }
    link->unread++;
    return send_statement(link, batch->sql, &parameters, true);
}

static bool send_batches(Link *link) {
    bool sent = true;
    for (size_t i = 0; sent && i < link->batches->len; i++)
        sent = send_batch(link, link->batches->pdata[i]);
    g_ptr_array_set_size(link->batches, 0);
    link->batched_bytes = 0;
    return sent;
}

static Batch *batch_for(Link *link, const DbStatement *statement) {
    for (size_t i = 0; i < link->batches->len; i++)
        if (((Batch *)link->batches->pdata[i])->sql == statement->sql)
            return link->batches->pdata[i];
    Batch *batch = g_new0(Batch, 1);
    batch->sql = statement->sql;
    batch->columns = statement->count;
    for (size_t i = 0; i < batch->columns; i++) {
        batch->types[i] = statement->values[i].type;
        batch->arrays[i] = g_byte_array_set_size(g_byte_array_new(), ARRAY_HEADER);
    }
    g_ptr_array_add(link->batches, batch);
    return batch;
}

static bool add_to_batch(Link *link, const DbStatement *statement, const Parameters *row) {
    Batch *batch = batch_for(link, statement);
    for (size_t i = 0; i < batch->columns; i++) {
        uint32_t size = GUINT32_TO_BE(row->data[i] ? (uint32_t)row->sizes[i] : UINT32_MAX);
        g_byte_array_append(batch->arrays[i], (const uint8_t *)&size, sizeof size);
        if (row->data[i])
            g_byte_array_append(batch->arrays[i], (const uint8_t *)row->data[i], row->sizes[i]);
        link->batched_bytes += sizeof size + row->sizes[i];
    }
    batch->rows++;
    return link->batched_bytes < BATCH_BYTES || send_batches(link);
}

/* Leaves the next result in `link->row`; false once it was an error. */
static bool read_result(Db *db) {
    Link *link = db->link;
    if (PQisBusy(link->connection) && !await(db, POSTGRES_RESULT))
        return false;
    PQclear(link->row);
    link->row = PQgetResult(link->connection);
    ExecStatusType status = PQresultStatus(link->row);
    return (status != PGRES_FATAL_ERROR && status != PGRES_PIPELINE_ABORTED &&
            status != PGRES_BAD_RESPONSE) ||
           give_up(db, link->row);
}

/* Each command's results end with a NULL. */
static void end_command(const Link *link) {
    PQclear(PQgetResult(link->connection));
}

static bool read_unread(Db *db) {
    Link *link = db->link;
    if (!PQpipelineSync(link->connection))
        return give_up(db, NULL);
    for (; link->unread; link->unread--) {
        if (!read_result(db))
            return false;
        end_command(link);
    }
    return true;
}

static bool send_queries(Link *link, const DbStatement *statement, Parameters *parameters) {
    link->queries = statement->keys ? statement->key_count : 1;
    bool sent = true;
    for (size_t i = 0; sent && i < link->queries; i++) {
        if (statement->keys)
            set_parameter(parameters, 0, &statement->keys[i]);
        sent = send_statement(link, statement->sql, parameters, false);
    }
    return sent;
}

/* libpq queues without limit what the server is slow to take. */
static bool should_flush(const Link *link, DbPurpose purpose) {
    return purpose == DB_INSERT ? !link->batched_bytes : link->unread % FLUSH_COMMANDS == 0;
}

static void execute(Db *db, const DbStatement *statement) {
    Link *link = db->link;
    Parameters parameters = {0};
    for (size_t i = 0; i < statement->count; i++)
        set_parameter(&parameters, (int)i + (statement->keys != NULL), &statement->values[i]);
    bool sent = false;
    if (statement->purpose == DB_INSERT) {
        sent = add_to_batch(link, statement, &parameters);
    } else if (statement->purpose == DB_RUN) {
        sent = send_batches(link) && send_statement(link, statement->sql, &parameters, false);
        link->unread++;
    } else {
        sent = send_batches(link) && send_queries(link, statement, &parameters);
    }
    if (!sent)
        give_up(db, NULL);
    else if (statement->purpose == DB_QUERY && read_unread(db))
        PQsetSingleRowMode(link->connection);
    else if (statement->purpose != DB_QUERY && should_flush(link, statement->purpose))
        await(db, POSTGRES_SENT);
}

static bool next(Db *db) {
    Link *link = db->link;
    while (link->queries) {
        if (!read_result(db))
            return false;
        if (PQresultStatus(link->row) == PGRES_SINGLE_TUPLE)
            return true;
        end_command(link);
        db->key_index++;
        if (--link->queries)
            PQsetSingleRowMode(link->connection);
        else if (!read_result(db)) /* the mark of the pipeline's end */
            return false;
    }
    return false;
}

static void finish(Db *db) {
    while (next(db))
        continue;
}

static DbValue value(Db *db, int column, DbType type) {
    const PGresult *row = ((Link *)db->link)->row;
    DbValue result = {.type = type, .null = PQgetisnull(row, 0, column)};
    if (result.null)
        return result;
    const uint8_t *data = (const uint8_t *)PQgetvalue(row, 0, column);
    size_t size = (size_t)PQgetlength(row, 0, column);
    if (type == DB_TEXT || type == DB_BLOB)
        return (DbValue){.type = type, .data = data, .size = size};
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | data[i];
    result.integer = (int64_t)bits;
    memcpy(&result.real, &bits, sizeof bits);
    return result;
}

static void roll_back(Db *db) {
    g_ptr_array_set_size(((Link *)db->link)->batches, 0);
    execute(db, &(DbStatement){.purpose = DB_QUERY, .sql = "ROLLBACK"});
    if (db->link)
        finish(db);
}

static int version(Db *db) {
    db_query(db, "SELECT count(*) FROM pg_tables "
                 "WHERE schemaname = current_schema() AND tablename = 'crossface_migrations'");
    if (!db_next_integer(db))
        return 0;
    db_query(db, "SELECT max(number) FROM crossface_migrations");
    return (int)db_next_integer(db);
}

static void migrate(Db *db, const char *script, int number) {
    static const char *const SPELLINGS[][2] = {
        {" INTEGER", " BIGINT"},          {" BLOB", " BYTEA"},    {" REAL", " DOUBLE PRECISION"},
        {" TEXT", " TEXT COLLATE \"C\""}, {" WITHOUT ROWID", ""}, {"-- postgresql: ", ""},
    };
    g_autoptr(GString) block = g_string_new(script);
    for (size_t i = 0; i < G_N_ELEMENTS(SPELLINGS); i++)
        g_string_replace(block, SPELLINGS[i][0], SPELLINGS[i][1], 0);
    /* A pipeline takes one statement at a time, and a block is one. */
    g_string_prepend(block, "DO $migration$ BEGIN\n");
    g_string_append_printf(block,
                           "CREATE TABLE IF NOT EXISTS crossface_migrations (number BIGINT);"
                           "INSERT INTO crossface_migrations VALUES (%d); END $migration$",
                           number);
    postgres_begin_long_write(db);
    db_run(db, g_intern_string(block->str));
}

/* One lock orders the writers of all daemons, so ids are committed in the order they were drawn.
 * A daemon that freezes while it holds the lock is thrown out. */
static const char TAKE_WRITE_LOCK[] =
    "SELECT set_config('idle_in_transaction_session_timeout', '10s', true), "
    "pg_advisory_xact_lock(1131562595)";

const Driver POSTGRES_DRIVER = {
    .begin = {[DB_SNAPSHOT] = {"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"},
              [DB_WRITE] = {"BEGIN ISOLATION LEVEL READ COMMITTED", TAKE_WRITE_LOCK}},
    .connect = connect_server,
    .disconnect = disconnect,
    .execute = execute,
    .next = next,
    .value = value,
    .finish = finish,
    .roll_back = roll_back,
    .version = version,
    .migrate = migrate,
};
