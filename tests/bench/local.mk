EXTRA_PROGRAMS += tests/bench/time_search
tests_bench_time_search_LDADD = $(RUNTIME_LIBS)
CLEANFILES += tests/bench/time_search
