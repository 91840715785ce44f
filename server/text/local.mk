libserver_a_SOURCES += \
    server/text/base64.c server/text/base64.h \
    server/text/json_reader.c server/text/json_reader.h \
    server/text/json_writer.c server/text/json_writer.h \
    server/text/message.h \
    server/text/span.h
