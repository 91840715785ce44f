# One non-recursive build. Each folder's local.mk adds its files to the lists below.
WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
    -Wno-missing-field-initializers
if WERROR
WARNINGS += -Werror
endif
AM_CPPFLAGS = -D_GNU_SOURCE -DPKGDATADIR='"$(pkgdatadir)"' -I$(top_srcdir) \
    $(patsubst -I%,-isystem %,$(CORE_CFLAGS) $(CLI_CFLAGS) $(SERVER_CFLAGS)) $(OPENVINO_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fno-math-errno -fopenmp-simd $(WARNINGS)
AM_LDFLAGS = $(OPENVINO_RPATH)

# core/runtime is libcrossface, which both programs link. core/trainer is libtrainer, which the
# daemon does not link.
noinst_LIBRARIES = libcrossface.a libtrainer.a libserver.a
libcrossface_a_SOURCES =
libtrainer_a_SOURCES =
libserver_a_SOURCES =
nodist_libserver_a_SOURCES =
RUNTIME_LIBS = libcrossface.a $(CORE_LIBS) $(OPENVINO_LIBS) $(DLIB_LIBS) -lm

bin_PROGRAMS =
EXTRA_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE docs $(SCRIPT_TESTS)
ARFLAGS = cr

# A test is one file, tests/AREA/NAME_test.c, listed in C_TESTS. Those that are also in
# THREAD_TESTS run under ThreadSanitizer.
check_LIBRARIES = libtestsupport.a
libtestsupport_a_SOURCES =
C_TESTS =
THREAD_TESTS =
SCRIPT_TESTS =
check_PROGRAMS = $(C_TESTS)
TESTS = $(C_TESTS) $(SCRIPT_TESTS)
LDADD = libtestsupport.a libserver.a libtrainer.a $(RUNTIME_LIBS) $(SERVER_LIBS) $(CLI_LIBS) \
    $(CHECK_LIBS)
# OpenVINO's thread library would load a plug-in with RTLD_DEEPBIND, which the sanitizers refuse.
# ThreadSanitizer would sleep for a second at every exit.
AM_TESTS_ENVIRONMENT = export TBB_ENABLE_SANITIZERS=1 TSAN_OPTIONS="atexit_sleep_ms=20 $$TSAN_OPTIONS" \
    TEST_SOURCE_DIR='$(abs_top_srcdir)' TEST_BUILD_DIR='$(abs_top_builddir)' \
    PYTHONPATH='$(abs_top_srcdir)';
TEST_EXTENSIONS = .py .sh
PY_LOG_COMPILER = $(firstword $(wildcard $(abs_top_srcdir)/.deps/python/bin/python) $(PYTHON)) -B
SH_LOG_COMPILER = bash

# These would take most of a sanitizer's time. They share nothing between threads.
PIXEL_LOOPS = $(addprefix core/runtime/,image/lines image/ruling image/warp feature/blur \
    feature/gradient) core/trainer/synthetic/canvas core/trainer/synthetic/portrait
$(addsuffix .$(OBJEXT),$(PIXEL_LOOPS)): CFLAGS += $(PIXEL_CFLAGS)

# The sanitizers' builds run the C tests. They leave out the scripts, and whatever measures accuracy.
ACCURACY_TESTS = $(basename $(shell cd $(srcdir) && \
    grep -l 'test_require_many_faces\|TEST_IS_SANITIZED' $(C_TESTS:=.c)))

.PHONY: check-threads check-unsanitized
check-unsanitized:
	$(MAKE) check check_PROGRAMS='$(ACCURACY_TESTS)' TESTS='$(ACCURACY_TESTS) $(SCRIPT_TESTS)'
check-threads:
	$(MAKE) check check_PROGRAMS='$(THREAD_TESTS)' TESTS='$(THREAD_TESTS)'

include core/runtime/base/local.mk
include core/runtime/linalg/local.mk
include core/runtime/image/local.mk
include core/runtime/network/local.mk
include core/runtime/face/local.mk
include core/runtime/feature/local.mk
include core/runtime/model/local.mk
include core/runtime/search/local.mk
include core/runtime/recogniser/local.mk
include core/runtime/enrol/local.mk
include core/trainer/data/local.mk
include core/trainer/learn/local.mk
include core/trainer/tune/local.mk
include core/trainer/fusion/local.mk
include core/trainer/calibrate/local.mk
include core/trainer/eval/local.mk
include core/trainer/synthetic/local.mk
include core/cli/local.mk
include server/text/local.mk
include server/store/local.mk
include server/gallery/local.mk
include server/http/local.mk
include server/api/local.mk
include server/console/local.mk
include server/local.mk
include tests/support/local.mk
include tests/bench/local.mk
include tests/fuzz/local.mk
include packaging.mk
