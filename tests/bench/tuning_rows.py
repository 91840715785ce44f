"""Tuning a network branch beside PyTorch, and the whole default `train`."""

import sys
from collections.abc import Iterator

from report import Result
from workspace import CORES, HERE, Workspace, peer_environment, read_rows, run, timed

STEPS, PEOPLE, TEN_MINUTES = 15, 781, 600


def tuning(space: Workspace) -> Iterator[Result]:
    steps = 2 if space.small else STEPS
    ours = float(run([space.build / "tests/bench/time_tuning", steps]))
    command: list[object] = [sys.executable, "-B", HERE / "peer_tuning.py", steps]
    peer = float(run(command, peer_environment(CORES)))
    yield Result("Tuning a branch of Intel's network", ours, "pairs/s", peer, 2, "PyTorch")


def default_training(space: Workspace) -> Iterator[Result]:
    folder = space.drawn_faces(12) if space.small else space.data_set("fs2k-other", PEOPLE)
    manifest = folder / "train.csv"
    seconds = timed(lambda: space.crossface("train", manifest, "-o", space.scratch / "model"))
    work = f"`train`, the default recipe, {len(read_rows(manifest)):,} pictures"
    yield Result(work, seconds, target=TEN_MINUTES)
