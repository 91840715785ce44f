"""Servers that the benchmark starts on loopback, and requests to them."""

import base64
import http.client
import json
import os
import re
import secrets
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from vectors import Vectors, slices, uniform
from workspace import CORES, HERE, Workspace, peer_environment, timed

KEY = secrets.token_hex(24)
JSON, LINES = "application/json", "application/x-ndjson"
PATIENCE = 900  # seconds


@dataclass(frozen=True)
class Request:
    path: str
    body: bytes | Iterable[bytes] | None = None
    kind: str = "application/octet-stream"
    method: str = "POST"


def get(path: str) -> Request:
    return Request(path, method="GET")


def with_embedding(path: str, values: Vectors, **fields: object) -> Request:
    fields |= {"embedding": base64.b64encode(values.tobytes()).decode(), "modality": "photo"}
    return Request(path, json.dumps(fields).encode(), JSON)


def with_parts(path: str, name: str, pictures: list[bytes]) -> Request:
    boundary = secrets.token_hex(16)
    head = f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"; filename="a"\r\n\r\n'
    body = b"".join(head.encode() + picture + b"\r\n" for picture in pictures)
    end = f"--{boundary}--\r\n".encode()
    return Request(path, body + end, f"multipart/form-data; boundary={boundary}")


class Client(http.client.HTTPConnection):
    def open(self, request: Request) -> http.client.HTTPResponse:
        headers = {"Authorization": f"Bearer {KEY}", "x-api-key": KEY, "Content-Type": request.kind}
        self.request(request.method, request.path, request.body, headers)
        reply = self.getresponse()
        if reply.status >= 300:
            raise RuntimeError(f"{request.path} answered {reply.status}: {reply.read()[:300]!r}")
        return reply

    def seconds(self, request: Request) -> float:
        return timed(lambda: self.open(request).read())


class Server:
    def __init__(self, process: "subprocess.Popen[bytes]", port: int) -> None:
        self.process, self.port = process, port
        self.ready_after = timed(self.wait_until_ready)

    def connect(self) -> "closing[Client]":
        return closing(Client("127.0.0.1", self.port, timeout=PATIENCE))

    def call(self, request: Request) -> Any:
        with self.connect() as client:
            return json.loads(client.open(request).read() or b"null")

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.call(get("/health"))
                return
            except (OSError, RuntimeError):
                time.sleep(0.005)
        raise RuntimeError(f"{self.process.args!r} did not become ready")

    def megabytes(self) -> float:
        resident = re.search(
            r"VmRSS:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text()
        )
        assert resident
        return int(resident[1]) * 1024 / 1e6

    def embed(self, picture: bytes, modality: str) -> Vectors:
        reply = self.call(Request(f"/embed?modality={modality}&face=largest", picture))
        return np.frombuffer(base64.b64decode(reply["embedding"]), np.float32)

    def latencies(self, requests: list[Request], seconds: float) -> list[float]:
        """Of requests sent one after another, round the list."""
        times: list[float] = []
        end = time.monotonic() + seconds
        with self.connect() as client:
            while time.monotonic() < end:
                times.append(client.seconds(requests[len(times) % len(requests)]))
        return times

    def latency(self, requests: list[Request], seconds: float) -> float:
        return statistics.median(self.latencies(requests, seconds))

    def rate(self, requests: list[Request], seconds: float, clients: int) -> float:
        start = time.monotonic()
        with ThreadPoolExecutor(clients) as pool:
            done = sum(pool.map(lambda _: len(self.latencies(requests, seconds)), range(clients)))
        return done / (time.monotonic() - start)

    def import_seeded(self, count: int) -> float:
        """Imports the vectors that the peer starts with, and returns the time spent in calls."""
        model = self.call(get("/model"))
        line = b'{"subject":"%d","modality":"photo","model":"%s","embedding":"%s"}\n'
        done, spent, model_id = 0, 0.0, model["id"].encode()
        with self.connect() as client:
            for part in slices(uniform(model["dimension"]), count):
                rows = enumerate(map(base64.b64encode, part), done)
                body = b"".join(line % (row, model_id, text) for row, text in rows)
                spent += client.seconds(Request("/import", body, LINES))
                done += len(part)
        return spent


@contextmanager
def serving(
    space: Workspace, command: Callable[[int], list[object]], env: dict[str, str]
) -> Iterator[Server]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    log = space.scratch / f"log-{port}"
    with log.open("w") as file:
        process = subprocess.Popen(
            [str(word) for word in command(port)], env=env, stdout=file, stderr=file
        )
    try:
        yield Server(process, port)
    except Exception:
        print(log.read_text()[-2000:], file=sys.stderr)
        raise
    finally:
        process.terminate()
        process.wait()


@contextmanager
def crossfaced(space: Workspace, database: str, model: Path | None = None) -> Iterator[Server]:
    words = [space.build / "crossfaced", "--db", space.scratch / database]
    words += ["--model", model] if model else []
    env = os.environ | {"CROSSFACE_ADMIN_KEY": KEY}
    with serving(space, lambda port: [*words, "--listen", f"127.0.0.1:{port}"], env) as server:
        yield server


@contextmanager
def python_service(space: Workspace, dimension: int, count: int, runtime: str) -> Iterator[Server]:
    words = [sys.executable, "-B", HERE / "peer_service.py"]
    settings = [space.scratch / f"{runtime}-{count}.db", dimension, count]
    env = peer_environment(1) | {"OMP_NUM_THREADS": str(CORES), "OMP_WAIT_POLICY": "passive"}
    env |= {"PEER_RUNTIME": runtime, "PEER_NETWORKS": str(space.networks())}
    with serving(space, lambda port: [*words, port, *settings], env) as server:
        yield server
