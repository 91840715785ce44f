libserver_a_SOURCES += server/console/console.c server/console/console.h
nodist_libserver_a_SOURCES += server/console/files.c

CONSOLE_FILES = schema/openapi.yaml $(addprefix server/console/page/, index.html)
EXTRA_DIST += server/console/embed.py $(CONSOLE_FILES)
CLEANFILES += server/console/files.c
server/console/files.c: server/console/embed.py $(CONSOLE_FILES)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(PYTHON) $< $(VERSION) $(filter-out $<,$^) >$@.new && mv $@.new $@
