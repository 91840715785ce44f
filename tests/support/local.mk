libtestsupport_a_SOURCES += tests/support/main.c tests/support/test.h
libtestsupport_a_SOURCES += tests/support/postgres.c tests/support/postgres.h
EXTRA_DIST += tests/support/postgres.sh
libtestsupport_a_SOURCES += tests/support/client.c tests/support/client.h tests/support/daemon.c \
    tests/support/daemon.h
libtestsupport_a_SOURCES += tests/support/relay.c tests/support/relay.h
