"""`/duplicates` over HTTP beside FAISS's range search in process, both on all cores."""

import time
from collections.abc import Iterator
from importlib import import_module

import numpy as np
from report import Result, amount
from servers import Request, Server, crossfaced, get, with_embedding
from vectors import Vectors, slices, uniform, unit
from workspace import Workspace, timed

PEOPLE, ALIASES = 100_000, 50
PEER_SHARE = 0.02  # of the queries, whose times hardly differ
PEER_RADIUS = 0.7


def peer_seconds(gallery: Vectors) -> float:
    index = import_module("faiss").IndexFlatIP(gallery.shape[1])
    index.add(gallery)
    queries = gallery[: max(int(len(gallery) * PEER_SHARE), 100)]
    return timed(lambda: index.range_search(queries, PEER_RADIUS)) * len(gallery) / len(queries)


def all_pairs(server: Server) -> set[tuple[str, ...]]:
    while not (page := server.call(get("/duplicates")))["complete"]:
        time.sleep(0.1)
    return {tuple(pair["subjects"]) for pair in page["pairs"]}


def duplicates(space: Workspace) -> Iterator[Result]:
    count = space.size(PEOPLE)
    with crossfaced(space, "duplicates.db") as server:
        make = uniform(server.call(get("/model"))["dimension"])
        server.import_seeded(count)
        gallery = np.vstack(list(slices(make, count)))
        originals = range(0, count, count // ALIASES)
        aliases = unit(gallery[originals] + 0.5 * make(np.random.default_rng(2), ALIASES))
        for row, values in zip(originals, aliases, strict=True):
            server.call(with_embedding("/enroll", values, subject=f"alias-{row}"))

        seconds = timed(lambda: all_pairs(server))
        if all_pairs(server) != {(str(row), f"alias-{row}") for row in originals}:
            raise RuntimeError("/duplicates did not list just the planted pairs")
        server.call(Request("/subjects/alias-0/merge?into=0"))
        after_merge = timed(lambda: all_pairs(server))

        searches = [with_embedding("/identify", values) for values in aliases]
        alone = server.latency(searches, 1)
        server.call(get("/duplicates?false_match_rate=0.1"))  # starts it again
        beside = server.latency(searches, 1)
    notes = f"FAISS's range search, scaled from {PEER_SHARE:.0%} of the queries"
    yield Result(f"`/duplicates`, {count:,} people", seconds, "s", peer_seconds(gallery), 2, notes)
    yield Result("`/duplicates` again, after a merge", after_merge)
    yield Result("`/identify` while it runs", beside, notes=f"{amount(alone, 's')} without it")
