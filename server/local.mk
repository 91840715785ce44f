libserver_a_SOURCES += server/first_key.c server/first_key.h server/log.c server/log.h \
    server/settings.c server/settings.h

bin_PROGRAMS += crossfaced
crossfaced_SOURCES = server/main.c
crossfaced_LDADD = libserver.a $(RUNTIME_LIBS) $(SERVER_LIBS)
