/* SQLite on a disk that is really full: a small tmpfs in a mount namespace of the test's own. */
#include "server/store/reserve.h"
#include "tests/gallery/fixture.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <unistd.h>

#define INSIDE "TEST_IN_NAMESPACE"

static const char *database_on_small_disk(void) {
    const char *database = test_database(TEST_SQLITE);
    g_autofree char *folder = g_path_get_dirname(database);
    ck_assert_int_eq(mount("tmpfs", folder, "tmpfs", 0, "size=128m"), 0);
    return database;
}

static void unmount(const char *database) {
    g_autofree char *folder = g_path_get_dirname(database);
    umount2(folder, MNT_DETACH);
}

/* Takes all that is free, until the file that it returns is closed. */
static int fill_disk(const char *database, int filler) {
    g_autofree char *folder = g_path_get_dirname(database);
    filler = filler < 0 ? open(folder, O_TMPFILE | O_WRONLY, 0600) : filler;
    for (off_t step = 16 << 20; step >= 4096; step /= 2)
        while (fallocate(filler, 0, lseek(filler, 0, SEEK_END), step) == 0)
            continue;
    return filler;
}

START_TEST(a_full_disk_stops_no_start_revocation_or_erasure) {
    g_autoptr(GError) error = NULL;
    const char *database = database_on_small_disk();
    Service *service = open_first(database);
    enrol(service, MAIN, "secret", 1);
    enrol(service, MAIN, "stays", 2);
    key_unref(key_add(service, &(Key){.name = "k", .scope = "decide"}, "key", NULL, &error));
    service_close(service);
    int filler = fill_disk(database, -1);
    service = open_first(database);
    ck_assert_str_eq(best_for(service, MAIN, 1), "secret");
    assert_refused(try_enrol(service, MAIN, (Record){.subject = "a"}, 3, &error),
                   CF_ERROR_DISK_FULL, "full");
    fill_disk(database, filler);
    assert_ok(key_revoke(service, "k", &(Audit){.action = "revoke_key"}, &error));
    fill_disk(database, filler);
    assert_ok(subject_erase(service, MAIN, "secret", NULL, NULL, &error));
    ck_assert(!has_key(service, "key") && !files_hold(database, "secret", 6));
    fill_disk(database, filler);
    for (int i = 0; i < 10000; i++)
        audit_record(service, &(Audit){.action = "identify", .outcome = "no_match"});
    g_ptr_array_unref(audit_list(service, &(AuditQuery){.limit = 1}, NULL));
    assert_refused(audit_check(service, &error), CF_ERROR_UNAVAILABLE, "disk is full");
    close(filler);
    g_autoptr(GPtrArray) kept =
        audit_list(service, &(AuditQuery){.limit = 20000, .action = "identify"}, &error);
    assert_ok(kept->len == 10000 && audit_check(service, &error));
    enrol(service, MAIN, "a", 3);
    assert_in_step(service, MAIN);
    service_close(service);
    unmount(database);
}
END_TEST

START_TEST(a_gallery_that_filled_the_disk_can_be_deleted) {
    g_autoptr(GError) error = NULL;
    const char *database = database_on_small_disk();
    Service *service = open_first(database);
    g_autofree char *note = g_strdup_printf("{\"secret\":\"%060000d\"}", 0);
    size_t count = 0;
    while (
        try_enrol(service, "large", (Record){.subject = "a", .template_metadata = note}, 1, NULL))
        count++;
    ck_assert_uint_gt(count * strlen(note), RESERVE_BYTES);
    int filler = fill_disk(database, -1);
    assert_ok(gallery_delete(service, "large", NULL, &error));
    ck_assert(!files_hold(database, "secret", 6));
    enrol(service, MAIN, "a", 1);
    close(filler);
    service_close(service);
    unmount(database);
}
END_TEST

/* A process with threads cannot enter a namespace, so the program starts again inside one. */
void add_tests(TCase *tests) {
    if (!g_getenv(INSIDE)) {
        int status = 1;
        g_spawn_command_line_sync("unshare -rm mount -t tmpfs tmpfs /tmp", NULL, NULL, &status,
                                  NULL);
        if (status != 0)
            test_skip("needs a user namespace, to mount a small disk");
        g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
        g_setenv(INSIDE, "1", true);
        execlp("unshare", "unshare", "-rm", self, NULL);
    }
    tcase_add_test(tests, a_full_disk_stops_no_start_revocation_or_erasure);
    tcase_add_test(tests, a_gallery_that_filled_the_disk_can_be_deleted);
}
