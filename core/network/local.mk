libcrossface_a_SOURCES += core/network/fused/fused.c core/network/fused/fused.h \
    core/network/fused/kernels.c core/network/fused/kernels.h core/network/fused/plan.c \
    core/network/fused/plan.h core/network/fused/proto.c core/network/fused/proto.h \
    core/network/network.c core/network/network.h core/network/runtime.c core/network/runtime.h \
    core/network/weights.c
libtestsupport_a_SOURCES += tests/network/graph.c tests/network/graph.h
C_TESTS += tests/network/network_test

EXTRA_PROGRAMS += tests/bench/time_network
tests_bench_time_network_LDADD = $(RUNTIME_LIBS)
CLEANFILES += tests/bench/time_network
