libcrossface_a_SOURCES += core/runtime/feature/feature.c core/runtime/feature/feature.h \
    core/runtime/feature/small_face.c core/runtime/feature/small_face.h \
    core/runtime/feature/gradient.c core/runtime/feature/gradient.h core/runtime/feature/lbp.c \
    core/runtime/feature/lbp.h core/runtime/feature/network_spec.c \
    core/runtime/feature/network_spec.h core/runtime/feature/blur.c core/runtime/feature/blur.h
libcrossface_a_SOURCES += core/runtime/feature/presets.c core/runtime/feature/presets.h \
    core/runtime/feature/settings.h core/runtime/feature/intensity.c \
    core/runtime/feature/intensity.h
C_TESTS += tests/feature/feature_test tests/feature/lbp_test tests/feature/network_spec_test
