"""crossfaced with its built-in model beside the Python service, over HTTP."""

import base64
import io
import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from gallery_rows import restart
from PIL import Image, ImageOps
from pillow_heif import register_heif_opener
from report import Result, amount
from search_rows import MILLION, QUERIES, Contest, exact
from servers import JSON, Request, Server, crossfaced, get, python_service, with_parts
from vectors import Vectors, resembling
from workspace import Workspace, read_rows, target

TURNS, CLIENTS, PICTURES = 3, 16, 8
SAVING: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 90},
    "PNG": {"compress_level": 3},
    "HEIF": {"quality": 50, "tile_size": 512, "enc_params": {"preset": "ultrafast"}},
}
RUNTIMES = "onnxruntime", "openvino"
SMALL_REQUEST = target(2, 1.5)

register_heif_opener()


def photos(
    space: Workspace, size: tuple[int, int], kind: str, count: int = PICTURES
) -> list[bytes]:
    """With grain where they are enlarged, so that they are as long as a camera's or scanner's."""
    encoded = []
    for row in read_rows(space.data_set("cuhk-original", PICTURES) / "gallery.csv")[:count]:
        image = Image.open(row["path"]).convert("RGB")
        if image.size != size:
            pixels = np.asarray(ImageOps.pad(image, size, color="grey"), np.int16)
            grain = np.random.default_rng(1).integers(-6, 7, (size[1], size[0], 1), np.int16)
            image = Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))
        with io.BytesIO() as file:
            image.save(file, kind, **SAVING[kind])
            encoded.append(file.getvalue())
    return encoded


def posted(path: str, pictures: list[bytes]) -> list[Request]:
    return [Request(path, picture) for picture in pictures]


@contextmanager
def contenders(space: Workspace, count: int, runtimes: int = 2) -> Iterator[list[Server]]:
    """Ours, the peer, and the peer on OpenVINO."""
    with ExitStack() as stack:
        ours = stack.enter_context(crossfaced(space, f"{count}.db"))
        ours.import_seeded(count)
        width = ours.call(get("/model"))["dimension"]
        peers = [python_service(space, width, count, runtime) for runtime in RUNTIMES[:runtimes]]
        yield [ours, *map(stack.enter_context, peers)]


def in_turns(servers: list[Server], measure: Callable[[Server], float]) -> list[list[float]]:
    turns = [[measure(server) for server in servers] for _ in range(TURNS)]
    return [list(figures) for figures in zip(*turns, strict=True)]


def compared(work: str, figures: list[float], unit: str, least: float) -> Result:
    notes = "".join(f"OpenVINO: {amount(figure, unit)}" for figure in figures[2:])
    return Result(work, figures[0], unit, figures[1], least, notes)


def latency(
    work: str, servers: list[Server], requests: list[Request], least: float = SMALL_REQUEST
) -> Result:
    turns = in_turns(servers, lambda server: server.latency(requests, 0.7))
    return compared(work, list(map(min, turns)), "s", least)


def alone_and_loaded(
    work: str, servers: list[Server], requests: list[Request], least: float = SMALL_REQUEST
) -> Iterator[Result]:
    yield latency(work, servers, requests, least)
    turns = in_turns(servers, lambda server: server.rate(requests, 1.5, CLIENTS))
    yield compared(f"{work}, {CLIENTS} clients", list(map(max, turns)), "requests/s", least)


def identify(space: Workspace) -> Iterator[Result]:
    requests = posted("/identify?modality=photo", photos(space, (1024, 768), "JPEG"))
    for full, least in ((100_000, 4), (MILLION, 8)):
        count = space.size(full)
        with contenders(space, count, runtimes=1) as servers:
            work = f"`/identify`, {count:,} templates"
            yield from alone_and_loaded(work, servers, requests, least)
            ours, peer = (server.megabytes() for server in servers)
    yield Result(f"Resident memory, {count:,} templates", ours, "MB", peer, 3)
    yield restart(space, f"{count}.db", None, f"{count:,} templates")


def check_agreement(servers: list[Server], pictures: list[bytes]) -> None:
    """Our embeddings are close to the peers' only if the steps are the same."""
    cosine = min(
        float(servers[0].embed(picture, modality) @ peer.embed(picture, modality))
        for picture in pictures
        for modality in ("photo", "sketch")
        for peer in servers[1:]
    )
    if cosine < 0.95:
        raise RuntimeError(f"the peer's steps differ from ours: embeddings agree to {cosine}")


def requests(space: Workspace) -> Iterator[Result]:
    usual, search = photos(space, (1024, 768), "JPEG"), "/identify?modality=photo"
    texts = [json.dumps({"image": base64.b64encode(picture).decode()}) for picture in usual]
    with contenders(space, 1000) as servers:
        check_agreement(servers, usual)
        for server in servers:
            server.call(Request("/enroll?subject=claimed", usual[0]))
        yield from alone_and_loaded("`/identify`", servers, posted(search, usual))
        as_json = [Request(search, text.encode(), JSON) for text in texts]
        yield latency("`/identify`, base64 JSON", servers, as_json)
        yield latency("`/identify`, a sketch", servers, posted("/identify?modality=sketch", usual))
        claims = posted("/verify?modality=photo&subject=claimed", usual)
        yield from alone_and_loaded("`/verify`", servers, claims)
        yield from alone_and_loaded("`/enroll`", servers, posted("/enroll?subject=new", usual))


def doors(space: Workspace) -> Iterator[Result]:
    frames = photos(space, (1024, 768), "JPEG")
    with contenders(space, 1000) as servers:
        passages = [with_parts("/identify?liveness=true", "image", [one] * 3) for one in frames]
        yield latency("A passage of three frames with liveness", servers, passages, 2)
        calls = [with_parts("/api/v1/recognition/recognize", "file", [one]) for one in frames]
        yield latency("CompreFace's `recognize`", servers, calls, 2)


def large_pictures(space: Workspace) -> Iterator[Result]:
    with contenders(space, 1000) as servers:
        for work, size, kind, least in (
            ("An A4 scan at 200 dpi in PNG", (1654, 2339), "PNG", 1.5),
            ("A 12-megapixel JPEG", (4000, 3000), "JPEG", 1),
            ("A 12-megapixel HEIC", (4000, 3000), "HEIF", 1),
        ):
            pictures = photos(space, size, kind, count=2)
            yield latency(work, servers, posted("/identify?modality=photo", pictures), least)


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
    for kind, count in (("photo", 100_000), ("sketch", 100_000), ("photo", 1_000_000)):
        shape = f"like real photos, real {kind} probes"
        yield from exact(Contest(space, gallery, count, queries[kind]), shape)
