libcrossface_a_SOURCES += core/base/cores.c core/base/cores.h core/base/error.c core/base/error.h \
    core/base/file.c core/base/file.h core/base/helpers.c core/base/helpers.h core/base/json.h \
    core/base/parallel.c core/base/parallel.h core/base/progress.h core/base/simd.h
C_TESTS += tests/base/base_test tests/base/helpers_test
THREAD_TESTS += tests/base/helpers_test
