/* Backup, restore, and the move from SQLite to PostgreSQL. */
#include "core/runtime/base/file.h"
#include "tests/gallery/fixture.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_key(Service *service, char *name) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Key) key = key_add(
        service, &(Key){.name = name, .scope = "admin", .rate = 2.5, .false_match_rate = 0.25},
        name, &(Audit){.action = "add_key"}, &error);
    assert_ok(key);
}

/* Loop tests go through every pair of databases. */
START_TEST(a_backup_restores_everything_on_either_database) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i % 2), *other = test_database(_i / 2);
    const char *backup = test_scratch_path("backup.db");
    g_autoptr(Service) from = open_first(database);
    enrol_drawn(from, MAIN, 1);
    assert_ok(
        try_enrol(from, "other", (Record){.subject = "a", .metadata = "{\"n\":1}"}, 1, &error));
    add_key(from, "key");
    audit_record(from, &(Audit){.action = "identify"});
    assert_ok(service_backup(from, backup, &error));
    assert_refused(service_backup(from, backup, &error), CF_ERROR_CONFLICT, "exists");
    struct stat status;
    ck_assert(stat(backup, &status) == 0 && (status.st_mode & 0777) == 0600);

    Restored restored;
    assert_ok(service_restore(other, backup, &restored, &error));
    ck_assert(restored.subjects == 2 && restored.templates == 2 && restored.left_out == 0);
    ck_assert(!g_file_test(test_scratch_path("backup.db-shm"), G_FILE_TEST_EXISTS));
    g_autoptr(Service) to = open_stored(other);
    for (int i = 0; i < 2; i++) {
        const char *gallery = i ? MAIN : "other";
        g_autofree char *before = dump(from, gallery), *after = dump(to, gallery);
        ck_assert_str_eq(before, after);
        enrol(to, gallery, "later", 2);
        assert_in_step(to, gallery);
    }
    ck_assert(has_key(to, "key"));
    ck_assert_int_eq(
        query_integer(other, "SELECT count(*) FROM access_keys WHERE false_match_rate = 0.25"), 1);
    ck_assert_int_eq(query_integer(other, "SELECT count(*) FROM audit"), 2);
    ck_assert_int_eq(query_integer(other, "SELECT count(*) FROM terms"), 1);
}
END_TEST

START_TEST(a_restore_keeps_a_retrained_subject_but_not_one_who_then_went) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i), *backup = test_scratch_path("backup.db");
    Service *service = open_first(database);
    enrol(service, MAIN, "retrained", 1);
    enrol(service, MAIN, "gone", 2);
    assert_ok(service_backup(service, backup, &error));
    size_t count = 0;
    assert_ok(subject_erase_examples(service, MAIN, "retrained", &count, NULL, &error) &&
              count == 1);
    assert_ok(subject_erase_examples(service, MAIN, "gone", &count, NULL, &error));
    assert_ok(try_enrol(service, MAIN, (Record){.id = "later", .subject = "gone"}, 3, &error));
    assert_ok(template_erase(service, MAIN, "later", NULL, &error));
    service_close(service);
    Restored restored;
    assert_ok(service_restore(database, backup, &restored, &error));
    ck_assert(restored.subjects == 1 && restored.templates == 0);
    ck_assert_int_eq(
        query_integer(database, "SELECT count(*) FROM subjects WHERE name = 'retrained'"), 1);
}
END_TEST

/* Backs up, and then erases in every way, some under names that the backup does not have. */
static void back_up_and_erase(const char *database, const char *backup) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) service = open_first(database);
    const char *names[] = {"kept", "gone-plain", "gone-renamed", "gone-merged", "gone-into"};
    for (unsigned i = 0; i < G_N_ELEMENTS(names); i++)
        enrol(service, MAIN, names[i], i);
    assert_ok(try_enrol(service, MAIN, (Record){.id = "gone-id", .subject = "kept"}, 7, &error));
    enrol(service, "gone-gallery", "gone-with-it", 8);
    add_key(service, "revoked");
    assert_ok(service_backup(service, backup, &error));

    assert_ok(
        subject_edit(service, MAIN, "gone-renamed", &(SubjectEdit){.name = "x"}, NULL, &error));
    assert_ok(subject_merge(service, MAIN, "gone-merged", "gone-into", NULL, &error));
    assert_ok(subject_erase(service, MAIN, "gone-plain", NULL, NULL, &error));
    assert_ok(subject_erase(service, MAIN, "x", NULL, NULL, &error));
    assert_ok(subject_erase(service, NULL, "gone-into", NULL, NULL, &error));
    assert_ok(template_erase(service, MAIN, "gone-id", NULL, &error));
    assert_ok(gallery_delete(service, "gone-gallery", NULL, &error));
    assert_ok(key_revoke(service, "revoked", NULL, &error));
    enrol(service, MAIN, "after", 9);
    add_key(service, "newer");
}

static void assert_still_erased(Service *service, const char *database) {
    ck_assert_uint_eq(service_status(service).templates, 1);
    ck_assert_str_eq(best_for(service, MAIN, 1), "kept");
    ck_assert(!has_key(service, "revoked"));
    assert_soon(query_integer(database, "SELECT count(*) FROM subjects") == 1);
    enrol(service, MAIN, "newcomer", 1);
    assert_in_step(service, MAIN);
}

START_TEST(a_restore_does_not_bring_the_erased_back) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i), *backup = test_scratch_path("backup.db");
    back_up_and_erase(database, backup);
    for (int round = 0; round < 2; round++) {
        RestorePreview preview;
        assert_ok(service_preview_restore(database, backup, &preview, &error));
        ck_assert(preview.templates == 1 && preview.left_out == 6 && preview.lost == 1);
        ck_assert(preview.added == 0 && preview.reverted == 0);
        Restored restored;
        assert_ok(service_restore(database, backup, &restored, &error));
        ck_assert(restored.subjects == 1 && restored.templates == 1 && restored.left_out == 6);
        ck_assert(_i == TEST_POSTGRES || !files_hold(database, "gone-", 5));
        g_autoptr(Service) service = open_stored(database);
        assert_still_erased(service, database);
        ck_assert(has_key(service, "newer"));
    }
}
END_TEST

static void copy_file(const char *from, const char *to, size_t spoiled_at) {
    g_autoptr(GError) error = NULL;
    g_autofree char *content = NULL;
    size_t size = 0;
    assert_ok(g_file_get_contents(from, &content, &size, &error));
    if (spoiled_at)
        memset(content + spoiled_at, 0xff, size - spoiled_at);
    assert_ok(cf_file_write(to, content, size, &error));
}

START_TEST(nor_does_copying_the_file_or_losing_it) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(TEST_SQLITE), *backup = test_scratch_path("backup.db");
    back_up_and_erase(database, backup);
    unlink(database);
    if (_i)
        copy_file(backup, database, 0);
    else
        assert_ok(service_restore(database, backup, &(Restored){0}, &error));
    g_autoptr(Service) service = open_stored(database);
    ck_assert(!files_hold(database, "gone-", 5));
    assert_still_erased(service, database);
}
END_TEST

START_TEST(a_copied_backup_is_not_mixed_with_an_old_log) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(TEST_SQLITE), *backup = test_scratch_path("backup.db");
    g_autoptr(Service) service = open_first(database);
    assert_ok(service_backup(service, backup, &error));
    enrol(service, MAIN, "a", 1);
    g_autofree char *log = g_strconcat(database, "-wal", NULL);
    copy_file(log, test_scratch_path("backup.db-wal"), 0);
    assert_refused(try_open(backup, NULL, &error), CF_ERROR_CONFLICT, "remove that log");
}
END_TEST

START_TEST(a_bad_backup_changes_nothing) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(TEST_SQLITE), *bad = test_scratch_path("bad.db");
    g_autoptr(Service) service = open_first(database);
    enrol(service, MAIN, "a", 1);
    assert_ok(service_backup(service, bad, &error));
    assert_refused(service_backup(service, test_scratch_path("no/folder"), &error), CF_ERROR_IO,
                   "no/folder");
    Restored restored;
    assert_refused(service_restore(database, bad, &restored, &error), CF_ERROR_CONFLICT, "in use");
    g_clear_pointer(&service, service_close);
    copy_file(bad, bad, 200000);
    assert_refused(service_restore(database, bad, &restored, &error), CF_ERROR_INVALID, "damaged");
    assert_ok(cf_file_write(bad, "", 0, &error));
    assert_refused(service_restore(database, bad, &restored, &error), CF_ERROR_INVALID, "not a");
    unlink(bad);
    assert_refused(service_restore(database, bad, &restored, &error), CF_ERROR_NOT_FOUND, "bad.db");
    service = open_stored(database);
    ck_assert_str_eq(best_for(service, MAIN, 1), "a");
}
END_TEST

typedef struct {
    Service *service;
    atomic_bool stop;
} Churn;

static void *churn(void *context) {
    Churn *job = context;
    for (unsigned i = 0; !job->stop; i++) {
        g_autoptr(GError) error = NULL;
        enrol(job->service, MAIN, i % 2 ? "passing" : "staying", i);
        assert_ok(i % 2 == 0 || subject_erase(job->service, MAIN, "passing", NULL, NULL, &error));
    }
    return NULL;
}

START_TEST(a_backup_among_writes_is_consistent) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) service = open_first(test_database(_i));
    g_autofree char *filler = g_strdup_printf("{\"filler\":\"%060000d\"}", 0);
    for (unsigned i = 0; i < 150; i++) /* enough for several steps */
        assert_ok(try_enrol(service, MAIN, (Record){.subject = "a", .template_metadata = filler}, i,
                            &error));
    Churn job = {.service = service};
    pthread_t thread;
    pthread_create(&thread, NULL, churn, &job);
    const char *backup = test_scratch_path("backup.db"), *other = test_database(TEST_SQLITE);
    assert_ok(service_backup(service, backup, &error));
    job.stop = true;
    pthread_join(thread, NULL);
    Restored restored;
    assert_ok(service_restore(other, backup, &restored, &error));
    ck_assert_uint_ge(restored.templates, 150);
    g_autoptr(Service) copy = open_stored(other);
    assert_in_step(copy, MAIN);
}
END_TEST

START_TEST(an_installation_moves_to_postgresql) {
    g_autoptr(GError) error = NULL;
    const char *file = test_database(TEST_SQLITE), *url = test_database(TEST_POSTGRES);
    const char *backup = test_scratch_path("backup.db");
    back_up_and_erase(file, backup);
    g_autoptr(Service) service = open_stored(file);
    enrol_drawn(service, MAIN, 1);
    g_autofree char *before = dump(service, MAIN);
    Restored restored;
    assert_refused(service_restore(url, file, &restored, &error), CF_ERROR_CONFLICT, "in use");
    service_close(service);
    assert_ok(service_restore(url, file, &restored, &error));
    service = open_first(url);
    g_autofree char *after = dump(service, MAIN);
    ck_assert_str_eq(before, after);
    ck_assert(has_key(service, "newer") && !has_key(service, "revoked"));

    /* The record of erasures came along, and a running daemon follows a restore. */
    assert_ok(service_restore(url, backup, &restored, &error));
    assert_soon(service_status(service).templates == 1 && service_check_health(service, NULL));
    assert_still_erased(service, url);
}
END_TEST

enum { RESTORED_ON_SQLITE, RESTORED_ON_POSTGRES, COPIED_OVER };

static Service *put_back(const char *database, const char *backup, int how) {
    g_autoptr(GError) error = NULL;
    if (how == COPIED_OVER)
        copy_file(backup, database, 0);
    else
        assert_ok(service_restore(database, backup, &(Restored){0}, &error));
    return open_stored(database);
}

START_TEST(a_template_that_left_before_the_erasure_is_restored) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i % 2), *backup = test_scratch_path("backup.db");
    g_autoptr(Service) service = open_first(database);
    assert_ok(try_enrol(service, MAIN, (Record){.id = "t", .subject = "a"}, 1, &error));
    enrol(service, MAIN, "gone-b", 2);
    assert_ok(subject_merge(service, MAIN, "a", "gone-b", NULL, &error));
    assert_ok(service_backup(service, backup, &error));
    assert_ok(template_edit(service, MAIN, "t", &(TemplateEdit){.subject = "a"}, NULL, &error));
    assert_ok(subject_erase(service, MAIN, "gone-b", NULL, NULL, &error));
    for (int round = 0; round < 2; round++) {
        service_close(service);
        service = put_back(database, backup, _i);
        ck_assert_uint_eq(service_status(service).templates, 1);
        ck_assert(
            g_str_has_prefix(best_for(service, MAIN, 1), _i == COPIED_OVER ? "unnamed-" : "a"));
        ck_assert(_i == TEST_POSTGRES || !files_hold(database, "gone-", 5));
        assert_in_step(service, MAIN);
    }
}
END_TEST

START_TEST(a_name_that_was_merged_and_then_erased_stays_erased) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i % 2), *backup = test_scratch_path("backup.db");
    g_autoptr(Service) service = open_first(database);
    enrol(service, MAIN, "gone-a", 1);
    assert_ok(try_enrol(service, MAIN, (Record){.id = "t", .subject = "gone-a"}, 2, &error));
    enrol(service, MAIN, "gone-b", 3);
    assert_ok(service_backup(service, backup, &error));
    assert_ok(template_edit(service, MAIN, "t", &(TemplateEdit){.subject = "c"}, NULL, &error));
    assert_ok(subject_merge(service, MAIN, "gone-a", "gone-b", NULL, &error));
    assert_ok(subject_erase(service, MAIN, "gone-b", NULL, NULL, &error));
    service_close(service);
    service = put_back(database, backup, _i);
    ck_assert(service_status(service).templates == 1 && !has_subject(service, MAIN, "gone-a"));
    assert_in_step(service, MAIN);
}
END_TEST

START_TEST(erased_crops_stay_erased_and_later_ones_are_kept) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i % 2);
    const char *backups[] = {test_scratch_path("later.db"), test_scratch_path("earlier.db")};
    g_autoptr(Service) service = open_first(database);
    enrol_drawn(service, MAIN, 1);
    assert_ok(service_backup(service, backups[1], &error));
    assert_ok(gallery_set_keep_crops(service, MAIN, false, NULL, &error));
    assert_ok(gallery_set_keep_crops(service, MAIN, true, NULL, &error));
    enrol_drawn(service, MAIN, 2);
    assert_ok(service_backup(service, backups[0], &error));
    for (int earlier = 0; earlier < 2; earlier++) {
        service_close(service);
        service = put_back(database, backups[earlier], _i);
        ck_assert_int_eq(query_integer(database, "SELECT count(*) FROM crops"), !earlier);
        ck_assert_int_eq(gallery_keeps_crops(service, MAIN), !earlier);
    }
}
END_TEST

START_TEST(a_dry_run_reads_a_database_in_use_and_creates_none) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i), *backup = test_scratch_path("backup.db");
    g_autoptr(Service) service = open_first(database);
    enrol(service, MAIN, "a", 1);
    enrol(service, MAIN, "b", 2);
    assert_ok(service_backup(service, backup, &error));
    assert_ok(subject_edit(service, MAIN, "b", &(SubjectEdit){.name = "c"}, NULL, &error));
    RestorePreview preview;
    assert_ok(service_preview_restore(database, backup, &preview, &error));
    ck_assert(preview.templates == 2 && preview.reverted == 1 && has_subject(service, MAIN, "c"));
    ck_assert_str_eq(preview.model, preview.model_now);
    const char *unused = test_database(_i);
    assert_ok(service_preview_restore(unused, backup, &preview, &error));
    ck_assert(preview.added == 2 && !*preview.model_now);
    ck_assert(_i == TEST_POSTGRES || !files_hold(unused, "", 0));
}
END_TEST

START_TEST(a_start_removes_only_the_backups_that_a_crash_left_unfinished) {
    g_autoptr(GError) error = NULL;
    const char *names[] = {"a.db.partial-abcdef", "a.db.partial-abcdef-wal", "b.db.partial-locked",
                           "c.db"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_ok(cf_file_write(test_scratch_path(names[i]), "x", 1, &error));
    int being_written = open(test_scratch_path(names[2]), O_RDWR);
    flock(being_written, LOCK_EX);
    g_autoptr(Service) service =
        service_open(&(ServiceOptions){.database = test_database(TEST_SQLITE),
                                       .model = plain_model_path(FIRST_SIDE),
                                       .backup_folder = test_scratch_path(".")},
                     &error);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        ck_assert_int_eq(g_file_test(test_scratch_path(names[i]), G_FILE_TEST_EXISTS), i >= 2);
    assert_refused(service_backup(service, test_scratch_path(names[0]), &error), CF_ERROR_INVALID,
                   "unfinished");
}
END_TEST

void add_tests(TCase *tests) {
    int databases = test_databases();
    tcase_add_loop_test(tests, a_restore_keeps_a_retrained_subject_but_not_one_who_then_went, 0,
                        databases);
    tcase_add_loop_test(tests, a_backup_restores_everything_on_either_database, 0,
                        databases * databases);
    tcase_add_loop_test(tests, a_restore_does_not_bring_the_erased_back, 0, databases);
    tcase_add_loop_test(tests, nor_does_copying_the_file_or_losing_it, 0, 2);
    tcase_add_test(tests, a_copied_backup_is_not_mixed_with_an_old_log);
    tcase_add_test(tests, a_bad_backup_changes_nothing);
    tcase_add_loop_test(tests, a_backup_among_writes_is_consistent, 0, databases);
    if (databases == TEST_DATABASES)
        tcase_add_test(tests, an_installation_moves_to_postgresql);
    tcase_add_loop_test(tests, a_dry_run_reads_a_database_in_use_and_creates_none, 0, databases);
    tcase_add_test(tests, a_start_removes_only_the_backups_that_a_crash_left_unfinished);
    for (int how = 0; how <= COPIED_OVER; how++) {
        if (how == RESTORED_ON_POSTGRES && databases != TEST_DATABASES)
            continue;
        tcase_add_loop_test(tests, a_template_that_left_before_the_erasure_is_restored, how,
                            how + 1);
        tcase_add_loop_test(tests, a_name_that_was_merged_and_then_erased_stays_erased, how,
                            how + 1);
        tcase_add_loop_test(tests, erased_crops_stay_erased_and_later_ones_are_kept, how, how + 1);
    }
}
