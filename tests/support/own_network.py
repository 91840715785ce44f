"""A user's own embedding network, in ONNX with its embedding.conf, for tests without weights.

Two convolutions with random weights tell drawn faces apart well enough. The numbers below are
those of the fields in onnx.proto.
"""

import math
import random
import struct

SIDE, OUTPUTS = 32, 64
DESCRIPTION = f"""[network]
file = own.onnx
size = {SIDE}
outputs = {OUTPUTS}
channels = bgr
mean = 120, 128, 136
scale = 0.0078125
template = 10.5, 13, 20.5, 13
"""


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, *values):
    """A field, once for each value: an integer, a text or an encoded message."""
    encoded = b""
    for value in values:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            content = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(content)) + content
    return encoded


def value_info(name, *shape):
    sizes = field(1, *(field(1, size) if size else field(2, "batch") for size in shape))
    return field(1, name) + field(2, field(1, field(1, 1) + field(2, sizes)))


def weights(name, *shape):
    source, count = random.Random(name), math.prod(shape)
    values = struct.pack(f"<{count}f", *(source.random() - 0.5 for _ in range(count)))
    return field(1, *shape) + field(2, 1) + field(8, name) + field(9, values)


def node(kind, inputs, output, stride=None):
    strides = [field(1, "strides") + field(8, stride, stride) + field(20, 7)] if stride else []
    return field(1, *inputs) + field(2, output) + field(4, kind) + field(5, *strides)


def write_own_network(folder):
    nodes = (
        node("Conv", ["face", "first"], "patches", stride=4),
        node("Relu", ["patches"], "rectified"),
        node("Conv", ["rectified", "second"], "cells", stride=2),
        node("Flatten", ["cells"], "embedding"),
    )
    graph = field(1, *nodes) + field(2, "own")
    graph += field(5, weights("first", 8, 3, 4, 4), weights("second", 4, 8, 2, 2))
    graph += field(11, value_info("face", None, 3, SIDE, SIDE))
    graph += field(12, value_info("embedding", None, OUTPUTS))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "own.onnx").write_bytes(field(1, 7) + field(7, graph) + field(8, field(2, 13)))
    (folder / "embedding.conf").write_text(DESCRIPTION)


def write_tunable_network(folder):
    """A network that `crossface train` can tune: an OpenVINO IR, which tunable.conf describes."""
    layers, edges, data = [], [], bytearray()

    def add(kind, settings, shape, *inputs):
        ports = "".join(f"<port id='{port}'/>" for port in range(len(inputs)))
        sides = "".join(f"<dim>{side}</dim>" for side in shape)
        output = f"<output><port id='9' precision='FP32'>{sides}</port></output>" if shape else ""
        number = len(layers)
        layers.append(
            f"<layer id='{number}' name='n{number}' type='{kind}' version='opset1'>"
            f"<data {settings}/><input>{ports}</input>{output}</layer>"
        )
        edges.extend(
            f"<edge from-layer='{source}' from-port='9' to-layer='{number}' to-port='{port}'/>"
            for port, source in enumerate(inputs)
        )
        return number

    def constant(shape, values):
        offset, sides = len(data), ",".join(map(str, shape))
        data.extend(struct.pack(f"<{len(values)}f", *values))
        place = f"offset='{offset}' size='{len(data) - offset}'"
        return add("Const", f"element_type='f32' shape='{sides}' {place}", shape)

    def convolve(kind, source, filters, output):
        draw, stride = random.Random(len(layers)), filters[-1]
        reach = 2 / math.sqrt(math.prod(filters[1:]))
        values = [draw.uniform(-reach, reach) for _ in range(math.prod(filters))]
        settings = f"strides='{stride},{stride}' dilations='1,1' auto_pad='explicit'"
        settings += " pads_begin='0,0' pads_end='0,0'"
        return add(kind, settings, output, source, constant(filters, values))

    last = add("Parameter", f"shape='1,3,{SIDE},{SIDE}' element_type='f32'", (1, 3, SIDE, SIDE))
    last = convolve("Convolution", last, (48, 3, 4, 4), (1, 48, 8, 8))
    last = add("PReLU", "", (1, 48, 8, 8), last, constant((1,), [0.25]))
    last = convolve("GroupConvolution", last, (48, 1, 1, 8, 8), (1, 48, 1, 1))
    add("Result", "", (), convolve("Convolution", last, (OUTPUTS, 48, 1, 1), (1, OUTPUTS, 1, 1)))
    parts = f"<layers>{''.join(layers)}</layers><edges>{''.join(edges)}</edges>"
    (folder / "tunable.xml").write_text(f"<net name='tunable' version='11'>{parts}</net>")
    (folder / "tunable.bin").write_bytes(data)
    (folder / "tunable.conf").write_text(DESCRIPTION.replace("own.onnx", "tunable.xml"))
