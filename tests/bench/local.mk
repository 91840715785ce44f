EXTRA_PROGRAMS += tests/bench/time_search
tests_bench_time_search_LDADD = $(RUNTIME_LIBS)
CLEANFILES += tests/bench/time_search
EXTRA_DIST += tests/bench/requirements.txt $(addprefix tests/bench/,$(addsuffix .py, \
    gallery_rows main peer_faces peer_features peer_picture peer_service peer_training report \
    search_peer search_rows servers service_rows training_rows vectors workspace duplicate_rows))

bench-peers/installed: $(srcdir)/tests/bench/requirements.txt
	$(PYTHON) -m venv bench-peers
	bench-peers/bin/pip install --quiet --upgrade --requirement $<
	touch $@

# ROWS chooses rows and options: make bench ROWS='search --small'.
.PHONY: bench
bench: all tests/bench/time_search bench-peers/installed
	@bench-peers/bin/python -B $(srcdir)/tests/bench/main.py --build . $(ROWS)

EXTRA_PROGRAMS += tests/bench/time_learn
tests_bench_time_learn_LDADD = libtrainer.a $(RUNTIME_LIBS)
CLEANFILES += tests/bench/time_learn
EXTRA_DIST += tests/bench/learning_rows.py tests/bench/peer_learning.py
bench: tests/bench/time_learn

EXTRA_PROGRAMS += tests/bench/write_networks
tests_bench_write_networks_LDADD = $(RUNTIME_LIBS)
CLEANFILES += tests/bench/write_networks
EXTRA_DIST += tests/bench/peer_networks.py tests/bench/route_rows.py
bench: tests/bench/write_networks
