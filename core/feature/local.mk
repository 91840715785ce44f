libcrossface_a_SOURCES += core/feature/feature.c core/feature/feature.h \
    core/feature/small_face.c core/feature/small_face.h \
    core/feature/gradient.c core/feature/gradient.h core/feature/lbp.c core/feature/lbp.h \
    core/feature/network_spec.c core/feature/network_spec.h \
    core/feature/blur.c core/feature/blur.h
C_TESTS += tests/feature/feature_test tests/feature/lbp_test tests/feature/network_spec_test
