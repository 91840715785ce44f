#include "tests/support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_SKIPPED = 77, TIMEOUT_SECONDS = 300 };

static const char *scratch_root;

static const char *kept_path(const char *folder, const char *name) {
    g_autofree char *path = g_canonicalize_filename(name, folder);
    return g_intern_string(path);
}

/* `make check` sets both variables; by hand, tests run from the project's root. */
static const char *folder_from(const char *variable, const char *fallback) {
    return kept_path(NULL, getenv(variable) ? getenv(variable) : fallback);
}

const char *test_source_path(const char *name) {
    return kept_path(folder_from("TEST_SOURCE_DIR", "."), name);
}

const char *test_build_path(const char *name) {
    return kept_path(folder_from("TEST_BUILD_DIR", "build"), name);
}

const char *test_shared_path(const char *name) {
    return kept_path(test_source_path("../shared"), name);
}

const char *test_scratch_path(const char *name) {
    g_autofree char *folder = g_strdup_printf("%s/%d", scratch_root, getpid());
    g_mkdir_with_parents(folder, 0755);
    return kept_path(folder, name);
}

void test_skip(const char *reason) {
    printf("skipped: %s\n", reason);
    exit(EXIT_SKIPPED);
}

void test_require_shared(void) {
    if (!g_file_test(test_shared_path("weights"), G_FILE_TEST_IS_DIR))
        test_skip("needs the real pictures and weights in ../shared");
    g_setenv("CROSSFACE_WEIGHTS", test_shared_path("weights"), true);
}

void test_require_many_faces(void) {
    if (TEST_IS_SANITIZED)
        test_skip("measures accuracy, which the plain stage does");
    test_require_shared();
}

void test_expect_error(GError **error, int status, const char *words) {
    ck_assert_ptr_nonnull(*error);
    ck_assert_msg((*error)->code == status && strstr((*error)->message, words),
                  "wanted status %d with \"%s\", got %d: %s", status, words, (*error)->code,
                  (*error)->message);
    g_clear_error(error);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place) {
    return remove(path);
}

static int run(Suite *suite) {
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(G_GNUC_UNUSED int argc, char **argv) {
    static TCase *tests; /* static, so that a skip does not leak it */
    tests = tcase_create("all");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    add_tests(tests);
    Suite *suite = suite_create(argv[0]);
    suite_add_tcase(suite, tests);

    g_autofree char *root = g_dir_make_tmp("crossface-test-XXXXXX", NULL);
    scratch_root = root;
    int status = run(suite);
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return status;
}
