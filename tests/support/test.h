/* What every test program shares. A test file defines add_tests(); main() is in main.c. */
#pragma once

#include <check.h>
#include <glib.h>
#include <stdbool.h>

void add_tests(TCase *tests);

/* Asserts that a call which reports through `GError *error` succeeded. */
#define assert_ok(call) ck_assert_msg((call), "%s: %s", #call, error ? error->message : "failed")

/* Asserts that it failed with `status` and a message that holds `words`, and clears `error`. */
#define assert_refused(call, status, words)                                                        \
    do {                                                                                           \
        ck_assert_msg(!(call), "%s succeeded", #call);                                             \
        test_expect_error(&error, status, words);                                                  \
    } while (0)
void test_expect_error(GError **error, int status, const char *words);

#ifdef __SANITIZE_ADDRESS__
#define TEST_IS_SANITIZED true
#else
#define TEST_IS_SANITIZED false
#endif

/* Ends the program as skipped; call it from add_tests(). */
G_GNUC_NORETURN void test_skip(const char *reason);

/* Skips the program unless ../shared is beside the sources, and points CROSSFACE_WEIGHTS at its
 * weights; call it from add_tests(). */
void test_require_shared(void);

/* The same for a test that measures accuracy on many faces. It is skipped under AddressSanitizer,
 * where it would take minutes over code that smaller tests cover. */
void test_require_many_faces(void);

/* Paths, which live until the program ends. */
const char *test_shared_path(const char *name);
const char *test_source_path(const char *name);
const char *test_build_path(const char *name);
/* In a folder of the running test's own, which is removed at the end. */
const char *test_scratch_path(const char *name);
