libcrossface_a_SOURCES += core/runtime/image/bmp.c core/runtime/image/format.c \
    core/runtime/image/format.h core/runtime/image/image.c core/runtime/image/image.h \
    core/runtime/image/jpeg.c \
    core/runtime/image/loader/client.c core/runtime/image/loader/pool.c \
    core/runtime/image/loader/pool.h core/runtime/image/loader/protocol.c \
    core/runtime/image/loader/protocol.h core/runtime/image/picture.c core/runtime/image/picture.h \
    core/runtime/image/plane.c core/runtime/image/plane.h core/runtime/image/png.c \
    core/runtime/image/pnm.c core/runtime/image/raster.c core/runtime/image/raster.h \
    core/runtime/image/pixel_rows.c core/runtime/image/warp.c
libcrossface_a_SOURCES += core/runtime/image/png_inflate.c core/runtime/image/png_inflate.h
# The restoring of hard pictures.
libcrossface_a_SOURCES += core/runtime/image/homography.c core/runtime/image/homography.h \
    core/runtime/image/lines.c core/runtime/image/lines.h core/runtime/image/outline.c \
    core/runtime/image/outline.h core/runtime/image/ruling.c core/runtime/image/ruling.h \
    core/runtime/image/tone.c core/runtime/image/tone.h core/runtime/image/patch.c \
    core/runtime/image/patch.h core/runtime/image/interlace.c core/runtime/image/interlace.h \
    core/runtime/image/pattern.c core/runtime/image/pattern.h \
    core/runtime/image/tint.c core/runtime/image/tint.h
AM_CPPFLAGS += -DPKGLIBEXECDIR='"$(pkglibexecdir)"' $(patsubst -I%,-isystem %,$(LOADER_CFLAGS) $(SECCOMP_CFLAGS))

# Only this program links libvips. The others find it beside themselves or where it is installed.
pkglibexec_PROGRAMS = crossface-loader
crossface_loader_SOURCES = core/runtime/image/loader/confine.c \
    core/runtime/image/loader/confine.h core/runtime/image/loader/convert.c \
    core/runtime/image/loader/load.c core/runtime/image/loader/load.h \
    core/runtime/image/loader/main.c core/runtime/image/loader/tiff.c
crossface_loader_LDADD = libcrossface.a $(LOADER_LIBS) $(SECCOMP_LIBS) -lm
EXTRA_crossface_DEPENDENCIES = crossface-loader
EXTRA_crossfaced_DEPENDENCIES = crossface-loader
EXTRA_tests_image_format_test_DEPENDENCIES = tests/image/crossface-loader
EXTRA_tests_image_loader_test_DEPENDENCIES = tests/image/crossface-loader
libcrossface_a_SOURCES += core/runtime/image/loader/client.h
tests_image_loader_test_SOURCES = tests/image/loader_test.c core/runtime/image/loader/confine.c
tests_image_loader_test_LDADD = $(LDADD) $(SECCOMP_LIBS)
tests/image/crossface-loader tests/fuzz/crossface-loader: crossface-loader
	$(AM_V_GEN)$(MKDIR_P) $(@D) && ln -sf ../../crossface-loader $@
CLEANFILES += tests/image/crossface-loader tests/fuzz/crossface-loader

C_TESTS += tests/image/format_test tests/image/loader_test \
    tests/image/warp_test
THREAD_TESTS += tests/image/loader_test
EXTRA_DIST += tests/image/make_samples.py tests/image/samples
