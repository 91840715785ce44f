#include "core/base/file.h"
#include "tests/support/test.h"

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

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_written_file_is_private_and_reads_back);
    tcase_add_test(tests, file_errors_name_the_path);
}
