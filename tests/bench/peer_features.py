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
WEIGHTS = {"photo": (0.3, 0.8, 1, 0.8), "sketch": (1.8, 0.65, 1, 0.75), "nir": (0, 1, 1, 0.4)}
BUILT_IN_FREQUENCIES = 384
STORED = (HERE.parents[1] / "core/runtime/model/statistics.inc").read_text()
STATISTICS = {  # a mean, and then the style directions
    (block, kind): np.array(values.split(",")[:-1], np.float32).reshape(int(rows), -1) / 2048
    for block, kind, rows, values in re.findall(r'{"(.+)", "(.+)", (\d+), .*{([^}]*)}', STORED)
}

EYES = MEAN_FACE[:2]
GRADIENT_FACE = (MEAN_FACE - EYES.mean()) * EYE_DISTANCE / (EYES[1] - EYES[0]) + complex(
    SIDE / 2, EYE_ROW
)
PLACES = (np.arange(SIDE) + 0.5) / CELL - 0.5
TENTS = np.maximum(1 - abs(PLACES - np.arange(CELLS)[:, None]), 0).astype(np.float32)
COSINES = dct(np.eye(CELLS, dtype=np.float32), norm="ortho", axis=0)

SFACE_FACE = np.array([38.79 + 52.2j, 74.03 + 52j, 56.53 + 72.24j, 42.05 + 92.87j, 71.23 + 92.7j])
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


def network(file: str, rgb: bool) -> Callable[[Array], Array]:
    return lambda crop: run_network(file, [crop[..., ::-1] if rgb else crop])[0].ravel()


# The name, template, side and measure, and the share of a sketch's mirror image.
BLOCKS: tuple[tuple[str, Array, int, Callable[[Array], Array], float], ...] = (
    ("gradient", GRADIENT_FACE, SIDE, lambda c: crop_gradients(c)[:BUILT_IN_FREQUENCIES], 0.4),
    ("retail-0095", RETAIL_FACE, 128, network("retail.onnx", rgb=False), 1),
    ("mobilefacenet", SFACE_FACE, 112, network("mobilefacenet.onnx", rgb=True), 1),
    ("sface", SFACE_FACE, 112, network("sface.onnx", rgb=True), 1),
)


def embedding(picture: Picture, face: Face, modality: str) -> Vectors:
    blocks: list[Vectors] = []
    for name, template, side, measure, mirror in BLOCKS:
        crop = picture.warp(onto(face.points, template), side, side)
        values = unit(measure(crop))
        if modality == "sketch":
            values = unit(values + mirror * unit(measure(cv2.flip(crop, 1))))
        rows = STATISTICS[name, modality]
        centred, style = values - rows[0], rows[1:]
        blocks.append(unit(centred - style @ centred @ style))
    return unit(np.concatenate([w * b for w, b in zip(WEIGHTS[modality], blocks, strict=True)]))
