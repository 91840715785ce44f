/* What is promised of the files: private, durable, and rid of whoever is erased. */
#include "core/runtime/base/file.h"
#include "core/runtime/search/index.h"
#include "server/store/copy.h"
#include "tests/gallery/fixture.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

START_TEST(the_files_are_private) {
    umask(0);
    const char *database = test_database(TEST_SQLITE);
    g_autoptr(Service) service = open_first(database);
    enrol(service, MAIN, "a", 1);
    const char *endings[] = {"", "-wal", "-shm", ".erasures"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *path = g_strconcat(database, endings[i], NULL);
        struct stat status;
        ck_assert_int_eq(stat(path, &status), 0);
        ck_assert_int_eq(status.st_mode & 0777, 0600);
    }
}
END_TEST

START_TEST(a_second_daemon_is_refused) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(TEST_SQLITE), *alias = test_scratch_path("alias");
    g_autoptr(Service) service = open_first(database);
    ck_assert_int_eq(symlink(database, alias), 0);
    assert_refused(try_open(alias, NULL, &error), CF_ERROR_CONFLICT, "in use");
    enrol(service, MAIN, "a", 1);
}
END_TEST

START_TEST(a_restore_copies_every_table_of_the_schema) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(TEST_SQLITE);
    service_close(open_first(database));
    g_autoptr(Db) db = db_new(database, DB_READER);
    db_begin(db, DB_READ);
    db_query(db,
             "SELECT name, (SELECT count(*) FROM pragma_table_info(m.name)) FROM sqlite_master m "
             "WHERE type = 'table' AND name NOT IN ('changes', 'receipts')");
    int tables = 0;
    for (; db_next(db); tables++)
        ck_assert_msg((int64_t)store_copied_columns(db_text(db, 0)) == db_integer(db, 1),
                      "bring %s up to date in server/store/copy.c", db_text(db, 0));
    assert_ok(db_end(db, &error) && tables > 0);
}
END_TEST

static void assert_refused_untouched(const char *database, const char *words) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) before = cf_file_read(database, SIZE_MAX, &error);
    assert_refused(try_open(database, NULL, &error), CF_ERROR_INVALID, words);
    g_autoptr(GBytes) after = cf_file_read(database, SIZE_MAX, &error);
    ck_assert(g_bytes_equal(before, after));
}

START_TEST(a_newer_or_foreign_file_is_refused_untouched) {
    g_autoptr(GError) error = NULL;
    const char *newer = test_database(TEST_SQLITE), *foreign = test_database(TEST_SQLITE);
    service_close(open_first(newer));
    run_sql(newer, "PRAGMA user_version = 999");
    assert_refused_untouched(newer, "newer");
    assert_ok(cf_file_write(foreign, "", 0, &error));
    run_sql(foreign, "CREATE TABLE recipes (name TEXT)");
    assert_refused_untouched(foreign, "not a Crossface database");
    assert_ok(cf_file_write(foreign, "path,subject,modality\n", 22, &error));
    assert_refused_untouched(foreign, "not a Crossface database");
    assert_refused(try_open(test_scratch_path("no/folder"), NULL, &error), CF_ERROR_NOT_FOUND,
                   "no/folder");
}
END_TEST

static void enrol_until_killed(const char *database, unsigned first, int acknowledgements) {
    Service *service = open_first(database);
    for (unsigned seed = first;; seed++) {
        g_autofree char *name = g_strdup_printf("%u", seed);
        if (try_enrol(service, MAIN, (Record){.subject = name}, seed, NULL) &&
            write(acknowledgements, &seed, sizeof seed) < 0)
            _exit(1);
    }
}

START_TEST(acknowledged_writes_survive_kills) {
    const char *database = test_database(TEST_SQLITE);
    g_autoptr(GArray) acknowledged = g_array_new(false, false, sizeof(unsigned));
    for (unsigned round = 1; round <= 5; round++) {
        int ends[2];
        ck_assert_int_eq(pipe(ends), 0);
        pid_t child = fork();
        if (!child)
            enrol_until_killed(database, round * 100000, ends[1]);
        close(ends[1]);
        for (unsigned seed = 0, count = 0; read(ends[0], &seed, sizeof seed) > 0;) {
            g_array_append_val(acknowledged, seed);
            if (++count == 7 * round)
                kill(child, SIGKILL);
        }
        waitpid(child, NULL, 0);
        close(ends[0]);
    }
    g_autoptr(Service) service = open_stored(database);
    ck_assert_uint_ge(acknowledged->len, 105);
    for (size_t i = 0; i < acknowledged->len; i++) {
        unsigned seed = g_array_index(acknowledged, unsigned, i);
        ck_assert_uint_eq(strtoul(best_for(service, MAIN, seed), NULL, 10), seed);
    }
    assert_in_step(service, MAIN);
}
END_TEST

START_TEST(erasure_leaves_no_name_metadata_crop_or_vector) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(TEST_SQLITE);
    g_autoptr(Service) service = open_first(database);
    g_autoptr(Engine) engine = service_engine(service);
    g_autoptr(GBytes) crop = NULL;
    g_free(embed_drawn(engine, 1, &crop));
    Record record = {.id = "secret-id",
                     .subject = "secret-former-name",
                     .metadata = "{\"secret-field\":\"secret-value\"}",
                     .template_metadata = "{\"a\":\"secret-camera\"}",
                     .crop = crop};
    assert_ok(try_enrol(service, "g", record, 1, &error));
    assert_ok(subject_edit(service, "g", record.subject, &(SubjectEdit){.name = "secret-name"},
                           &(Audit){.action = "edit"}, &error));
    enrol(service, "g", "stays", 2);
    Vector vector = vector_of(1);
    g_autofree uint8_t *code = g_malloc(cf_code_size(DIMENSION));
    cf_code_encode(vector.values, DIMENSION, code);
    const void *traces[] = {"secret-", vector.values, code,
                            (const char *)g_bytes_get_data(crop, NULL) + 2000};
    const size_t sizes[] = {7, 32, 32, 32};
    for (size_t i = 0; i < G_N_ELEMENTS(traces); i++)
        ck_assert(files_hold(database, traces[i], sizes[i]));
    assert_ok(_i == 0   ? subject_erase(service, "g", "secret-name", NULL, NULL, &error)
              : _i == 1 ? template_erase(service, "g", "secret-id", NULL, &error)
                        : gallery_delete(service, "g", NULL, &error));
    for (size_t i = 0; i < G_N_ELEMENTS(traces); i++)
        ck_assert(!files_hold(database, traces[i], sizes[i]));
}
END_TEST

/* Rows that have been moved between pages leave copies behind, which deletion alone misses. */
START_TEST(erasure_leaves_nothing_in_pages_that_were_rearranged) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(TEST_SQLITE);
    g_autoptr(Service) service = open_first(database);
    g_autoptr(Engine) engine = service_engine(service);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Vector vector = vector_of(1);
    for (int i = 0; i < 200; i++) {
        char names[20][320];
        Record records[20];
        for (int j = 0; j < 20; j++) {
            g_snprintf(names[j], sizeof names[j], "%08x%s%0*d", g_rand_int(random),
                       i % 2 ? "secret" : "", g_rand_int_range(random, 1, 300), 0);
            records[j] = (Record){
                .id = names[j], .subject = i % 2 ? "leaves" : "stays", .embedding = vector.values};
        }
        assert_ok(record_import(service, &(Destination){engine, MAIN, false}, records, 20,
                                &(Imported){0}, NULL, &error));
    }
    assert_ok(subject_erase(service, MAIN, "leaves", NULL, NULL, &error));
    ck_assert(!files_hold(database, "secret", 6));
    for (unsigned i = 0; i < 100; i++) {
        g_autofree char *id = g_strdup_printf("%08x", g_rand_int(random));
        assert_ok(try_enrol(service, MAIN, (Record){.id = id, .subject = "stays"}, i, &error));
    }
    ck_assert(!files_hold(database, "secret", 6));
    ck_assert_int_eq(
        query_integer(database, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_files_are_private);
    tcase_add_test(tests, a_restore_copies_every_table_of_the_schema);
    tcase_add_test(tests, a_second_daemon_is_refused);
    tcase_add_test(tests, a_newer_or_foreign_file_is_refused_untouched);
    tcase_add_test(tests, acknowledged_writes_survive_kills);
    tcase_add_loop_test(tests, erasure_leaves_no_name_metadata_crop_or_vector, 0, 3);
    tcase_add_test(tests, erasure_leaves_nothing_in_pages_that_were_rearranged);
}
