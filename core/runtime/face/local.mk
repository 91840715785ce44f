libcrossface_a_SOURCES += core/runtime/face/confirm.c core/runtime/face/confirm.h \
    core/runtime/face/detector.h core/runtime/face/dlib.c core/runtime/face/face.c \
    core/runtime/face/face.h core/runtime/face/finder.c core/runtime/face/region.c \
    core/runtime/face/region.h core/runtime/face/quality.c core/runtime/face/refine.c \
    core/runtime/face/refine.h core/runtime/face/yunet.c
libcrossface_a_SOURCES += core/runtime/face/paper.c core/runtime/face/paper.h \
    core/runtime/face/restore.c core/runtime/face/restore.h core/runtime/face/search.c \
    core/runtime/face/search.h core/runtime/face/frame.c core/runtime/face/frame.h \
    core/runtime/face/view.c core/runtime/face/view.h
libcrossface_a_SOURCES += core/runtime/face/finder.h core/runtime/face/quality.h
libcrossface_a_SOURCES += core/runtime/face/appearance.c core/runtime/face/appearance.h \
    core/runtime/face/liveness.c core/runtime/face/liveness.h
if DLIB
libcrossface_a_SOURCES += core/runtime/face/dlib_shim.cpp core/runtime/face/dlib_shim.h
endif
# Debug information for dlib's templates would double the time that the shim takes to compile.
core/runtime/face/dlib_shim.$(OBJEXT): CXXFLAGS += -g0
AM_CXXFLAGS = -std=c++17 -Wall -Wextra $(filter -Werror,$(WARNINGS)) $(DLIB_CFLAGS:-I/usr/include=)

libtestsupport_a_SOURCES += tests/face/scene.c tests/face/scene.h
C_TESTS += tests/face/dlib_test tests/face/face_test tests/face/restore_test tests/face/yunet_test
C_TESTS += tests/face/liveness_test tests/face/view_test
SCRIPT_TESTS += tests/face/light_test.py

EXTRA_PROGRAMS += scripts/measure-appearance
scripts_measure_appearance_SOURCES = scripts/measure-appearance.c
scripts_measure_appearance_LDADD = $(RUNTIME_LIBS)
CLEANFILES += scripts/measure-appearance
