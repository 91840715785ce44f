libtrainer_a_SOURCES += core/trainer/data/cell.c core/trainer/data/cell.h \
    core/trainer/data/dataset.c core/trainer/data/dataset.h core/trainer/data/features.c \
    core/trainer/data/features.h core/trainer/data/folder.c core/trainer/data/folder.h \
    core/trainer/data/manifest.c core/trainer/data/manifest.h core/trainer/data/remeasure.c \
    core/trainer/data/remeasure.h core/trainer/data/sheet.c core/trainer/data/sheet.h \
    core/trainer/data/source.c core/trainer/data/source.h core/trainer/data/table.c \
    core/trainer/data/table.h
C_TESTS += tests/data/features_test tests/data/manifest_test
THREAD_TESTS += tests/data/features_test
