libserver_a_SOURCES += \
    server/http/deadlines.c server/http/deadlines.h \
    server/http/exchange.c server/http/exchange.h \
    server/http/listener.c server/http/listener.h \
    server/http/memory.c server/http/memory.h \
    server/http/server.c server/http/server.h \
    server/http/settings.h \
    server/http/transfer.c server/http/transfer.h \
    server/http/workers.c server/http/workers.h
