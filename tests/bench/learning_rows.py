"""The learners alone, from seeded features with a face-like spectrum."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from report import Result
from vectors import unit
from workspace import CORES, HERE, Workspace, peer_environment, run

PIXELS, TENSOR, CAPTURES_EACH, ROUNDS = 32 * 32, 28 * 24 * 2, 10, 3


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
    return min(float(run(command)) for _ in range(ROUNDS))


def peer(*arguments: object) -> float:
    command = [sys.executable, "-B", HERE / "peer_learning.py", *arguments]
    return min(float(run(command, peer_environment(CORES))) for _ in range(ROUNDS))


def learning(space: Workspace) -> Iterator[Result]:
    for people in map(space.size, (1058, 10580)):
        path = features(space, people, 2, PIXELS)
        work = f"Linear DSR from intensity features, {people:,} pairs"
        seconds = ours(space, path, 0, 2, "ldsr")
        yield Result(work, seconds, "s", peer(path, PIXELS, "ldsr"), 2, "NumPy in float32")

    count = space.size(5000)
    path = features(space, count // CAPTURES_EACH, CAPTURES_EACH, TENSOR)
    for penalty in (0.5, 0.1):
        seconds = ours(space, path, 2, CAPTURES_EACH, "lasso", penalty)
        peer_seconds = peer(path, TENSOR, "lasso", penalty)
        work = f"RTPP's lasso at penalty {penalty}, {count:,} captures"
        yield Result(work, seconds, "s", peer_seconds, 2, "scikit-learn, scaled from 200 of them")
    seconds = ours(space, path, 2, CAPTURES_EACH, "rtpp")
    yield Result(f"RTPP from features, {count:,} captures of 28 x 24 x 2", seconds, target=60)
