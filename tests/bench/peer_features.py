"""The peer's features: those of core/runtime/feature, joined as in model/built_in.c."""

import re
from collections.abc import Callable

import cv2
import numpy as np
from peer_faces import MEAN_FACE, Face
from peer_networks import run_network
from peer_picture import Array, Picture, onto
from scipy.fft import dct
from vectors import Vectors, unit
from workspace import HERE

SIDE, CELL, CELLS, BLUR, EYE_DISTANCE, EYE_ROW = 128, 8, 16, 0.6, 36, 55
HARMONICS, HARMONIC_COST, FREQUENCIES, ENERGY_FLOOR = 4, 3, 768, 0.02
SHADING_SIGMA, SHADING_REMOVED = 2.1, 0.85
ROOTS = (255 * np.sqrt((np.arange(256) + 4) / 259)).astype(np.float32)
CHANNELS = 1 + 2 * HARMONICS
WEIGHTS = {"photo": (0.25, 1, 1), "sketch": (3.2, 1, 1), "nir": (0, 1, 0.4)}
BUILT_IN_FREQUENCIES, SKETCH_MIRRORS = 640, (0.4, 1, 1)
STORED = re.findall(r"(-?\d+),", (HERE.parents[1] / "core/runtime/model/means.inc").read_text())
MEANS = dict(zip(WEIGHTS, np.array(STORED, np.float32).reshape(3, -1) / 4096, strict=True))

EYES = MEAN_FACE[:2]
GRADIENT_FACE = (MEAN_FACE - EYES.mean()) * EYE_DISTANCE / (EYES[1] - EYES[0]) + complex(
    SIDE / 2, EYE_ROW
)
PLACES = (np.arange(SIDE) + 0.5) / CELL - 0.5
TENTS = np.maximum(1 - abs(PLACES - np.arange(CELLS)[:, None]), 0).astype(np.float32)
COSINES = dct(np.eye(CELLS, dtype=np.float32), norm="ortho", axis=0)

SFACE = "sface.onnx"
SFACE_FACE = np.array([38.79 + 52.2j, 74.03 + 52j, 56.53 + 72.24j, 42.05 + 92.87j, 71.23 + 92.7j])
RETAIL = "retail.onnx"
RETAIL_FACE = 128 * MEAN_FACE + 0.5 + 0.5j


def kept_frequencies() -> tuple[Array, Array]:
    """Their places in the channels' spectra, and their scales."""
    channel, u, v = np.indices((CHANNELS, CELLS, CELLS)).reshape(3, -1)
    radius = np.hypot(u, v)
    cost = np.floor(radius) + HARMONIC_COST * np.maximum((channel - 1) // 2, 0)
    kept = np.argsort(np.where(radius > 0, cost, np.inf), kind="stable")[:FREQUENCIES]
    return kept, np.sqrt(radius[kept], dtype=np.float32)


KEPT, SCALES = kept_frequencies()


def harmonics(grey: Array) -> Array:
    dx, dy = (cv2.Sobel(grey, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    square = dx * dx + dy * dy
    inverse = 1 / (square + 1e-9)
    real, imaginary = (dx * dx - dy * dy) * inverse, 2 * dx * dy * inverse
    length = np.sqrt(square)
    channels = np.empty((CHANNELS, SIDE, SIDE), np.float32)
    channels[0], channels[1], channels[2] = length * 0.5**0.5, length * real, length * imaginary
    for k in range(3, CHANNELS, 2):
        np.subtract(channels[k - 2] * real, channels[k - 1] * imaginary, out=channels[k])
        np.add(channels[k - 2] * imaginary, channels[k - 1] * real, out=channels[k + 1])
    return channels


def crop_gradients(crop: Array) -> Vectors:
    opened = cv2.LUT(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), ROOTS)
    shading = cv2.GaussianBlur(opened, (15, 15), SHADING_SIGMA)
    grey = cv2.GaussianBlur(opened, (5, 5), BLUR) - SHADING_REMOVED * shading
    pooled = TENTS @ harmonics(grey) @ TENTS.T
    energy = np.einsum("cij,cij->ij", pooled, pooled)
    around = cv2.blur(energy, (3, 3), borderType=cv2.BORDER_REPLICATE)
    pooled /= np.sqrt((energy + around) / 2 + ENERGY_FLOOR * energy.mean() + 1)
    return unit((COSINES @ pooled @ COSINES.T).ravel()[KEPT] * SCALES)


def gradients(picture: Picture, face: Face) -> Vectors:
    return crop_gradients(picture.warp(onto(face.points, GRADIENT_FACE), SIDE, SIDE))


BLOCKS: tuple[tuple[Array, int, Callable[[Array], Array]], ...] = (
    (GRADIENT_FACE, SIDE, lambda crop: crop_gradients(crop)[:BUILT_IN_FREQUENCIES]),
    (RETAIL_FACE, 128, lambda crop: run_network(RETAIL, [crop])[0].ravel()),
    (SFACE_FACE, 112, lambda crop: run_network(SFACE, [crop[..., ::-1]])[0].ravel()),
)


def embedding(picture: Picture, face: Face, modality: str) -> Vectors:
    blocks: list[Vectors] = []
    for (template, side, measure), mirror in zip(BLOCKS, SKETCH_MIRRORS, strict=True):
        crop = picture.warp(onto(face.points, template), side, side)
        values = unit(measure(crop))
        if modality == "sketch":
            values = unit(values + mirror * unit(measure(cv2.flip(crop, 1))))
        blocks.append(unit(values - MEANS[modality][sum(map(len, blocks)) :][: len(values)]))
    return unit(np.concatenate([w * b for w, b in zip(WEIGHTS[modality], blocks, strict=True)]))
