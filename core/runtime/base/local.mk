libcrossface_a_SOURCES += core/runtime/base/cores.c core/runtime/base/cores.h \
    core/runtime/base/error.c core/runtime/base/error.h core/runtime/base/file.c \
    core/runtime/base/file.h core/runtime/base/thread_pool.c core/runtime/base/thread_pool.h \
    core/runtime/base/json.h core/runtime/base/parallel.c core/runtime/base/parallel.h \
    core/runtime/base/deadline.h core/runtime/base/progress.h core/runtime/base/simd.h
libcrossface_a_SOURCES += core/runtime/base/memory.c core/runtime/base/memory.h \
    core/runtime/base/id.h
C_TESTS += tests/base/base_test tests/base/thread_pool_test
THREAD_TESTS += tests/base/thread_pool_test
