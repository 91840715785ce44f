libtrainer_a_SOURCES += core/tune/augment.c core/tune/augment.h core/tune/convolution.c \
    core/tune/convolution.h core/tune/ir.c core/tune/ir.h core/tune/layers.c core/tune/layers.h \
    core/tune/loss.c core/tune/loss.h core/tune/pass.c core/tune/pass.h core/tune/tuner.c \
    core/tune/tuner.h
libtestsupport_a_SOURCES += tests/tune/small_ir.c tests/tune/small_ir.h
C_TESTS += tests/tune/branch_test tests/tune/tune_test

EXTRA_PROGRAMS += tests/bench/time_tuning
tests_bench_time_tuning_LDADD = libtrainer.a $(RUNTIME_LIBS)
CLEANFILES += tests/bench/time_tuning
EXTRA_DIST += tests/bench/peer_tuning.py tests/bench/tuning_rows.py
bench: tests/bench/time_tuning
