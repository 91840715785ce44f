libserver_a_SOURCES += \
    server/api/access.c server/api/access.h \
    server/api/api.c server/api/api.h \
    server/api/arguments.c server/api/arguments.h \
    server/api/audit.c \
    server/api/backup.c \
    server/api/budget.c server/api/budget.h \
    server/api/call.c server/api/call.h \
    server/api/dispatch.c server/api/dispatch.h \
    server/api/duplicates.c \
    server/api/embed.c server/api/embed.h \
    server/api/enroll.c \
    server/api/errors.c server/api/errors.h \
    server/api/events.c \
    server/api/export.c \
    server/api/faces.c server/api/faces.h \
    server/api/fields.c \
    server/api/forms.c server/api/forms.h \
    server/api/galleries.c \
    server/api/handlers.h \
    server/api/identify.c \
    server/api/import.c \
    server/api/keys.c \
    server/api/layout.c \
    server/api/metrics.c server/api/metrics.h \
    server/api/models.c \
    server/api/origins.c server/api/origins.h \
    server/api/pages.c \
    server/api/parameters.c server/api/parameters.h \
    server/api/reading.c \
    server/api/route.h \
    server/api/routes.c server/api/routes.h \
    server/api/routing.c server/api/routing.h \
    server/api/scope.c server/api/scope.h \
    server/api/status.c \
    server/api/stored_probe.c server/api/stored_probe.h \
    server/api/subjects.c \
    server/api/values.c server/api/values.h \
    server/api/verdict.c server/api/verdict.h \
    server/api/verify.c \
    server/compreface/compreface.h \
    server/compreface/examples.c \
    server/compreface/recognition.c \
    server/compreface/subjects.c \
    server/compreface/translation.c server/compreface/translation.h \
    server/compreface/whole_picture.c

SCRIPT_TESTS += tests/api/case_test.py tests/api/compreface_test.py tests/api/door_test.py
SCRIPT_TESTS += tests/api/duplicates_test.py tests/api/key_rules_test.py
SCRIPT_TESTS += tests/api/layout_test.py tests/api/slow_pictures_test.py
