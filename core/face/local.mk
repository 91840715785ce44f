libcrossface_a_SOURCES += core/face/confirm.c core/face/confirm.h core/face/detector.h \
    core/face/dlib.c core/face/face.c core/face/face.h core/face/finder.c core/face/look.c \
    core/face/look.h core/face/quality.c core/face/refine.c core/face/refine.h core/face/yunet.c
libcrossface_a_SOURCES += core/face/paper.c core/face/paper.h core/face/restore.c \
    core/face/restore.h core/face/search.c core/face/search.h
libcrossface_a_SOURCES += core/face/appearance.c core/face/appearance.h core/face/liveness.c \
    core/face/liveness.h core/face/minifasnet.c core/face/minifasnet.h
if DLIB
libcrossface_a_SOURCES += core/face/dlib_shim.cpp core/face/dlib_shim.h
endif
# Debug information for dlib's templates would double the time that the shim takes to compile.
core/face/dlib_shim.$(OBJEXT): CXXFLAGS += -g0
AM_CXXFLAGS = -std=c++17 -Wall -Wextra $(filter -Werror,$(WARNINGS)) $(DLIB_CFLAGS:-I/usr/include=)

libtestsupport_a_SOURCES += tests/face/scene.c tests/face/scene.h
C_TESTS += tests/face/dlib_test tests/face/face_test tests/face/restore_test tests/face/yunet_test
C_TESTS += tests/face/liveness_test

EXTRA_PROGRAMS += scripts/measure-appearance
scripts_measure_appearance_SOURCES = scripts/measure-appearance.c
scripts_measure_appearance_LDADD = $(RUNTIME_LIBS)
CLEANFILES += scripts/measure-appearance
