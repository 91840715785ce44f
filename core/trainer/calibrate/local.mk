libtrainer_a_SOURCES += core/trainer/calibrate/recalibration.c \
    core/trainer/calibrate/recalibration.h core/trainer/calibrate/spoil.c \
    core/trainer/calibrate/spoil.h core/trainer/calibrate/statistics.c \
    core/trainer/calibrate/statistics.h
C_TESTS += tests/cli/calibrate_test

EXTRA_PROGRAMS += scripts/measure-statistics
scripts_measure_statistics_SOURCES = scripts/measure-statistics.c
scripts_measure_statistics_LDADD = libtrainer.a $(RUNTIME_LIBS) $(CLI_LIBS)
CLEANFILES += scripts/measure-statistics
