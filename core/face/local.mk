libcrossface_a_SOURCES += core/face/confirm.c core/face/confirm.h core/face/detector.h \
    core/face/dlib.c core/face/face.c core/face/face.h core/face/finder.c core/face/look.c \
    core/face/look.h core/face/quality.c core/face/refine.c core/face/refine.h core/face/yunet.c
libcrossface_a_SOURCES += core/face/paper.c core/face/paper.h core/face/restore.c \
    core/face/restore.h core/face/search.c core/face/search.h
if DLIB
libcrossface_a_SOURCES += core/face/dlib_shim.cpp core/face/dlib_shim.h
endif
# Debug information for dlib's templates would double the time that the shim takes to compile.
core/face/dlib_shim.$(OBJEXT): CXXFLAGS += -g0
AM_CXXFLAGS = -std=c++17 -Wall -Wextra $(filter -Werror,$(WARNINGS)) $(DLIB_CFLAGS:-I/usr/include=)

libtestsupport_a_SOURCES += tests/face/scene.c tests/face/scene.h
C_TESTS += tests/face/dlib_test tests/face/face_test tests/face/restore_test tests/face/yunet_test
