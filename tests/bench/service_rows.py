"""crossfaced with its built-in model beside the Python service, over HTTP."""

import base64
import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from gallery_rows import restart
from PIL import Image, ImageOps
from report import Result
from search_rows import MILLION, QUERIES, Contest, exact
from servers import JSON, Request, Server, crossfaced, get, python_service
from vectors import Vectors, resembling
from workspace import Workspace, read_rows

TURNS, CLIENTS, PICTURES = 3, 16, 8
Pair = tuple[Server, Server]


def photos(space: Workspace, size: tuple[int, int], kind: str, restarts: int = 0) -> list[bytes]:
    """With grain where they are enlarged, so that they are as long as a camera's or scanner's."""
    encoded = []
    for row in read_rows(space.data_set("cuhk-original", PICTURES) / "gallery.csv")[:PICTURES]:
        image = Image.open(row["path"]).convert("RGB")
        if image.size != size:
            pixels = np.asarray(ImageOps.pad(image, size, color="grey"), np.int16)
            grain = np.random.default_rng(1).integers(-6, 7, (size[1], size[0], 1), np.int16)
            image = Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))
        with io.BytesIO() as file:
            image.save(file, kind, quality=90, compress_level=3, restart_marker_rows=restarts)
            encoded.append(file.getvalue())
    return encoded


def posted(path: str, pictures: list[bytes]) -> list[Request]:
    return [Request(path, picture) for picture in pictures]


@contextmanager
def both(space: Workspace, count: int) -> Iterator[Pair]:
    with crossfaced(space, f"{count}.db") as ours:
        ours.import_seeded(count)
        with python_service(space, ours.call(get("/model"))["dimension"], count) as peer:
            yield ours, peer


def in_turns(pair: Pair, measure: Callable[[Server], float]) -> list[list[float]]:
    turns = [[measure(server) for server in pair] for _ in range(TURNS)]
    return [list(figures) for figures in zip(*turns, strict=True)]


def latency(work: str, pair: Pair, requests: list[Request], target: float = 2) -> Result:
    ours, peer = map(min, in_turns(pair, lambda server: server.latency(requests, 0.7)))
    return Result(work, ours, "s", peer, target)


def rate(work: str, pair: Pair, requests: list[Request], target: float = 2) -> Result:
    ours, peer = map(max, in_turns(pair, lambda server: server.rate(requests, 1.5, CLIENTS)))
    return Result(f"{work}, {CLIENTS} clients", ours, "requests/s", peer, target)


def identify(space: Workspace) -> Iterator[Result]:
    requests = posted("/identify?modality=photo", photos(space, (1024, 768), "JPEG"))
    for full, target in ((1000, 2), (100_000, 2), (MILLION, 4)):
        count = space.size(full)
        with both(space, count) as pair:
            work = f"`/identify`, 1024x768 JPEG, {count:,} templates"
            yield latency(work, pair, requests, target)
            yield rate(work, pair, requests, target)
            ours, peer = (server.megabytes() for server in pair)
    yield Result(f"Resident memory, {count:,} templates, built-in model", ours, "MB", peer, 2)
    yield restart(space, f"{count}.db", None, f"{count:,} templates, built-in model")


def agreement(pair: Pair, pictures: list[bytes]) -> float:
    """The least cosine between our embedding and the peer's, which shows that the steps agree."""
    return min(
        float(pair[0].embed(picture, modality) @ pair[1].embed(picture, modality))
        for picture in pictures
        for modality in ("photo", "sketch")
    )


def requests(space: Workspace) -> Iterator[Result]:
    usual, search = photos(space, (1024, 768), "JPEG"), "/identify?modality=photo"
    texts = [json.dumps({"image": base64.b64encode(picture).decode()}) for picture in usual]
    with both(space, 1000) as pair:
        if (cosine := agreement(pair, usual)) < 0.95:
            raise RuntimeError(f"the peer's steps differ from ours: embeddings agree to {cosine}")
        for server in pair:
            server.call(Request("/enroll?subject=claimed", usual[0]))
        yield latency("`/verify`", pair, posted("/verify?modality=photo&subject=claimed", usual))
        as_json = [Request(search, text.encode(), JSON) for text in texts]
        yield latency("`/identify`, base64 JSON", pair, as_json)
        large = posted(search, photos(space, (4000, 3000), "JPEG"))
        yield latency("`/identify`, 12-megapixel JPEG", pair, large)
        marked = posted(search, photos(space, (4000, 3000), "JPEG", restarts=1))
        yield latency("`/identify`, 12-megapixel JPEG with restart markers", pair, marked)
        scans = posted(search, photos(space, (1654, 2339), "PNG"))
        yield latency("`/identify`, PNG of an A4 page at 200 dpi", pair, scans)
        yield latency("`/enroll`", pair, posted("/enroll?subject=new", usual))
        yield rate("`/enroll`", pair, posted("/enroll?subject=new", usual))


def embedded(server: Server, rows: list[dict[str, str]]) -> Vectors:
    return np.stack([server.embed(Path(row["path"]).read_bytes(), row["modality"]) for row in rows])


def real_embeddings(space: Workspace) -> Iterator[Result]:
    """No public set is large enough, so the gallery has the mean and covariance of real photos."""
    folder = space.data_set("fs2k", 1058)
    rows = read_rows(folder / "train.csv")[:: 10 if space.small else 1]
    with crossfaced(space, "real.db") as server:
        gallery = resembling(embedded(server, [row for row in rows if row["modality"] == "photo"]))
        queries = {
            kind: embedded(server, read_rows(folder / name)[:QUERIES])
            for kind, name in (("photo", "gallery.csv"), ("sketch", "probe.csv"))
        }
    for kind, probes in queries.items():
        shape = f"like real photos, real {kind} probes"
        yield from exact(Contest(space, gallery, 100_000, probes), shape, 3)
