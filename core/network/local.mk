libcrossface_a_SOURCES += core/network/network.h core/network/weights.c core/network/weights.h
if OPENVINO
libcrossface_a_SOURCES += core/network/openvino.c
else
libcrossface_a_SOURCES += core/network/no_openvino.c
endif
libtestsupport_a_SOURCES += tests/network/graph.c tests/network/graph.h
C_TESTS += tests/network/network_test
libcrossface_a_SOURCES += core/network/checkpoint.c core/network/checkpoint.h core/network/onnx.c \
    core/network/onnx.h
