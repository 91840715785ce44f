"""The peer's pictures. Points are complex numbers, and a similarity is z -> a z + b."""

import io
import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pillow_heif import open_heif, register_heif_opener

register_heif_opener()

Array = NDArray[Any]
REDUCED = [
    cv2.IMREAD_COLOR,
    cv2.IMREAD_REDUCED_COLOR_2,
    cv2.IMREAD_REDUCED_COLOR_4,
    cv2.IMREAD_REDUCED_COLOR_8,
]
FIRST_SIDE = 500  # decoded at about this size, a portrait need not be decoded again
PIXEL_CENTRE = 0.5 + 0.5j


class Similarity(NamedTuple):
    a: complex
    b: complex

    def __call__(self, points: Array) -> Array:
        return self.a * points + self.b


def onto(points: Array, template: Array) -> Similarity:
    """The inverse of the similarity that lays `points` on `template` best."""
    middle, template_middle = points.mean(), template.mean()
    centred = points - middle
    a = np.vdot(centred, centred) / np.vdot(centred, template - template_middle)
    return Similarity(a, middle - a * template_middle)


class Picture:
    """A pyramid, of which a JPEG decodes only the levels that are needed."""

    def __init__(self, encoded: bytes) -> None:
        header = Image.open(io.BytesIO(encoded))
        self.width, self.height = header.size
        self.encoded = np.frombuffer(encoded, np.uint8)
        self.reducible = len(REDUCED) - 1 if header.format == "JPEG" else 0
        self.levels: dict[int, Array] = {}
        if header.format == "HEIF":
            self.levels[0] = np.asarray(open_heif(io.BytesIO(encoded), bgr_mode=True))
        self.level(max(0, int(math.log2(max(header.size) / FIRST_SIDE))))

    def level(self, halvings: int) -> Array:
        if halvings not in self.levels:
            if halvings > min(self.levels, default=self.reducible):
                finer = self.level(halvings - 1)
                pixels = cv2.resize(finer, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            else:
                pixels = cv2.imdecode(self.encoded, REDUCED[halvings])
            self.levels[halvings] = pixels
        return self.levels[halvings]

    def warp(self, to_picture: Similarity, width: int, height: int) -> Array:
        halvings = max(0, math.floor(math.log2(abs(to_picture.a)) + 0.25))
        a, b = to_picture.a / 2**halvings, to_picture.b / 2**halvings
        b += (a - 1) * PIXEL_CENTRE
        matrix = np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        view: Array = cv2.warpAffine(
            self.level(halvings), matrix, (width, height), None, flags, cv2.BORDER_REPLICATE
        )
        return view
