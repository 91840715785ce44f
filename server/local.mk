libserver_a_SOURCES += server/first_key.c server/first_key.h server/log.c server/log.h \
    server/settings.c server/settings.h

bin_PROGRAMS += crossfaced
crossfaced_SOURCES = server/main.c
crossfaced_LDADD = libserver.a $(RUNTIME_LIBS) $(SERVER_LIBS)
EXTRA_DIST += etc/crossfaced.conf

libtestsupport_a_SOURCES += tests/api/site.c tests/api/site.h
C_TESTS += tests/api/access_test tests/api/faces_test tests/api/limits_test tests/api/load_test \
    tests/api/manage_test tests/api/match_test tests/api/parse_test tests/api/running_test \
    tests/api/settings_test tests/api/shares_test
THREAD_TESTS += tests/api/limits_test tests/api/load_test tests/api/running_test \
    tests/api/shares_test

SOAK_REQUESTS = 100000
.PHONY: soak
soak: crossfaced tests/api/load_test
	$(AM_TESTS_ENVIRONMENT) SOAK_REQUESTS=$(SOAK_REQUESTS) tests/api/load_test
