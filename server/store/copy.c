#include "server/store/copy.h"

/* A query that gives a table's rows in today's shape, from the schemas up to `last_version`. */
typedef struct {
    int last_version;
    const char *sql;
} Conversion;

enum { MAX_CONVERSIONS = 4 };

typedef struct {
    const char *name;
    const char *types;                   /* a DbType for each column */
    bool kept;                           /* a restore adds to it, and replaces nothing */
    int since;                           /* the first schema that has it */
    Conversion earlier[MAX_CONVERSIONS]; /* oldest first */
} Table;

/* What migrations 3 and 4 make of the keys. */
#define KEYS_OF_SCHEMA_3                                                                           \
    "(SELECT *, CAST(CASE WHEN scope = 'decide' THEN 1 ELSE 0 END AS BIGINT) AS live, "            \
    "NULL AS conditions, CAST(0 AS BIGINT) AS expires FROM access_keys) AS earlier"
#define KEYS_OF_SCHEMA_4(keys)                                                                     \
    "SELECT *, CAST(0 AS DOUBLE PRECISION), "                                                      \
    "CASE WHEN lower(modality) = 'nir' THEN 0 ELSE live END FROM " keys

/* `changes` is left out: without it, every follower loads afresh. So is `receipts`. Whoever adds a
 * migration must also bring an older backup's rows into these shapes. */
static const Table TABLES[] = {
    {"state", "iiiittiiii"},
    {"models", "itb"},
    {"galleries", "itiiiii"},
    {"subjects", "iitti"},
    {"aliases", "ii", .since = 2},
    {"terms", "ibi"},
    {"templates", "iiitttbi"},
    {"vectors", "ib"},
    {"codes", "iiiib"},
    {"crops", "ib"},
    {"pending", "it"},
    {"erasures", "iii", .kept = true},
    {"access_keys", "ibttttriiitiri", .kept = true,
     .earlier = {{2, KEYS_OF_SCHEMA_4(KEYS_OF_SCHEMA_3)}, {3, KEYS_OF_SCHEMA_4("access_keys")}}},
    {"audit", "iittttiit", .kept = true,
     .earlier = {{1, "SELECT id, at, key_name, action, request, outcome, subject, "
                     "CASE WHEN gallery = 'default' THEN 1 "
                     "ELSE (SELECT id FROM galleries WHERE name = audit.gallery) END, NULL "
                     "FROM audit"},
                 {3, "SELECT *, NULL FROM audit"}}},
};

static const char *interned_sql(char *sql) {
    const char *interned = g_intern_string(sql);
    g_free(sql);
    return interned;
}

static const char *insertion(const Table *table) {
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT INTO %s VALUES (?1", table->name);
    for (size_t i = 1; table->types[i]; i++)
        g_string_append_printf(sql, ", ?%zu", i + 1);
    g_string_append(sql, table->kept ? ") ON CONFLICT DO NOTHING" : ")");
    return interned_sql(g_string_free(sql, false));
}

static const char *selection(const Table *table, int version) {
    for (size_t i = 0; i < MAX_CONVERSIONS && table->earlier[i].sql; i++)
        if (version <= table->earlier[i].last_version)
            return table->earlier[i].sql;
    return interned_sql(g_strconcat("SELECT * FROM ", table->name, NULL));
}

static void copy_table(Db *from, int version, Db *to, const Table *table) {
    if (!table->kept)
        db_run(to, interned_sql(g_strconcat("DELETE FROM ", table->name, NULL)));
    if (version < table->since)
        return;
    DbValue row[DB_MAX_VALUES];
    DbStatement insert = {.purpose = DB_INSERT,
                          .sql = insertion(table),
                          .values = row,
                          .count = strlen(table->types)};
    db_query(from, selection(table, version));
    while (db_ok(to) && db_next(from)) {
        for (size_t i = 0; i < insert.count; i++)
            row[i] = db_value(from, (int)i, (DbType)table->types[i]);
        db_execute(to, &insert);
    }
}

void store_copy_tables(Db *from, Db *to) {
    int version = db_version(from);
    for (size_t i = 0; i < G_N_ELEMENTS(TABLES); i++)
        copy_table(from, version, to, &TABLES[i]);
    GError *error = NULL;
    if (!db_end(from, &error))
        db_take_error(to, error);
}

size_t store_copied_columns(const char *table) {
    for (size_t i = 0; i < G_N_ELEMENTS(TABLES); i++)
        if (g_str_equal(TABLES[i].name, table))
            return strlen(TABLES[i].types);
    return 0;
}
