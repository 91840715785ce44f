"""The index beside FAISS and BLAS, in process and on one thread.

The contenders stay loaded and take turns, because a machine's memory bandwidth drifts.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from report import Result, amount
from vectors import Maker, Vectors, around_centres, save, uniform
from workspace import HERE, Workspace, peer_environment

QUERIES, TOP_K, ROUNDS = 64, 10, 3
MILLION = 1_000_000
DISTRIBUTION_PYTHON = "/usr/bin/python3"


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: float
    found: list[int]
    fetched: float = 0


@cache
def peer_pythons() -> list[str]:
    probe = [DISTRIBUTION_PYTHON, "-c", "import faiss"]
    has_faiss = subprocess.run(probe, capture_output=True, check=False).returncode == 0
    return [sys.executable] + [DISTRIBUTION_PYTHON] * has_faiss


class Contest(ExitStack):
    """Our timer and each Python's peers, on one set of vectors."""

    def __init__(self, space: Workspace, make: Maker, count: int, queries: Vectors | None = None):
        super().__init__()
        self.queries = make(np.random.default_rng(2), QUERIES) if queries is None else queries
        self.queries.tofile(space.scratch / "queries")
        width = self.queries.shape[1]
        path = save(space.scratch / "vectors", make, space.size(count))
        self.callback(path.unlink)
        self.label = f"{space.size(count):,} x {width:,}"
        self.vectors = np.memmap(path, np.float32, "r").reshape(-1, width)
        inputs: list[Path | str] = [path, space.scratch / "queries", str(width)]
        self.ours = self.start(None, space.build / "tests/bench/time_search", *inputs)
        env = peer_environment(threads=1)
        self.peers = [
            self.start(env, py, HERE / "search_peer.py", *inputs) for py in peer_pythons()
        ]
        for process in self.peers:  # returns once it has loaded
            ask(process, "blas", 1)

    def start(self, env: dict[str, str] | None, *command: Path | str) -> "subprocess.Popen[str]":
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=env)
        return self.enter_context(process)

    def race(self, peers: list[str], per_call: int) -> dict[str, Timing]:
        """The best time of each kernel, and of each peer in its best build."""
        entrants = [(self.ours, "best"), (self.ours, "avx2")]
        builds = self.peers if "flat" in peers else self.peers[:1]
        entrants += [(process, name) for process in builds for name in peers]
        best: dict[str, Timing] = {}
        for process, name in entrants * ROUNDS:
            timing = ask(process, name, per_call)
            if timing and (name not in best or timing.seconds < best[name].seconds):
                best[name] = timing
        return best

    def recall(self, timing: Timing, exact: Timing) -> float:
        """The share of what it found that scores as high as the exact tenth best."""

        def scores(found: list[int]) -> Vectors:
            rows = self.vectors[np.reshape(found, (QUERIES, TOP_K))].astype(np.float64)
            return np.asarray(np.einsum("qki,qi->qk", rows, self.queries), np.float32)

        floors = scores(exact.found).min(axis=1, keepdims=True)
        return float(np.mean(scores(timing.found) >= floors - 1e-6))


def ask(process: "subprocess.Popen[str]", name: str, per_call: int) -> Timing | None:
    assert process.stdin and process.stdout
    print(name, per_call, file=process.stdin, flush=True)
    answer = json.loads(process.stdout.readline())
    return Timing(**answer) if answer else None


def compared(work: str, times: dict[str, Timing], peer: str, target: float | None) -> Result:
    ours, theirs = times["best"], times[peer]
    notes = [f"peer: {theirs.name}"]
    for name in ("flat", "blas", "avx2"):
        if name != peer and name in times:
            notes.append(f"{times[name].name}: {amount(times[name].seconds, 's')}")
    return Result(work, ours.seconds, "s", theirs.seconds, target, "; ".join(notes))


def exact(contest: Contest, shape: str, target: float) -> Iterator[Result]:
    with contest:
        single, batch = (contest.race(["flat", "blas"], per_call) for per_call in (1, QUERIES))
        for times in (single, batch):
            for kernel in times.keys() & {"best", "avx2"}:
                if contest.recall(times[kernel], batch["flat"]) < 1:
                    raise RuntimeError(f"{times[kernel].name} is not exact on {contest.label}")
    faster = min(("flat", "blas"), key=lambda name: single[name].seconds)
    yield compared(f"One search, {contest.label}, {shape}", single, faster, target)
    yield compared(f"64 searches, {contest.label}, {shape}", batch, "flat", 3)


def random_vectors(space: Workspace) -> Iterator[Result]:
    for count, target in ((10_000, 3), (100_000, 3), (MILLION, 8)):
        for width in (128, 512):
            yield from exact(Contest(space, uniform(width), count), "random", target)


def hard_vectors(space: Workspace) -> Iterator[Result]:
    clusters = around_centres(512, space.size(MILLION) // 1000, spread=1)
    yield from exact(Contest(space, clusters, MILLION), "clusters of 1,000", 8)
    copies = around_centres(512, space.size(MILLION) // 100, spread=0.03)
    yield from exact(Contest(space, copies, MILLION), "100 near-duplicates of each", 8)


def ten_million(space: Workspace) -> Iterator[Result]:
    yield from exact(Contest(space, uniform(128), 10 * MILLION), "random", 8)


def inexact(contest: Contest, shape: str) -> Iterator[Result]:
    with contest:
        times = contest.race(["hnsw", "fast-scan"], 1)
        for name, title in (("hnsw", "HNSW"), ("fast-scan", "fast scan")):
            batch = ask(contest.peers[0], name, QUERIES)
            assert batch
            notes = f"{batch.name} {title}, recall {contest.recall(batch, times['best']):.0%}"
            work = f"One search, {contest.label}, {shape}; approximate peer"
            yield Result(work, times["best"].seconds, "s", times[name].seconds, notes=notes)


def approximate(space: Workspace, count: int = 100_000) -> Iterator[Result]:
    yield from inexact(Contest(space, uniform(128), count), "random")
    clusters = around_centres(128, space.size(count) // 1000, spread=1)
    yield from inexact(Contest(space, clusters, count), "clusters of 1,000")
