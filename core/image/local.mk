libcrossface_a_SOURCES += core/image/bmp.c core/image/format.c core/image/format.h \
    core/image/image.c core/image/image.h core/image/jpeg.c core/image/jpeg_stripes.c \
    core/image/jpeg_stripes.h core/image/loader/client.c core/image/loader/pool.c \
    core/image/loader/pool.h core/image/loader/protocol.c core/image/loader/protocol.h \
    core/image/picture.c core/image/picture.h core/image/plane.c core/image/plane.h \
    core/image/png.c core/image/pnm.c core/image/raster.c core/image/raster.h \
    core/image/samples.c core/image/warp.c
# The restoring of hard pictures.
libcrossface_a_SOURCES += core/image/homography.c core/image/homography.h core/image/lines.c \
    core/image/lines.h core/image/outline.c core/image/outline.h core/image/ruling.c \
    core/image/ruling.h core/image/tone.c core/image/tone.h
AM_CPPFLAGS += -DPKGLIBEXECDIR='"$(pkglibexecdir)"' $(patsubst -I%,-isystem %,$(LOADER_CFLAGS))

# Only this program links libvips. The others find it beside themselves or where it is installed.
pkglibexec_PROGRAMS = crossface-loader
crossface_loader_SOURCES = core/image/loader/convert.c core/image/loader/load.c \
    core/image/loader/load.h core/image/loader/main.c core/image/loader/tiff.c
crossface_loader_LDADD = libcrossface.a $(LOADER_LIBS) -lm
EXTRA_crossface_DEPENDENCIES = crossface-loader
EXTRA_crossfaced_DEPENDENCIES = crossface-loader
EXTRA_tests_image_format_test_DEPENDENCIES = tests/image/crossface-loader
EXTRA_tests_image_loader_test_DEPENDENCIES = tests/image/crossface-loader
tests/image/crossface-loader tests/fuzz/crossface-loader: crossface-loader
	$(AM_V_GEN)$(MKDIR_P) $(@D) && ln -sf ../../crossface-loader $@
CLEANFILES += tests/image/crossface-loader tests/fuzz/crossface-loader

C_TESTS += tests/image/format_test tests/image/loader_test tests/image/stripes_test \
    tests/image/warp_test
THREAD_TESTS += tests/image/loader_test
EXTRA_DIST += tests/image/make_samples.py tests/image/samples
