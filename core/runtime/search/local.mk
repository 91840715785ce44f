# These use only libc, and tests/search/neon_test.sh cross-compiles them.
SCAN_FILES = core/runtime/search/backlog.c core/runtime/search/backlog.h \
    core/runtime/search/entry.h core/runtime/search/kernel.c core/runtime/search/kernel.h \
    core/runtime/search/kernel_avx2.c core/runtime/search/kernel_avx512.c \
    core/runtime/search/kernel_neon.c core/runtime/search/kernel_parts.h \
    core/runtime/search/kernel_portable.c core/runtime/search/leaders.c \
    core/runtime/search/leaders.h core/runtime/search/quantize.c core/runtime/search/quantize.h \
    core/runtime/search/query.c core/runtime/search/query.h core/runtime/search/scan.c \
    core/runtime/search/scan.h core/runtime/search/shortlist.c core/runtime/search/shortlist.h \
    core/runtime/search/table.c core/runtime/search/table.h
libcrossface_a_SOURCES += $(SCAN_FILES) core/runtime/search/code.c core/runtime/search/index.c \
    core/runtime/search/index.h core/runtime/search/index_private.h core/runtime/search/rescore.c \
    core/runtime/search/rescore.h core/runtime/search/sample.c core/runtime/search/schedule.c \
    core/runtime/search/search.c core/runtime/search/range.c

libtestsupport_a_SOURCES += tests/search/collection.c tests/search/collection.h \
    tests/search/kernel_checks.c tests/search/kernel_checks.h tests/search/vectors.c \
    tests/search/vectors.h
C_TESTS += tests/search/index_test tests/search/kernel_test tests/search/threads_test
THREAD_TESTS += tests/search/threads_test
SCRIPT_TESTS += tests/search/neon_test.sh
EXTRA_DIST += tests/search/neon_main.c tests/search/neon_test.sh
AM_TESTS_ENVIRONMENT += export SCAN_SOURCES='$(filter %.c,$(SCAN_FILES))';

libcrossface_a_SOURCES += core/runtime/search/sparse.c core/runtime/search/sparse.h

# ThreadSanitizer cannot see the locks of GLib's own allocator.
AM_TESTS_ENVIRONMENT += export G_SLICE=always-malloc;
