"""The routes that no other row times, with 10,000 people and with ten times as many."""

import base64
import json
import statistics
from collections.abc import Callable, Iterator
from urllib.parse import quote

import numpy as np
from report import Result, amount
from servers import JSON, LINES, Request, Server, crossfaced, get, with_embedding
from service_rows import photos
from vectors import slices, uniform
from workspace import Workspace

CALLS = 9


def fill(server: Server, count: int) -> None:
    model, done = server.call(get("/model")), 0
    for part in slices(uniform(model["dimension"]), count):
        lines = [
            json.dumps(
                {
                    "subject": f"p{n}",
                    "id": f"t{n}",
                    "modality": "photo",
                    "model": model["id"],
                    "metadata": {"site": f"site-{n % 40}"}
                    | ({"age": 18 + n % 60} if n % 7 else {}),
                    "embedding": base64.b64encode(values).decode(),
                }
            )
            for n, values in enumerate(part, done)
        ]
        server.call(Request("/import", "\n".join(lines).encode(), LINES))
        done += len(part)


def calls(server: Server, picture: bytes) -> dict[str, Callable[[int], Request]]:
    """Each takes the number of the call, so that none repeats another's work."""
    probe = uniform(server.call(get("/model"))["dimension"])(np.random.default_rng(3), 1)[0]
    server.call(Request("/enroll?subject=seen&id=seen&gallery=other", picture))

    def aged(n: int) -> str:
        return quote(json.dumps({"age": {"lt": 30 + n, "or_missing": n % 2 == 0}}))

    def reading(path: str) -> Callable[[int], Request]:
        return lambda _: get(path)

    def edit(n: int) -> bytes:
        return json.dumps({"metadata": {"age": n}}).encode()

    reads = "/subjects /subjects?contains=9999 /subjects/p77 /templates/t77 /fields /galleries"
    reads += " /templates/seen/crop?gallery=other /audit /audit?subject=p77 /keys /status /metrics"
    reads += " /model /health / /openapi.json"
    reads += " /api/v1/recognition/subjects /api/v1/recognition/faces"
    paths = "\n".join(f"person-{n}/1.jpg" for n in range(10_000)).encode()
    return {f"`GET {path}`": reading(path) for path in reads.split()} | {
        "`/detect`": lambda _: Request("/detect", picture),
        "`/embed`": lambda _: Request("/embed", picture),
        "`/layout` of 10,000 files": lambda _: Request("/layout", paths),
        "`/identify` by embedding": lambda _: with_embedding("/identify", probe),
        "The same for 1,000 candidates": lambda _: with_embedding("/identify?top_k=1000", probe),
        "The same with a new filter": lambda n: with_embedding(
            f"/identify?filter={aged(n)}", probe
        ),
        "The same in two galleries": lambda _: with_embedding(
            "/identify?galleries=default,other", probe
        ),
        "`/identify` by template": lambda n: Request(f"/identify?template=t{n}"),
        "`/verify` by embedding": lambda n: with_embedding("/verify", probe, subject=f"p{n}"),
        "Edit a subject": lambda n: Request(f"/subjects/p{n}", edit(n), JSON, "PATCH"),
        "Merge two subjects": lambda n: Request(f"/subjects/p{n}/merge?into=p{20 + n}"),
        "Delete a template": lambda n: Request(f"/templates/t{40 + n}", method="DELETE"),
        "Delete a subject": lambda n: Request(f"/subjects/p{60 + n}", method="DELETE"),
        "Add a key": lambda n: Request(f"/keys?name=k{n}&scope=search"),
        "Revoke a key": lambda n: Request(f"/keys/k{n}", method="DELETE"),
    }


def times_at(space: Workspace, count: int, picture: bytes) -> dict[str, float]:
    with crossfaced(space, f"routes-{count}.db") as server:
        fill(server, count)
        with server.connect() as client:
            return {
                work: statistics.median(client.seconds(make(n)) for n in range(CALLS))
                for work, make in calls(server, picture).items()
            }


def routes(space: Workspace) -> Iterator[Result]:
    picture, count = photos(space, (1024, 768), "JPEG", count=1)[0], space.size(10_000)
    usual, large = (times_at(space, people, picture) for people in (count, 10 * count))
    for work, seconds in usual.items():
        notes = f"{amount(large[work], 's')} with ten times as many"
        yield Result(f"{work}, {count:,} people", seconds, notes=notes)
