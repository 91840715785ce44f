#!/usr/bin/python3
"""Prints core/runtime/model/drift.inc: mean embeddings of clusters of photos, and of spoilt photos.

Usage: CROSSFACE_KEY=KEY measure-drift.py URL MANIFEST...

URL is a daemon with the built-in model. All photos are clustered; the first 150 of each manifest
are also spoilt in each of several ways.
"""

import base64
import csv
import io
import json
import os
import random
import sys
import urllib.error
import urllib.request
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

PHOTOS_A_MANIFEST, CLUSTERS, GRADIENTS, UNIT = 150, 4, 640, 4096


class Face(NamedTuple):
    """Points are complex numbers. `across` leads from the left eye to the right."""

    image: Any
    middle: complex
    across: complex


def blurred(face: Face, draw: random.Random, least: float = 0.05, most: float = 0.09) -> Any:
    return face.image.filter(ImageFilter.GaussianBlur(draw.uniform(least, most) * abs(face.across)))


def smeared(face: Face, draw: random.Random) -> Any:
    return blurred(face, draw, 0.1, 0.18)


def shaken(face: Face, draw: random.Random) -> Any:
    path = draw.uniform(0.25, 0.5) * face.across * np.exp(1j * draw.uniform(0, np.pi))
    steps = path * np.linspace(-0.5, 0.5, 15)
    pixels = np.asarray(face.image)
    total = sum(np.roll(pixels, (round(s.imag), round(s.real)), (0, 1)) / 15 for s in steps)
    return Image.fromarray(np.uint8(total))


def shrunk(face: Face, span: float) -> Any:
    size = [round(side * span / abs(face.across)) for side in face.image.size]
    return face.image.resize(size, Image.Resampling.LANCZOS)


def tiny(face: Face, draw: random.Random) -> Any:
    return shrunk(face, draw.uniform(7, 13))


def blocky(face: Face, draw: random.Random) -> Any:
    return shrunk(face, draw.uniform(6, 10)).resize(face.image.size, Image.Resampling.NEAREST)


def noisy(face: Face, draw: random.Random) -> Any:
    pixels = np.asarray(shrunk(face, 25)) * draw.uniform(0.2, 0.6)
    noise = np.random.default_rng(draw.getrandbits(32)).normal(0, 12, pixels.shape)
    return Image.fromarray(np.uint8(np.clip(pixels + noise, 0, 255)))


def covered(face: Face, outlines: list[list[complex]], colour: tuple[int, ...]) -> Any:
    """Outlines are in eye distances from between the eyes, and are also drawn mirrored."""
    image = face.image.copy()
    for outline in outlines + [[-point.conjugate() for point in half] for half in outlines]:
        corners = [face.middle + point * face.across for point in outline]
        ImageDraw.Draw(image).polygon([(c.real, c.imag) for c in corners], fill=colour)
    return image


def masked(face: Face, draw: random.Random, darkest: int = 140, lightest: int = 250) -> Any:
    top, side = draw.uniform(0.2, 0.45), draw.uniform(0.9, 1.1)
    half = [top * 1j, side + (top + 0.2) * 1j, 0.9 * side + 1.35j, 0.4 + 1.8j, 1.9j]
    return covered(face, [half], tuple(sorted(draw.randint(darkest, lightest) for _ in "rgb")))


def masked_darkly(face: Face, draw: random.Random) -> Any:
    return masked(face, draw, 5, 80)


def in_sunglasses(face: Face, draw: random.Random) -> Any:
    width, height = draw.uniform(0.36, 0.48), draw.uniform(0.22, 0.36)
    turns = np.linspace(0, 2 * np.pi, 24)
    lens = [0.52 + 0.04j + width * np.cos(turn) + 1j * height * np.sin(turn) for turn in turns]
    frame = [-0.12j, 1.05 - 0.12j, 1.05 - 0.04j, -0.04j]
    return covered(face, [lens, frame], (draw.randint(5, 50),) * 3)


FAULTS: list[Callable[[Face, random.Random], Any]] = [
    blurred, smeared, shaken, tiny, blocky, noisy, masked, masked_darkly, in_sunglasses,
]  # fmt: skip


def embed(url: str, image: Any) -> dict[str, Any] | None:
    """The daemon's reply, or None if it finds no face."""
    body = io.BytesIO(image if isinstance(image, bytes) else b"")
    if not isinstance(image, bytes):
        image.save(body, "JPEG", quality=92)
    headers = {"Authorization": f"Bearer {os.environ['CROSSFACE_KEY']}"}
    headers["Content-Type"] = "image/jpeg"
    request = urllib.request.Request(f"{url}/embed?modality=photo", body.getvalue(), headers)
    try:
        with urllib.request.urlopen(request) as reply:
            return dict(json.load(reply))
    except urllib.error.HTTPError as error:
        if error.code != 422:
            raise
        return None


def photos(manifest: Path) -> list[Path]:
    with manifest.open() as file:
        rows = list(csv.DictReader(file))
    return [manifest.parent / row["path"] for row in rows if row["modality"] == "photo"]


def faces(url: str, manifest: Path) -> Iterator[Face]:
    for path in photos(manifest)[:PHOTOS_A_MANIFEST]:
        image = Image.open(path).convert("RGB")
        image.thumbnail((400, 400))
        if reply := embed(url, image):
            x1, y1, x2, y2 = reply["face"]["eyes"]
            yield Face(image, complex(x1 + x2, y1 + y2) / 2, complex(x2 - x1, y2 - y1))


def network_parts(url: str, images: Iterable[Any]) -> Any:
    replies = filter(None, (embed(url, image) for image in images))
    rows = [np.frombuffer(base64.b64decode(reply["embedding"]), "<f4") for reply in replies]
    return np.array(rows)[:, GRADIENTS:]


def clusters(rows: Any) -> list[Any]:
    """Spherical k-means, from evenly spaced rows."""
    centres = rows[:: len(rows) // CLUSTERS][:CLUSTERS]
    for _ in range(50):
        nearest = (rows @ centres.T / np.linalg.norm(centres, axis=1)).argmax(1)
        centres = np.array([rows[nearest == k].mean(0) for k in range(CLUSTERS)])
    return [rows[nearest == k] for k in range(CLUSTERS)]


def print_mean(name: str, rows: Any) -> None:
    mean = np.round(UNIT * rows.mean(0)).astype(int)
    lines = ",\n".join(", ".join(map(str, line)) for line in mean.reshape(-1, 16))
    print(f"/* {name}, {len(rows)} faces */\n{{\n{lines},\n}},")


def main(url: str, *names: str) -> None:
    manifests = [Path(name) for name in names]
    print("/* Made by scripts/measure-drift.py; CONTRIBUTING.md has the command. */")
    files = (path.read_bytes() for manifest in manifests for path in photos(manifest))
    for rows in clusters(network_parts(url, files)):
        print_mean("a cluster", rows)
    clean = [face for manifest in manifests for face in faces(url, manifest)]
    for fault in FAULTS:
        draw = random.Random(fault.__name__)
        print_mean(fault.__name__, network_parts(url, (fault(face, draw) for face in clean)))


if __name__ == "__main__":
    main(*sys.argv[1:])
