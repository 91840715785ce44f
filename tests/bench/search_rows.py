"""The index beside FAISS and BLAS, in process and on one thread.

The contenders stay loaded and take turns, because a machine's memory bandwidth drifts. Times are
the thread's processor time. CROSSFACE_SCANNER=avx2 holds our side to AVX2.
"""

import json
import os
import re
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
SCANNER = os.environ.get("CROSSFACE_SCANNER", "best")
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
        self.count = count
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
        ask(self.ours, SCANNER, QUERIES)  # each returns once it has loaded
        for process in self.peers:
            ask(process, "blas", 1)

    def start(self, env: dict[str, str] | None, *command: Path | str) -> "subprocess.Popen[str]":
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=env)
        return self.enter_context(process)

    def race(self, peers: list[str], per_call: int) -> dict[str, Timing]:
        """The best time of ours, and of each peer in its best build."""
        entrants = [(self.ours, SCANNER)]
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


def megabytes(process: "subprocess.Popen[str]") -> float:
    """Without the mapped file of vectors, which stands in for the database."""
    resident = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    assert resident
    return int(resident[1]) * 1024 / 1e6


def compared(work: str, times: dict[str, Timing], target: float | None) -> Result:
    ours = times[SCANNER]
    faster, slower = sorted((times["flat"], times["blas"]), key=lambda timing: timing.seconds)
    notes = f"{ours.name}; peer: {faster.name}; {slower.name}: {amount(slower.seconds, 's')}"
    return Result(work, ours.seconds, "s", faster.seconds, target, notes)


def exact(contest: Contest, shape: str) -> Iterator[Result]:
    with contest:
        memory = megabytes(contest.ours), megabytes(contest.peers[0])
        single, batch = (contest.race(["flat", "blas"], per_call) for per_call in (1, QUERIES))
        if any(contest.recall(times[SCANNER], batch["flat"]) < 1 for times in (single, batch)):
            raise RuntimeError(f"the search is not exact on {contest.label}")
    held, is_large = f"{contest.label}, {shape}", contest.count >= MILLION
    batch_target = 2 if batch[SCANNER].name == "avx2" else 3
    yield compared(f"One search, {held}", single, 7 if is_large else None)
    yield compared(f"64 searches, {held}", batch, batch_target if contest.count >= 1e5 else None)
    if is_large:
        yield Result(f"Memory, {held}", memory[0], "MB", memory[1], 3, "peer: FAISS")


def random_vectors(space: Workspace) -> Iterator[Result]:
    for count, width in ((10_000, 512), (100_000, 512), (100_000, 1024), (MILLION, 512)):
        yield from exact(Contest(space, uniform(width), count), "random")


def hard_vectors(space: Workspace) -> Iterator[Result]:
    count = 100_000
    clusters = around_centres(512, space.size(count) // 1000, spread=1)
    yield from exact(Contest(space, clusters, count), "clusters of 1,000")
    copies = around_centres(512, space.size(count) // 100, spread=0.03)
    yield from exact(Contest(space, copies, count), "100 near-duplicates of each")


def ten_million(space: Workspace) -> Iterator[Result]:
    yield from exact(Contest(space, uniform(128), 10 * MILLION), "random")


def inexact(contest: Contest, shape: str) -> Iterator[Result]:
    with contest:
        times = contest.race(["hnsw", "fast-scan"], 1)
        for name, title in (("hnsw", "HNSW"), ("fast-scan", "fast scan")):
            batch = ask(contest.peers[0], name, QUERIES)
            assert batch
            notes = f"{batch.name} {title}, recall {contest.recall(batch, times[SCANNER]):.0%}"
            work = f"One search, {contest.label}, {shape}; approximate peer"
            yield Result(work, times[SCANNER].seconds, "s", times[name].seconds, notes=notes)


def approximate(space: Workspace, count: int = 100_000) -> Iterator[Result]:
    yield from inexact(Contest(space, uniform(128), count), "random")
    clusters = around_centres(128, space.size(count) // 1000, spread=1)
    yield from inexact(Contest(space, clusters, count), "clusters of 1,000")
