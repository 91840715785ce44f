libtrainer_a_SOURCES += core/trainer/tune/augment.c core/trainer/tune/augment.h \
    core/trainer/tune/convolution.c core/trainer/tune/convolution.h core/trainer/tune/depthwise.c \
    core/trainer/tune/depthwise.h core/trainer/tune/loss.c core/trainer/tune/loss.h \
    core/trainer/tune/pass.c core/trainer/tune/pass.h core/trainer/tune/product.c \
    core/trainer/tune/product.h core/trainer/tune/tuner.c core/trainer/tune/tuner.h
libtestsupport_a_SOURCES += tests/tune/small_ir.c tests/tune/small_ir.h
C_TESTS += tests/tune/branch_test tests/tune/tune_test

EXTRA_PROGRAMS += tests/bench/time_tuning
tests_bench_time_tuning_LDADD = libtrainer.a $(RUNTIME_LIBS)
CLEANFILES += tests/bench/time_tuning
EXTRA_DIST += tests/bench/peer_tuning.py tests/bench/tuning_rows.py
bench: tests/bench/time_tuning
