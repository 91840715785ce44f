libcrossface_a_SOURCES += core/network/network.c core/network/network.h core/network/weights.c
