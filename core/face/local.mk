libcrossface_a_SOURCES += core/face/detector.h core/face/face.c core/face/face.h \
    core/face/finder.c core/face/quality.c core/face/refine.c core/face/refine.h core/face/yunet.c
