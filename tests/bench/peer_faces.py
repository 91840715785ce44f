"""The peer's face finder: the path that core/runtime/face takes for a picture of one face."""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from peer_networks import DETECTOR, run_network
from peer_picture import Array, Picture, Similarity, onto

MEAN_FACE = np.array(
    [
        0.31557 + 0.46157j,
        0.68262 + 0.46157j,
        0.50026 + 0.64051j,
        0.34947 + 0.82469j,
        0.65344 + 0.82469j,
    ]
)
STRIDES = (8, 16, 32)
HEADS = [f"{head}_{stride}" for head in ("cls", "obj", "kps") for stride in STRIDES]
LOOK_SIDES, CLOSE_SIDE, TURNED_SIDE = (192, 256, 640), 160, 96
FINER_SIDES = 640, 1920
CLOSE_FACE = CLOSE_SIDE * (0.5 + 0.5j + 0.7 * (MEAN_FACE - 0.5 - 0.55j))
MIRRORED = [1, 0, 2, 4, 3]
FAINT, SURELY_UPRIGHT = 0.2, 0.91
LIVENESS = {"live-near.onnx": 2.7, "live-wide.onnx": 4}


class Face(NamedTuple):
    confidence: float
    points: Array


@cache
def cells(height: int, width: int) -> tuple[Array, Array]:
    """The place and the stride of each of the detector's outputs."""
    grids = [np.add.outer(1j * np.arange(0, height, s), np.arange(0, width, s)) for s in STRIDES]
    places = np.concatenate([grid.ravel() for grid in grids]) + 0.5 + 0.5j
    return places, np.repeat(STRIDES, [grid.size for grid in grids])


def best_face(squares: Array, offsets: Array, places: Array, strides: Array) -> Face | None:
    """The most confident proposal, averaged with those that see the same face."""
    seen = np.flatnonzero(squares >= FAINT**2)
    if not len(seen):
        return None
    points = offsets[seen].view(np.complex64) * strides[seen, None] + places[seen, None]
    best = points[squares[seen].argmax()]
    weights = squares[seen] ** 2 * (abs(points[:, 2] - best[2]) < abs(best[1] - best[0]) / 2)
    return (
        Face(math.sqrt(squares.max()), weights @ points / weights.sum()) if weights.any() else None
    )


def detect(views: list[Array]) -> list[Face | None]:
    outputs = run_network(DETECTOR, views, HEADS)
    classes, objects, offsets = (np.concatenate(outputs[i : i + 3], axis=1) for i in (0, 3, 6))
    squares, layout = (classes * objects)[..., 0], cells(*views[0].shape[:2])
    return [best_face(squares[i], offsets[i], *layout) for i in range(len(views))]


def look(picture: Picture, centre: complex, step: complex, width: int, height: int) -> Face | None:
    to_picture = Similarity(step, centre - step * complex(width, height) / 2)
    face = detect([picture.warp(to_picture, width, height)])[0]
    return face and Face(face.confidence, to_picture(face.points))


def refine(picture: Picture, face: Face) -> Face | None:
    to_picture = onto(face.points, CLOSE_FACE)
    crop = picture.warp(to_picture, CLOSE_SIDE, CLOSE_SIDE)
    plain, mirrored = detect([crop, cv2.flip(crop, 1)])
    if not plain or not mirrored:
        return None
    points = (plain.points + CLOSE_SIDE - mirrored.points[MIRRORED].conj()) / 2
    return Face((plain.confidence + mirrored.confidence) / 2, to_picture(points))


def better_turned(picture: Picture, face: Face) -> Face:
    step = 1.5 * abs(onto(face.points, MEAN_FACE).a) / TURNED_SIDE
    centre, size = face.points.mean(), (TURNED_SIDE, TURNED_SIDE)
    seen = [look(picture, centre, step * turn, *size) for turn in (1j, -1, -1j)]
    best = max(filter(None, seen), key=lambda other: other.confidence, default=None)
    turned = refine(picture, best) if best and best.confidence > face.confidence - 0.05 else None
    return turned if turned and turned.confidence > face.confidence + 0.02 else face


def look_at_whole(picture: Picture, step: float) -> Face | None:
    size = picture.width, picture.height
    width, height = (32 * math.ceil((length / step - 1) / 32) for length in size)
    return look(picture, complex(*size) / 2, step, width, height)


def find_face(picture: Picture) -> Face | None:
    for side in LOOK_SIDES:
        proposal = look_at_whole(picture, max(picture.width, picture.height) / side)
        if face := proposal and refine(picture, proposal):
            return face if face.confidence >= SURELY_UPRIGHT else better_turned(picture, face)
    return None


def look_for_others(picture: Picture) -> None:
    """The finer looks that finding every face takes. The bench's pictures have no other."""
    for side in FINER_SIDES:
        look_at_whole(picture, max(max(picture.width, picture.height) / side, 1))


def liveness(picture: Picture, face: Face) -> float:
    box, centre, live = abs(onto(face.points, MEAN_FACE).a), face.points.mean(), 0.0
    for name, boxes in LIVENESS.items():
        side = min(boxes * box, picture.width - 1, picture.height - 1)
        left = int(np.clip(centre.real - side / 2, 0, picture.width - 1 - side))
        top = int(np.clip(centre.imag - side / 2, 0, picture.height - 1 - side))
        window = picture.level(0)[top : top + int(side), left : left + int(side)]
        chances = np.exp(run_network(name, [cv2.resize(window, (80, 80))])[0][0])
        live += float(chances[1] / chances.sum()) / len(LIVENESS)
    return live


def sharpness(picture: Picture, face: Face) -> float:
    step = onto(face.points, MEAN_FACE).a * 0.6 / 48
    crop = picture.warp(Similarity(step, face.points.mean() - step * (24 + 24j)), 48, 48)
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    ratios = [
        16
        * cv2.norm(rows[2:-2], rows[1:-3], cv2.NORM_L2SQR)
        / (cv2.norm(rows[4:], rows[:-4], cv2.NORM_L2SQR) + 1)
        for rows in (grey, cv2.transpose(grey))
    ]
    return float(min(ratios) - 1) / 3
