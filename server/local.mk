libserver_a_SOURCES += server/first_key.c server/first_key.h server/log.c server/log.h \
    server/settings.c server/settings.h
