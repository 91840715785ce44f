"""Keeping a large gallery: start, memory, import, export, upkeep, and searches beside writes."""

import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from report import Result, amount
from search_rows import MILLION
from servers import Request, Server, crossfaced, get, with_embedding
from vectors import uniform
from workspace import Workspace, timed

SECONDS = 4


def model_of_width(space: Workspace, width: int) -> Path:
    """DSR gives one value fewer than it has people."""
    model = space.scratch / f"{width}.model"
    space.crossface(
        "train", space.drawn_faces(width + 1) / "train.csv", "-o", model, "--method", "ldsr"
    )
    return model


def restart(
    space: Workspace, database: str, model: Path | None, held: str, aim: float = 3
) -> Result:
    with crossfaced(space, database, model) as server:
        return Result(f"Time to ready, {held}", server.ready_after, target=aim)


def start(space: Workspace) -> Iterator[Result]:
    with crossfaced(space, "empty.db") as server:
        yield Result("Idle memory, built-in model", server.megabytes(), "MB", target=250)
    yield restart(space, "empty.db", None, "empty", aim=1)


def drain(server: Server, request: Request) -> None:
    buffer = bytearray(1 << 20)
    with server.connect() as client, client.open(request) as reply:
        while reply.readinto(buffer):
            pass


def searches_beside_writes(server: Server, width: int, held: str) -> Iterator[Result]:
    vectors = uniform(width)(np.random.default_rng(2), 1000)
    searches = [with_embedding("/identify", values) for values in vectors[:500]]
    writes = [with_embedding("/enroll", v, subject=f"new-{i}") for i, v in enumerate(vectors[500:])]
    alone = server.latencies(searches, SECONDS / 2)
    yield Result(f"`/identify` by embedding, {held}", statistics.median(alone))
    with ThreadPoolExecutor(1) as pool:
        enrolled = pool.submit(server.rate, writes, SECONDS, 1)
        beside = server.latencies(searches, SECONDS)
    alone_p99, beside_p99 = (float(np.quantile(times, 0.99)) for times in (alone, beside))
    notes = f"{enrolled.result():.0f} enrolments/s; {amount(alone_p99, 's')} without them"
    yield Result(f"Its p99 while enrolments stream in, {held}", beside_p99, notes=notes)


def upkeep(server: Server, count: int, held: str) -> Iterator[Result]:
    subjects = range(0, count, count // 20)
    pages = [get(f"/subjects?limit=100&after={subject}") for subject in subjects]
    yield Result(f"List 100 subjects, {held}", server.latency(pages, 0.3))
    with server.connect() as client:
        times = [client.seconds(Request(f"/subjects/{s}", method="DELETE")) for s in subjects]
        yield Result(f"Delete a subject, {held}", statistics.median(times))
        yield Result(f"Backup, {held}", client.seconds(Request("/backup")))


def large_gallery(space: Workspace, width: int) -> Iterator[Result]:
    model, count = model_of_width(space, width), space.size(MILLION)
    held = f"{count:,} x {width}"
    with crossfaced(space, "large.db", model) as server:
        yield Result(
            f"Import, {held}", count / server.import_seeded(count), "vectors/s", target=50_000
        )
        seconds = timed(lambda: drain(server, get("/export")))
        yield Result(f"Export, {held}", count / seconds, "vectors/s", target=50_000)
        yield from searches_beside_writes(server, width, held)
        flat, notes = count * width * 4 / 1e6, "the whole daemon; FAISS flat's vectors alone"
        yield Result(f"Resident memory, {held}", server.megabytes(), "MB", flat, 2, notes)
        yield from upkeep(server, count, held)
    yield restart(space, "large.db", model, held)
