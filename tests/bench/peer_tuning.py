"""The peer of core/trainer/tune: the same network, batch, loss and tuned layers in PyTorch.

Usage: peer_tuning.py STEPS
It prints training pairs a second, for the fastest of PyTorch's layouts and precisions here. It is
spared the augmentation.
"""

import math
import os
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import torch
from torch.nn import functional

NETWORK = Path(os.environ["CROSSFACE_WEIGHTS"], "face-reidentification-retail-0095.xml")
BATCH, PEOPLE, WARM_UP_STEPS, TUNED_DEPTH, MAP_DEPTH = 12, 400, 2, 0.75, 0.8


class Layer(NamedTuple):
    """A convolution holds its weights, bias and slope; another layer may hold one constant."""

    kind: str
    inputs: list[int]
    constants: list[Any]
    settings: dict[str, str]


def numbers(text: str) -> list[int]:
    return [int(word) for word in text.split(",")]


def read_layers() -> list[Layer]:
    root, data = ElementTree.parse(NETWORK).getroot(), NETWORK.with_suffix(".bin").read_bytes()
    sources: dict[str, list[str]] = {}
    for edge in sorted(root.iter("edge"), key=lambda edge: edge.attrib["to-port"]):
        sources.setdefault(edge.attrib["to-layer"], []).append(edge.attrib["from-layer"])
    layers: list[Layer] = []
    found: dict[str, Any] = {}  # a constant, or a layer's number
    for node in root.iter("layer"):
        name, kind = node.attrib["id"], node.attrib["type"]
        settings = next((element.attrib for element in node.iter("data")), {})
        given = [found[source] for source in sources.get(name, [])]
        inputs = [value for value in given if isinstance(value, int)]
        constants = [value for value in given if not isinstance(value, int)]
        if kind == "Const":
            shape = numbers(settings["shape"])
            values = np.frombuffer(data, np.float16, math.prod(shape), int(settings["offset"]))
            found[name] = torch.from_numpy(values.astype(np.float32)).reshape(shape)
        elif kind in ("Convert", "Result"):
            found[name] = given[0]
        elif kind in ("Add", "PReLU") and constants and "Conv" in layers[inputs[0]].kind:
            layers[inputs[0]].constants.append(constants[0].ravel())
            found[name] = inputs[0]
        else:
            found[name] = len(layers)
            constants = [c.squeeze(1) if kind == "GroupConvolution" else c for c in constants]
            layers.append(Layer(kind, inputs, constants, settings))
    return layers


def apply(layer: Layer, inputs: list[Any]) -> Any:
    if layer.kind == "AvgPool":
        return inputs[0].mean((2, 3), keepdim=True)
    if "Conv" not in layer.kind:
        operation = {"Add": torch.add, "Multiply": torch.mul, "Sigmoid": torch.sigmoid}[layer.kind]
        return operation(*inputs, *layer.constants)
    weights, bias, slope = [*layer.constants, None, None][:3]
    stride, padding = (numbers(layer.settings[name]) for name in ("strides", "pads_begin"))
    groups = inputs[0].shape[1] // layer.constants[0].shape[1]
    out = functional.conv2d(inputs[0], weights, bias, stride, padding, groups=groups)
    return out if slope is None else functional.prelu(out, slope)


def forward(layers: list[Layer], pictures: Any) -> list[Any]:
    values = [pictures]
    for layer in layers[1:]:
        values.append(apply(layer, [values[i] for i in layer.inputs]))
    return values


def pairs_a_second(steps: int, layout: Any, bfloat16: bool) -> float:
    fixed, branch = read_layers(), read_layers()
    early = fixed[: int(MAP_DEPTH * len(fixed))]
    compared = max(i for i, layer in enumerate(early) if layer.kind == "Add")
    learning = branch[: math.ceil(TUNED_DEPTH * len(branch))]
    tuned = [c.requires_grad_() for x in learning if "Conv" in x.kind for c in x.constants[:2]]
    optimiser = torch.optim.Adam(tuned, lr=1e-4, fused=True)
    photos, probes = (
        (255 * torch.rand(BATCH, 3, 128, 128)).contiguous(memory_format=layout) for _ in range(2)
    )
    people = functional.normalize(torch.randn(PEOPLE, 256))
    start = 0.0
    for step in range(WARM_UP_STEPS + steps):
        start = time.perf_counter() if step == WARM_UP_STEPS else start
        with torch.autocast("cpu", enabled=bfloat16):
            with torch.no_grad():
                target_maps = forward(fixed, photos)[compared].float()
            values = forward(branch, probes)
        outputs = functional.normalize(values[-1].flatten(1).float())
        maps = values[compared].float()
        del values
        cosines = outputs @ people.T
        own = cosines.diagonal()
        contrast = functional.cross_entropy(16 * cosines, torch.arange(BATCH))
        map_loss = functional.mse_loss(maps, target_maps) / target_maps.square().mean()
        optimiser.zero_grad()
        (1 - own.mean() + 0.1 * contrast + 2 * map_loss).backward()
        optimiser.step()
    return steps * BATCH / (time.perf_counter() - start)


def main() -> None:
    precisions = [False, True] if "bf16" in Path("/proc/cpuinfo").read_text() else [False]
    layouts = (torch.contiguous_format, torch.channels_last)
    choices = [(layout, bfloat16) for layout in layouts for bfloat16 in precisions]
    fastest = max(choices, key=lambda choice: pairs_a_second(2, *choice))
    print(pairs_a_second(int(sys.argv[1]), *fastest))


if __name__ == "__main__":
    main()
