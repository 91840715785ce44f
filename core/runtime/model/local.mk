libcrossface_a_SOURCES += core/runtime/model/built_in.c core/runtime/model/built_in.h \
    core/runtime/model/calibration.c core/runtime/model/calibration.h core/runtime/model/codec.c \
    core/runtime/model/codec.h \
    core/runtime/model/layout.c core/runtime/model/layout.h core/runtime/model/model.c \
    core/runtime/model/model.h core/runtime/model/model_file.c core/runtime/model/model_file.h \
    core/runtime/model/drift.c core/runtime/model/drift.h \
    core/runtime/model/statistics.inc core/runtime/model/projection.c core/runtime/model/projection.h \
    core/runtime/model/recipe.c core/runtime/model/recipe.h \
    core/runtime/model/description.c core/runtime/model/description.h
C_TESTS += tests/model/model_test tests/model/preprocessing_test
SCRIPT_TESTS += tests/model/description_test.py
EXTRA_DIST += tests/model/format-1.base64
