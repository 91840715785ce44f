/* A failing disk under SQLite. This program's own versions of the system calls take the place of
 * the C library's, and fail from a chosen call on. */
#include "tests/gallery/fixture.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef enum { NOTHING, WRITES, FLUSHES, READS } Failing;

static _Atomic Failing failing;
static atomic_int cause, calls_left, failures;
static atomic_int flushes, flush_microseconds;

static bool fails(Failing kind) {
    if (failing != kind || calls_left-- > 0)
        return false;
    failures++;
    errno = cause;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
ssize_t pwrite64(int file, const void *data, size_t size, off64_t offset) {
    return fails(WRITES) ? -1 : syscall(SYS_pwrite64, file, data, size, offset);
}

ssize_t pwrite(int file, const void *data, size_t size, off_t offset) {
    return pwrite64(file, data, size, offset);
}

ssize_t pread64(int file, void *data, size_t size, off64_t offset) {
    return fails(READS) ? -1 : syscall(SYS_pread64, file, data, size, offset);
}

int fdatasync(G_GNUC_UNUSED int file) {
    flushes++;
    g_usleep(flush_microseconds);
    return fails(FLUSHES) ? -1 : 0;
}

int fsync(int file) {
    return fdatasync(file);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static const struct {
    Failing kind;
    int cause;
} FAULTS[] = {{WRITES, ENOSPC}, {WRITES, EIO}, {FLUSHES, EIO}, {READS, EIO}};

static void break_disk(int fault, int after) {
    cause = FAULTS[fault].cause;
    calls_left = after;
    failures = 0;
    failing = FAULTS[fault].kind;
}

/* Returns whether the fault was reached. */
static bool mend_disk(Service *service, int fault, const GError *error) {
    failing = NOTHING;
    if (error)
        ck_assert_msg(error->code == (cause == ENOSPC ? CF_ERROR_DISK_FULL : CF_ERROR_IO),
                      "fault %d: %s", fault, error->message);
    assert_soon(service_check_health(service, NULL));
    assert_in_step(service, MAIN);
    return failures > 0;
}

START_TEST(an_enrolment_that_fails_anywhere_leaves_all_in_step) {
    const char *database = test_database(TEST_SQLITE);
    g_autoptr(Service) service = open_first(database);
    int refusals = 0;
    bool reached = true;
    for (int after = 0; reached; after++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *name = g_strdup_printf("%d", after);
        enrol(service, MAIN, "passing", 1000); /* erasing empties the cache, so reads happen */
        assert_ok(subject_erase(service, MAIN, "passing", NULL, NULL, &error));
        break_disk(_i, after);
        bool enrolled = try_enrol(service, MAIN, (Record){.subject = name}, after, &error);
        reached = mend_disk(service, _i, error);
        ck_assert_int_eq(enrolled, g_str_equal(best_for(service, MAIN, after), name));
        refusals += !enrolled;
    }
    ck_assert_int_gt(refusals, 0);
    g_autofree char *before = dump(service, MAIN);
    service_close(service);
    service = open_stored(database);
    g_autofree char *after = dump(service, MAIN);
    ck_assert_str_eq(before, after);
}
END_TEST

START_TEST(an_erasure_that_fails_anywhere_says_so_and_is_finished_later) {
    const char *database = test_database(TEST_SQLITE);
    g_autoptr(Service) service = open_first(database);
    enrol(service, MAIN, "stays", 0);
    bool reached = true;
    for (int after = 0; reached; after += 1 + after / 4) {
        g_autoptr(GError) error = NULL;
        enrol(service, MAIN, "secret", 1);
        break_disk(_i, after);
        bool erased = subject_erase(service, MAIN, "secret", NULL, NULL, &error);
        reached = mend_disk(service, _i, error);
        if (erased)
            ck_assert(!files_hold(database, "secret", 6));
        else if (strstr(error->message, "traces remain"))
            assert_soon(!files_hold(database, "secret", 6));
        else
            ck_assert_str_eq(best_for(service, MAIN, 1), "secret");
    }
}
END_TEST

START_TEST(a_full_disk_still_serves_searches_and_leaves_no_half_backup) {
    g_autoptr(GError) error = NULL;
    const char *elsewhere = test_database(TEST_SQLITE);
    g_autoptr(Service) service = open_first(test_database(TEST_SQLITE));
    enrol(service, MAIN, "a", 1);
    break_disk(0, 3);
    assert_refused(service_backup(service, elsewhere, &error), CF_ERROR_DISK_FULL, "full");
    ck_assert(!files_hold(elsewhere, "", 0));
    ck_assert_str_eq(best_for(service, MAIN, 1), "a");
    audit_record(service, &(Audit){.action = "identify"});
    g_ptr_array_unref(audit_list(service, &(AuditQuery){.limit = 9}, &error));
    mend_disk(service, 0, NULL);
    g_autoptr(GPtrArray) entries = audit_list(service, &(AuditQuery){.limit = 9}, &error);
    ck_assert_uint_eq(entries->len, 1);
}
END_TEST

enum { WRITERS = 16 };

static void *enrol_one(void *service) {
    enrol(service, MAIN, "a", 1);
    return NULL;
}

START_TEST(writes_are_flushed_together_and_searches_never) {
    g_autoptr(Service) service = open_first(test_database(TEST_SQLITE));
    enrol(service, MAIN, "a", 1);
    flushes = 0;
    enrol(service, MAIN, "a", 1);
    ck_assert_int_ge(flushes, 1);

    flushes = 0;
    flush_microseconds = 100000;
    pthread_t threads[WRITERS];
    for (size_t i = 0; i < WRITERS; i++)
        pthread_create(&threads[i], NULL, enrol_one, service);
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    ck_assert_int_lt(flushes, WRITERS);

    flushes = 0;
    for (int i = 0; i < 200; i++) {
        best_for(service, MAIN, 1);
        audit_record(service, &(Audit){.action = "identify"});
    }
    ck_assert_int_lt(flushes, 100);
    flush_microseconds = 0;
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, an_enrolment_that_fails_anywhere_leaves_all_in_step, 0,
                        G_N_ELEMENTS(FAULTS));
    tcase_add_loop_test(tests, an_erasure_that_fails_anywhere_says_so_and_is_finished_later, 0,
                        G_N_ELEMENTS(FAULTS));
    tcase_add_test(tests, a_full_disk_still_serves_searches_and_leaves_no_half_backup);
    tcase_add_test(tests, writes_are_flushed_together_and_searches_never);
}
