libcrossface_a_SOURCES += core/runtime/base/cores.c core/runtime/base/cores.h \
    core/runtime/base/error.c core/runtime/base/error.h core/runtime/base/file.c \
    core/runtime/base/file.h core/runtime/base/helpers.c core/runtime/base/helpers.h \
    core/runtime/base/json.h core/runtime/base/parallel.c core/runtime/base/parallel.h \
    core/runtime/base/progress.h core/runtime/base/simd.h
C_TESTS += tests/base/base_test tests/base/helpers_test
THREAD_TESTS += tests/base/helpers_test
