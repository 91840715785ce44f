"""The peer of `crossface train --method ldsr --features gradient` and of `crossface eval`.

Usage: peer_training.py train MANIFEST MODEL.npz | eval MODEL.npz GALLERY PROBES
With `built-in` for the model, eval runs the built-in one's networks.
It takes one picture of a person in each modality, as the benchmark's sets have.
"""

import csv
import json
import multiprocessing
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from peer_faces import find_face
from peer_features import embedding, gradients
from peer_picture import Array, Picture
from scipy import linalg
from threadpoolctl import threadpool_limits
from vectors import Vectors, unit
from workspace import CORES

XI, FOLDS, HELD_OUT = 1e-3, 4, 512
MODALITIES = ("photo", "sketch")
Model = dict[str, Array]


class Samples(NamedTuple):
    features: Array
    subjects: Array
    modalities: Array

    def where(self, chosen: Array) -> "Samples":
        return Samples(*(column[chosen] for column in self))


def measure(built_in: bool, path: Path, modality: str) -> Vectors | None:
    picture = Picture(path.read_bytes())
    if not (face := find_face(picture)):
        return None
    return embedding(picture, face, modality) if built_in else gradients(picture, face)


def read_samples(manifest: Path, built_in: bool = False) -> Samples:
    with manifest.open() as file:
        rows = [row for row in csv.DictReader(file) if row["modality"] in MODALITIES]
    with threadpool_limits(1), multiprocessing.get_context("fork").Pool(CORES) as pool:
        pictures = [(manifest.parent / row["path"], row["modality"]) for row in rows]
        features = pool.starmap(partial(measure, built_in), pictures, 16)
    used = [
        (f, r["subject"], r["modality"])
        for f, r in zip(features, rows, strict=True)
        if f is not None
    ]
    return Samples(*map(np.array, zip(*used, strict=True)))


def fit(samples: Samples) -> Model:
    """Ridge regression onto the people's indicators, with no more outputs than their rank."""
    _, people, sizes = np.unique(samples.subjects, return_inverse=True, return_counts=True)
    width = samples.features.shape[1]
    targets = np.zeros((len(sizes), len(MODALITIES), width), np.float32)
    model, systems = {}, []
    for m, name in enumerate(MODALITIES):
        own = samples.modalities == name
        model[f"{name} mean"] = samples.features[own].mean(axis=0)
        rows = unit(samples.features[own] - model[f"{name} mean"])
        targets[people[own], m] = rows / np.sqrt(sizes[people[own], None])
        systems.append(rows.T @ rows + XI * len(people) * np.eye(width, dtype=np.float32))
    joined: Array = targets.reshape(len(sizes), -1)
    if len(joined) > joined.shape[1]:
        factor, order, rank, _ = linalg.lapack.spstrf(joined.T @ joined)
        joined = np.triu(factor)[:rank, np.argsort(order)]
    for name, system, part in zip(
        MODALITIES, systems, np.hsplit(joined, len(systems)), strict=True
    ):
        model[name] = linalg.cho_solve(linalg.cho_factor(system), part.T, check_finite=False)
    return model


def score(model: Model, gallery: Samples, probes: Samples) -> tuple[Array, Array]:
    """Probes by gallery: the cosines, and which pairs are of one person."""

    def project(samples: Samples) -> Vectors:
        if not model:  # the features are embeddings already
            return samples.features
        name = samples.modalities[0]
        return unit(unit(samples.features - model[f"{name} mean"]) @ model[name])

    _, people = np.unique(np.concatenate([probes.subjects, gallery.subjects]), return_inverse=True)
    same = people[: len(probes.subjects), None] == people[len(probes.subjects) :]
    return project(probes) @ project(gallery).T, same


def train(samples: Samples) -> Model:
    """With the impostor scores of one fold of held-out people, from which thresholds come."""
    people = np.unique(samples.subjects, return_inverse=True)[1]
    strangers = samples.where((people % FOLDS == 0) & (people < FOLDS * HELD_OUT))
    sides = [strangers.where(strangers.modalities == name) for name in MODALITIES]
    scores, same = score(fit(samples.where(people % FOLDS != 0)), *sides)
    return fit(samples) | {"tail": np.quantile(scores[~same], [0.9, 0.99, 0.999])}


def evaluate(model: Model, gallery: Samples, probes: Samples) -> dict[str, float]:
    scores, same = score(model, gallery, probes)
    genuine, impostors = scores[same], np.sort(scores[~same])
    false_matches = 1 - np.searchsorted(impostors, genuine) / len(impostors)
    return {
        "rank1": float(same[np.arange(len(scores)), scores.argmax(axis=1)].mean()),
        "auc": float(1 - false_matches.mean()),
        "verified": float(np.mean(false_matches <= 0.001)),
    }


def main() -> None:
    cv2.setNumThreads(1)
    paths = [Path(word) for word in sys.argv[2:]]
    if sys.argv[1] == "train":
        np.savez(paths[1], allow_pickle=False, **train(read_samples(paths[0])))
    elif sys.argv[2] == "built-in":
        print(json.dumps(evaluate({}, *(read_samples(path, True) for path in paths[1:]))))
    else:
        print(json.dumps(evaluate(dict(np.load(paths[0])), *map(read_samples, paths[1:]))))


if __name__ == "__main__":
    main()
