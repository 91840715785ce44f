libcrossface_a_SOURCES += core/runtime/recogniser/decision.c core/runtime/recogniser/decision.h \
    core/runtime/recogniser/probe.c core/runtime/recogniser/probe.h \
    core/runtime/recogniser/recogniser.c core/runtime/recogniser/recogniser.h
C_TESTS += tests/recogniser/decision_test tests/recogniser/recogniser_test

EXTRA_PROGRAMS += scripts/simulate-galleries
scripts_simulate_galleries_SOURCES = scripts/simulate-galleries.c
scripts_simulate_galleries_LDADD = $(RUNTIME_LIBS)
CLEANFILES += scripts/simulate-galleries
