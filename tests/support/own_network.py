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
