# These use only libc, and tests/search/neon_test.sh cross-compiles them.
SCAN_FILES = core/search/backlog.c core/search/backlog.h \
    core/search/entry.h core/search/kernel.c core/search/kernel.h \
    core/search/kernel_avx2.c core/search/kernel_avx512.c core/search/kernel_neon.c \
    core/search/kernel_parts.h core/search/kernel_portable.c core/search/leaders.c \
    core/search/leaders.h core/search/quantize.c core/search/quantize.h core/search/query.c \
    core/search/query.h core/search/scan.c core/search/scan.h core/search/shortlist.c \
    core/search/shortlist.h core/search/table.c core/search/table.h
libcrossface_a_SOURCES += $(SCAN_FILES) core/search/code.c \
    core/search/index.c core/search/index.h core/search/index_private.h \
    core/search/rescore.c core/search/rescore.h core/search/sample.c core/search/schedule.c \
    core/search/search.c

libtestsupport_a_SOURCES += tests/search/collection.c tests/search/collection.h \
    tests/search/kernel_checks.c tests/search/kernel_checks.h tests/search/vectors.c \
    tests/search/vectors.h
C_TESTS += tests/search/index_test tests/search/kernel_test tests/search/threads_test
THREAD_TESTS += tests/search/threads_test
SCRIPT_TESTS += tests/search/neon_test.sh
EXTRA_DIST += tests/search/neon_main.c tests/search/neon_test.sh
AM_TESTS_ENVIRONMENT += export SCAN_SOURCES='$(filter %.c,$(SCAN_FILES))';

libcrossface_a_SOURCES += core/search/sparse.c core/search/sparse.h

# ThreadSanitizer cannot see the locks of GLib's own allocator.
AM_TESTS_ENVIRONMENT += export G_SLICE=always-malloc;
