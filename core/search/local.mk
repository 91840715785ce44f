libcrossface_a_SOURCES += core/search/index.h
