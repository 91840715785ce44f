libtrainer_a_SOURCES += core/trainer/data/cell.c core/trainer/data/cell.h \
    core/trainer/data/dataset.c core/trainer/data/dataset.h core/trainer/data/features.c \
    core/trainer/data/features.h core/trainer/data/folder.c core/trainer/data/listing.h \
    core/trainer/data/manifest.c core/trainer/data/manifest.h core/trainer/data/sheet.c \
    core/trainer/data/table.c core/trainer/data/table.h
C_TESTS += tests/data/features_test tests/data/manifest_test
THREAD_TESTS += tests/data/features_test
