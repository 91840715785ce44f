libserver_a_SOURCES += server/console/console.c server/console/console.h
nodist_libserver_a_SOURCES += server/console/files.c

CONSOLE_FILES = schema/openapi.yaml $(addprefix server/console/page/, index.html icon.svg \
    case.css report.css style.css api.js case.js compare.js conditions.js description.js dom.js \
    duplicates.js enrol.js events.js faces.js folder.js gallery_choice.js keys.js leads.js main.js \
    modality.js outcome.js picture.js probes.js report.js review.js review_file.js search.js \
    session.js status.js subject.js subjects.js verdict.js verify.js)
EXTRA_DIST += server/console/embed.py $(CONSOLE_FILES)
CLEANFILES += server/console/files.c
server/console/files.c: server/console/embed.py $(CONSOLE_FILES)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(PYTHON) $< $(VERSION) $(filter-out $<,$^) >$@.new && mv $@.new $@

C_TESTS += tests/description/agreement_test
SCRIPT_TESTS += tests/console/browser_test.py tests/description/client_test.py \
    tests/description/conformance_test.py tests/description/examples_test.py
EXTRA_DIST += tests/description/hooks.py tests/support/harness.py \
    $(addprefix tests/console/, access.py casework.py fixture.py gallery.py pictures.py)
