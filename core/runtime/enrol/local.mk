libcrossface_a_SOURCES += core/runtime/enrol/label.c core/runtime/enrol/label.h \
    core/runtime/enrol/layout.c core/runtime/enrol/layout.h core/runtime/enrol/template_id.c \
    core/runtime/enrol/template_id.h
