#include "core/runtime/base/cores.h"
#include "core/runtime/base/file.h"
#include "core/runtime/base/id.h"
#include "tests/support/test.h"

#include <sched.h>
#include <sys/stat.h>

START_TEST(a_written_file_is_private_and_reads_back) {
    g_autoptr(GError) error = NULL;
    const char *path = test_scratch_path("file");
    assert_ok(cf_file_write(path, "abc", 3, &error));
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    ck_assert_int_eq(status.st_mode & 0777, 0600);
    g_autoptr(GBytes) bytes = cf_file_read(path, 3, &error);
    assert_ok(bytes);
    ck_assert_mem_eq(g_bytes_get_data(bytes, NULL), "abc", 3);
    assert_refused(cf_file_read(path, 2, &error), CF_ERROR_TOO_LARGE, "limit of 2");
}
END_TEST

START_TEST(file_errors_name_the_path) {
    g_autoptr(GError) error = NULL;
    assert_refused(cf_file_read(test_scratch_path("gone"), 9, &error), CF_ERROR_NOT_FOUND, "gone");
    assert_refused(cf_file_read(test_scratch_path("."), 9, &error), CF_ERROR_INVALID, "regular");
    assert_refused(cf_file_write(test_scratch_path("no/folder"), "", 0, &error), CF_ERROR_IO,
                   "no/folder");
}
END_TEST

START_TEST(the_core_count_follows_affinity_and_quota) {
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    ck_assert_uint_eq(cf_core_count(), 1);
    ck_assert_uint_eq(cf_cores_in_quota("50000 100000\n"), 1);
    ck_assert_uint_eq(cf_cores_in_quota("300000 100000\n"), 3);
    ck_assert_uint_eq(cf_cores_in_quota("max 100000\n"), SIZE_MAX);
}
END_TEST

START_TEST(ids_hash_apart_whichever_bits_count) {
    enum { COUNT = 10000 };
    g_autoptr(GHashTable) hashes = g_hash_table_new(NULL, NULL);
    for (uint64_t number = 0; number < COUNT; number++) {
        uint64_t id = (number << (10 * _i)) + 77;
        ck_assert_uint_eq(cf_direct_id_hash(GSIZE_TO_POINTER(id)), cf_id_hash(&id));
        g_hash_table_add(hashes, GUINT_TO_POINTER(cf_id_hash(&id)));
    }
    ck_assert_uint_ge(g_hash_table_size(hashes), COUNT - 2);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, ids_hash_apart_whichever_bits_count, 0, 5);
    tcase_add_test(tests, the_core_count_follows_affinity_and_quota);
    tcase_add_test(tests, a_written_file_is_private_and_reads_back);
    tcase_add_test(tests, file_errors_name_the_path);
}
