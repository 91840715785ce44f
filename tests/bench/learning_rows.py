"""The learners alone, from seeded features with a face-like spectrum."""

import os
import platform
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from report import Result
from vectors import unit
from workspace import CORES, HERE, Workspace, peer_environment, run

PIXELS, TENSOR, CAPTURES_EACH, ROUNDS = 32 * 32, 28 * 24 * 2, 10, 2
PENALTY = 0.5  # RTPP's default
# Both sides call OpenBLAS, in versions that know different processors.
SAME_BLAS = {"OPENBLAS_CORETYPE": "Haswell"} if platform.machine() == "x86_64" else {}


def features(space: Workspace, people: int, each: int, length: int) -> Path:
    random = np.random.default_rng(1)
    axes = np.linalg.qr(random.standard_normal((length, length)))[0]
    hidden = np.repeat(random.standard_normal((people, length)), each, axis=0)
    hidden += 0.7 * random.standard_normal(hidden.shape)
    rows = (hidden * np.arange(1, length + 1) ** -0.7) @ axes
    unit(rows - rows.mean(axis=0)).tofile(space.scratch / "features")
    return space.scratch / "features"


def ours(space: Workspace, *arguments: object) -> float:
    command = [space.build / "tests/bench/time_learn", *arguments]
    return min(float(run(command, os.environ | SAME_BLAS)) for _ in range(ROUNDS))


def peer(*arguments: object) -> float:
    command = [sys.executable, "-B", HERE / "peer_learning.py", *arguments]
    return float(run(command, peer_environment(CORES) | SAME_BLAS))


def learning(space: Workspace) -> Iterator[Result]:
    for people in map(space.size, (1058, 10580)):
        path = features(space, people, 2, PIXELS)
        work = f"Linear DSR from intensity features, {people:,} pairs"
        seconds = ours(space, path, 0, 2, "ldsr")
        yield Result(work, seconds, "s", peer(path, PIXELS, "ldsr"), 1.5, "SciPy in float32")

    count = space.size(5000)
    path = features(space, count // CAPTURES_EACH, CAPTURES_EACH, TENSOR)
    seconds = ours(space, path, 2, CAPTURES_EACH, "lasso", PENALTY)
    peer_seconds = peer(path, TENSOR, "lasso", PENALTY)
    work = f"RTPP's lasso, {count:,} captures"
    yield Result(work, seconds, "s", peer_seconds, 2, "scikit-learn, scaled from 200 of them")
    seconds = ours(space, path, 2, CAPTURES_EACH, "rtpp")
    yield Result(f"RTPP from features, {count:,} captures of 28 x 24 x 2", seconds, target=60)
