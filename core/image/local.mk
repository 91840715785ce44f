libcrossface_a_SOURCES += core/image/format.c core/image/format.h core/image/image.c \
    core/image/image.h core/image/jpeg.c core/image/leptonica.c core/image/picture.c \
    core/image/picture.h core/image/plane.c core/image/plane.h core/image/raster.c \
    core/image/raster.h core/image/simd.h core/image/warp.c
