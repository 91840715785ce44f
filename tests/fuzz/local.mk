# `make fuzz` runs each libFuzzer target, and `make fuzz-TARGET` one. They need the build that
# `./setup test fuzz` leaves in build-fuzz/. Inputs grow in corpus/, and a failure's is kept here.
FUZZ_OPTIONS = -max_total_time=300
FUZZERS = tests/fuzz/manifest tests/fuzz/model tests/fuzz/picture tests/fuzz/request
EXTRA_PROGRAMS += $(FUZZERS)
CLEANFILES += $(FUZZERS)
EXTRA_DIST += tests/fuzz/fuzz.h tests/fuzz/seeds.py
tests_fuzz_manifest_LDADD = libtrainer.a $(RUNTIME_LIBS) $(CLI_LIBS)
tests_fuzz_model_LDADD = $(RUNTIME_LIBS)
tests_fuzz_picture_LDADD = $(RUNTIME_LIBS)
EXTRA_tests_fuzz_picture_DEPENDENCIES = tests/fuzz/crossface-loader
tests_fuzz_request_LDADD = libserver.a $(RUNTIME_LIBS) $(SERVER_LIBS)
$(FUZZERS): private AM_CFLAGS += -fsanitize=fuzzer

corpus/seeded: tests/fuzz/seeds.py | crossface
	$(AM_V_GEN)$(PYTHON) $< ./crossface corpus && touch $@

.PHONY: fuzz
fuzz: $(addprefix fuzz-,$(notdir $(FUZZERS)))
fuzz-%: tests/fuzz/% corpus/seeded
	$< -timeout=20 -artifact_prefix=$*- $(FUZZ_OPTIONS) corpus/$* 2>$@.log || \
	    { tail -n 60 $@.log; exit 1; }
	@echo "$@: $$(tail -n 1 $@.log)"
