libcrossface_a_SOURCES += core/runtime/network/layers.c core/runtime/network/layers.h \
    core/runtime/network/network.h core/runtime/network/onnx.c core/runtime/network/onnx.h \
    core/runtime/network/quantize.c core/runtime/network/quantize.h \
    core/runtime/network/ranges.inc core/runtime/network/tensor.h core/runtime/network/weights.c \
    core/runtime/network/weights.h
libcrossface_a_SOURCES += core/runtime/network/formats/checkpoint.c \
    core/runtime/network/formats/checkpoint.h core/runtime/network/formats/espdl.c \
    core/runtime/network/formats/ir.c core/runtime/network/formats/ir.h \
    core/runtime/network/formats/ir_layers.c core/runtime/network/formats/minifasnet.c \
    core/runtime/network/formats/minifasnet.h core/runtime/network/formats/onnx_tensors.c \
    core/runtime/network/formats/readers.h core/runtime/network/formats/sface.c
if OPENVINO
libcrossface_a_SOURCES += core/runtime/network/openvino.c
else
libcrossface_a_SOURCES += core/runtime/network/no_openvino.c
endif
libtestsupport_a_SOURCES += tests/network/graph.c tests/network/graph.h
C_TESTS += tests/network/network_test tests/network/quantize_test

EXTRA_PROGRAMS += scripts/measure-ranges
scripts_measure_ranges_SOURCES = scripts/measure-ranges.c
scripts_measure_ranges_LDADD = libtrainer.a $(RUNTIME_LIBS) $(CLI_LIBS)
CLEANFILES += scripts/measure-ranges
