"""The peer's features: those of core/feature, joined as in core/model/built_in.c."""

import os
from pathlib import Path

import cv2
import numpy as np
from peer_faces import MEAN_FACE, Face, run_network
from peer_picture import Array, Picture, onto
from scipy.fft import dct
from vectors import Vectors, unit

SIDE, CELL, CELLS, BLUR, EYE_DISTANCE, EYE_ROW = 128, 8, 16, 0.6, 36, 55
HARMONICS, HARMONIC_COST, FREQUENCIES, ENERGY_FLOOR = 4, 3, 768, 0.02
SHADING_SIGMA, SHADING_REMOVED = 2.1, 0.85
ROOTS = (255 * np.sqrt((np.arange(256) + 4) / 259)).astype(np.float32)
CHANNELS = 1 + 2 * HARMONICS
NETWORK_WEIGHTS = {"photo": 2.5, "sketch": 0.14, "nir": 5}

EYES = MEAN_FACE[:2]
GRADIENT_FACE = (MEAN_FACE - EYES.mean()) * EYE_DISTANCE / (EYES[1] - EYES[0]) + complex(
    SIDE / 2, EYE_ROW
)
PLACES = (np.arange(SIDE) + 0.5) / CELL - 0.5
TENTS = np.maximum(1 - abs(PLACES - np.arange(CELLS)[:, None]), 0).astype(np.float32)
COSINES = dct(np.eye(CELLS, dtype=np.float32), norm="ortho", axis=0)

SFACE = "face_recognition_sface_2021dec.onnx"
SFACE_FACE = np.array([38.79 + 52.2j, 74.03 + 52j, 56.53 + 72.24j, 42.05 + 92.87j, 71.23 + 92.7j])
RETAIL = "face-reidentification-retail-0095.onnx"
HAS_SFACE = Path(os.environ["CROSSFACE_WEIGHTS"], SFACE).exists()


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


def gradients(picture: Picture, face: Face) -> Vectors:
    crop = picture.warp(onto(face.points, GRADIENT_FACE), SIDE, SIDE)
    opened = cv2.LUT(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), ROOTS)
    shading = cv2.GaussianBlur(opened, (15, 15), SHADING_SIGMA)
    grey = cv2.GaussianBlur(opened, (5, 5), BLUR) - SHADING_REMOVED * shading
    pooled = TENTS @ harmonics(grey) @ TENTS.T
    energy = np.einsum("cij,cij->ij", pooled, pooled)
    around = cv2.blur(energy, (3, 3), borderType=cv2.BORDER_REPLICATE)
    pooled /= np.sqrt((energy + around) / 2 + ENERGY_FLOOR * energy.mean() + 1)
    return unit((COSINES @ pooled @ COSINES.T).ravel()[KEPT] * SCALES)


def network_values(picture: Picture, face: Face) -> Vectors:
    if HAS_SFACE:
        name, crop = SFACE, picture.warp(onto(face.points, SFACE_FACE), 112, 112)[..., ::-1]
    else:
        name, crop = RETAIL, picture.warp(onto(face.points, 128 * MEAN_FACE + 0.5 + 0.5j), 128, 128)
    return unit(run_network(name, [crop], None)[0].ravel())


def embedding(picture: Picture, face: Face, modality: str) -> Vectors:
    weighted = NETWORK_WEIGHTS[modality] * network_values(picture, face)
    return unit(np.concatenate([gradients(picture, face), weighted]))
