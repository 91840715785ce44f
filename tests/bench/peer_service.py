"""The peer of crossfaced: aiohttp on uvloop, a thread for each core, FAISS and SQLite.

Usage: peer_service.py PORT DATABASE DIMENSION COUNT
It starts with COUNT seeded templates, and is spared keys, limits, thresholds and the audit trail.
"""

import asyncio
import base64
import sqlite3
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
import faiss
import numpy as np
import orjson
import uvloop
from aiohttp import web
from peer_faces import CLOSE_FACE, Face, find_face, liveness, look_for_others, sharpness
from peer_features import embedding
from peer_networks import NETWORK_THREADS
from peer_picture import Picture, onto
from vectors import Vectors, slices, uniform, unit
from workspace import CORES

Fields = dict[str, Any]
CROP_SIDE, THRESHOLD = 256, 0.5
under_way: set[int] = set()


class Probe:
    def __init__(self, fields: Fields) -> None:
        self.picture = Picture(fields["image"])
        face = find_face(self.picture)
        if not face:
            raise ValueError("no face was found")
        self.face: Face = face
        self.values = embedding(self.picture, face, fields.get("modality", "photo"))
        self.described = {
            "eyes": face.points[:2].astype(complex).view(float).tolist(),
            "confidence": face.confidence,
            "sharpness": sharpness(self.picture, face),
        }

    def crop(self) -> bytes:
        to_picture = onto(self.face.points, CLOSE_FACE + (CROP_SIDE - 160) * (0.5 + 0.5j))
        pixels = self.picture.warp(to_picture, CROP_SIDE, CROP_SIDE)
        return bytes(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])[1])


class Gallery:
    def __init__(self, database: str, dimension: int, count: int) -> None:
        self.index = faiss.IndexFlatIP(dimension)
        # Searches take no lock, so the vectors get room beforehand and never move.
        self.index.codes.resize((count + 100_000) * self.index.code_size)
        self.index.codes.resize(0)
        for part in slices(uniform(dimension), count):
            self.index.add(part)
        self.names = [str(row) for row in range(count)]
        self.rows: dict[str, list[int]] = {}
        self.writing = threading.Lock()
        self.store = sqlite3.connect(database, check_same_thread=False, isolation_level=None)
        self.store.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
            "CREATE TABLE templates (subject TEXT, embedding BLOB, crop BLOB)"
        )

    def candidates(self, values: Vectors, count: int) -> list[Fields]:
        scores, rows = (found[0].tolist() for found in self.index.search(values[None], count))
        return [{"subject": self.names[r], "score": s} for r, s in zip(rows, scores, strict=True)]

    def identify(self, fields: Fields) -> Fields:
        if "frames" in fields:
            return self.passage(fields)
        probe = Probe(fields)
        found = self.candidates(probe.values, 10)
        match = found[0]["subject"] if found[0]["score"] > THRESHOLD else None
        return {"match": match, "candidates": found, "face": probe.described}

    def passage(self, fields: Fields) -> Fields:
        probes = [Probe(fields | {"image": frame}) for frame in fields["frames"]]
        live = [liveness(probe.picture, probe.face) for probe in probes]
        found = self.candidates(unit(np.sum([probe.values for probe in probes], axis=0)), 10)
        return {"candidates": found, "liveness": sum(live) / len(live)}

    def recognize(self, fields: Fields) -> Fields:
        probe = Probe(fields | {"image": fields["frames"][0]})
        look_for_others(probe.picture)
        return {"result": [{"box": probe.described, "subjects": self.candidates(probe.values, 1)}]}

    def verify(self, fields: Fields) -> Fields:
        probe = Probe(fields)
        own = self.rows[fields["subject"]]
        score = max(float(self.index.reconstruct(row) @ probe.values) for row in own)
        return {"match": score > THRESHOLD, "score": score, "face": probe.described}

    def enroll(self, fields: Fields) -> Fields:
        probe, subject = Probe(fields), fields["subject"]
        record = subject, probe.values.tobytes(), probe.crop()
        with self.writing:
            self.store.execute("INSERT INTO templates VALUES (?, ?, ?)", record)
            self.rows.setdefault(subject, []).append(len(self.names))
            self.names.append(subject)
            self.index.add(probe.values[None])
        return {
            "subject": subject,
            "like": self.candidates(probe.values, 2),
            "face": probe.described,
        }

    def embed(self, fields: Fields) -> Fields:
        return {"embedding": base64.b64encode(Probe(fields).values.tobytes()).decode()}


def handler(
    work: Callable[[Fields], Fields], pool: ThreadPoolExecutor
) -> Callable[[web.Request], Awaitable[web.Response]]:
    def work_on(threads: int, fields: Fields) -> Fields:
        NETWORK_THREADS.set(threads)
        return work(fields)

    async def handle(request: web.Request) -> web.Response:
        fields: Fields = dict(request.query)
        if request.content_type == "multipart/form-data":
            parts = await request.multipart()
            fields["frames"] = [bytes(await part.read()) async for part in parts]
        else:
            fields["image"] = await request.read()
        if request.content_type == "application/json":
            fields |= orjson.loads(fields["image"])
            fields["image"] = base64.b64decode(fields["image"])
        under_way.add(id(request))
        threads = CORES if len(under_way) == 1 else 1  # the best for latency, and for throughput
        loop = asyncio.get_running_loop()
        try:
            answer = await loop.run_in_executor(pool, work_on, threads, fields)
        finally:
            under_way.remove(id(request))
        return web.Response(body=orjson.dumps(answer), content_type="application/json")

    return handle


async def health(_: web.Request) -> web.Response:
    return web.Response(body=b"{}")


def main() -> None:
    cv2.setNumThreads(1)
    gallery, pool = Gallery(sys.argv[2], *map(int, sys.argv[3:5])), ThreadPoolExecutor(CORES)
    app = web.Application(client_max_size=64 << 20)
    app.router.add_get("/health", health)
    for work in (gallery.identify, gallery.verify, gallery.enroll, gallery.embed):
        app.router.add_post(f"/{work.__name__}", handler(work, pool))
    app.router.add_post("/api/v1/recognition/recognize", handler(gallery.recognize, pool))
    loop = uvloop.new_event_loop()
    web.run_app(
        app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None, print=None, loop=loop
    )


if __name__ == "__main__":
    main()
