# These use only libc, and tests/search/neon_test.sh cross-compiles them.
SCAN_FILES = core/runtime/search/buffer.c core/runtime/search/buffer.h \
    core/runtime/search/entry.h core/runtime/search/pruner.c core/runtime/search/pruner.h \
    core/runtime/search/quantize.c core/runtime/search/quantize.h core/runtime/search/query.c \
    core/runtime/search/query.h core/runtime/search/scan.c core/runtime/search/scan.h \
    core/runtime/search/scanner.c core/runtime/search/scanner.h \
    core/runtime/search/scanner_avx2.c core/runtime/search/scanner_avx512.c \
    core/runtime/search/scanner_inline.h core/runtime/search/scanner_neon.c \
    core/runtime/search/scanner_portable.c core/runtime/search/shortlist.c \
    core/runtime/search/shortlist.h core/runtime/search/table.c core/runtime/search/table.h \
    core/runtime/search/top_k.c core/runtime/search/top_k.h
libcrossface_a_SOURCES += $(SCAN_FILES) core/runtime/search/code.c core/runtime/search/code.h \
    core/runtime/search/cohort.c core/runtime/search/cohort.h core/runtime/search/index.c \
    core/runtime/search/index.h core/runtime/search/nearest.c core/runtime/search/nearest.h \
    core/runtime/search/options.c core/runtime/search/options.h core/runtime/search/range.c \
    core/runtime/search/range.h core/runtime/search/request.h core/runtime/search/rerank.c \
    core/runtime/search/rerank.h core/runtime/search/shared_table.c \
    core/runtime/search/shared_table.h core/runtime/search/sparse.c core/runtime/search/sparse.h

libtestsupport_a_SOURCES += tests/search/collection.c tests/search/collection.h \
    tests/search/scanner_checks.c tests/search/scanner_checks.h tests/search/vectors.c \
    tests/search/vectors.h
C_TESTS += tests/search/index_test tests/search/scanner_test tests/search/threads_test
THREAD_TESTS += tests/search/threads_test
SCRIPT_TESTS += tests/search/neon_test.sh
EXTRA_DIST += tests/search/neon_main.c tests/search/neon_test.sh
AM_TESTS_ENVIRONMENT += export SCAN_SOURCES='$(filter %.c,$(SCAN_FILES))';

# ThreadSanitizer cannot see the locks of GLib's own allocator.
AM_TESTS_ENVIRONMENT += export G_SLICE=always-malloc;
