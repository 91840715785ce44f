EXTRA_PROGRAMS += tests/bench/time_search
tests_bench_time_search_LDADD = $(RUNTIME_LIBS)
CLEANFILES += tests/bench/time_search
EXTRA_DIST += tests/bench/main.py tests/bench/report.py tests/bench/requirements.txt \
    tests/bench/search_peer.py tests/bench/search_rows.py tests/bench/vectors.py \
    tests/bench/workspace.py

bench-peers/installed: $(srcdir)/tests/bench/requirements.txt
	$(PYTHON) -m venv bench-peers
	bench-peers/bin/pip install --quiet --upgrade --requirement $<
	touch $@

# ROWS chooses rows and options: make bench ROWS='search --small'.
.PHONY: bench
bench: all tests/bench/time_search bench-peers/installed
	@bench-peers/bin/python -B $(srcdir)/tests/bench/main.py --build . $(ROWS)
