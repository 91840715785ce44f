libtrainer_a_SOURCES += core/data/cell.c core/data/cell.h \
    core/data/dataset.c core/data/dataset.h core/data/features.c \
    core/data/features.h core/data/folder.c core/data/listing.h core/data/manifest.c \
    core/data/manifest.h core/data/sheet.c core/data/table.c core/data/table.h
C_TESTS += tests/data/features_test tests/data/manifest_test
THREAD_TESTS += tests/data/features_test
