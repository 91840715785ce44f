libcrossface_a_SOURCES += core/model/built_in.c core/model/built_in.h \
    core/model/calibration.c core/model/calibration.h core/model/codec.c core/model/codec.h \
    core/model/decision.c core/model/decision.h core/model/layout.c core/model/layout.h \
    core/model/model.c core/model/model.h core/model/model_file.c core/model/model_file.h \
    core/model/drift.c core/model/drift.h core/model/drift.inc core/model/means.inc \
    core/model/projection.c core/model/projection.h core/model/recipe.c core/model/recipe.h
C_TESTS += tests/model/decision_test tests/model/model_test
EXTRA_DIST += tests/model/format-1.base64

EXTRA_PROGRAMS += scripts/measure-means
scripts_measure_means_SOURCES = scripts/measure-means.c
scripts_measure_means_LDADD = libtrainer.a $(RUNTIME_LIBS) $(CLI_LIBS)
CLEANFILES += scripts/measure-means

EXTRA_PROGRAMS += scripts/simulate-galleries
scripts_simulate_galleries_SOURCES = scripts/simulate-galleries.c
scripts_simulate_galleries_LDADD = $(RUNTIME_LIBS)
CLEANFILES += scripts/simulate-galleries
EXTRA_DIST += scripts/measure-drift.py
