libcrossface_a_SOURCES += core/runtime/network/network.h core/runtime/network/weights.c \
    core/runtime/network/weights.h
if OPENVINO
libcrossface_a_SOURCES += core/runtime/network/openvino.c
else
libcrossface_a_SOURCES += core/runtime/network/no_openvino.c
endif
libtestsupport_a_SOURCES += tests/network/graph.c tests/network/graph.h
C_TESTS += tests/network/network_test
libcrossface_a_SOURCES += core/runtime/network/checkpoint.c core/runtime/network/checkpoint.h \
    core/runtime/network/onnx.c core/runtime/network/onnx.h
libcrossface_a_SOURCES += core/runtime/network/ir.c core/runtime/network/ir.h \
    core/runtime/network/layers.c core/runtime/network/layers.h
