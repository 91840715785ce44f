libtestsupport_a_SOURCES += tests/support/main.c tests/support/test.h
