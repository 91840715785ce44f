libcrossface_a_SOURCES += core/image/bmp.c \
    core/image/format.c core/image/format.h core/image/gif.c \
    core/image/image.c core/image/image.h core/image/jpeg.c core/image/jpeg_stripes.c \
    core/image/jpeg_stripes.h core/image/leptonica.c \
    core/image/picture.c core/image/picture.h core/image/plane.c core/image/plane.h \
    core/image/png.c core/image/raster.c core/image/raster.h core/image/samples.c \
    core/image/tiff.c core/image/warp.c core/image/webp.c
C_TESTS += tests/image/format_test tests/image/stripes_test tests/image/warp_test
EXTRA_DIST += tests/image/make_samples.py tests/image/samples
