libcrossface_a_SOURCES += core/linalg/matrix.c core/linalg/matrix.h
