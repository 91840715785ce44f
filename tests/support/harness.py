"""A real daemon on loopback, and drawn faces, for the tests that are written in Python."""

import base64
import contextlib
import importlib.util
import itertools
import json
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.error
import urllib.request
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TEST_BUILD_DIR", SOURCE / "build"))
SHARED_WEIGHTS = SOURCE.parent / "shared/weights"

for variable in list(os.environ):
    if variable.lower().endswith("_proxy") or variable == "CROSSFACE_ADMIN_KEY":
        del os.environ[variable]


def skip(reason):
    print(f"skipped: {reason}")
    sys.exit(77)


def require_modules(*names):
    for name in names:
        if not importlib.util.find_spec(name):
            skip(f"needs the Python module {name}, which ./setup test installs")


def is_built_with(library):
    return f"#define HAVE_{library} 1" in (BUILD / "config.h").read_text()


def require_networks():
    if not is_built_with("OPENVINO"):
        skip("needs OpenVINO to run networks")


def require_detector():
    if not is_built_with("DLIB") or not any(Path("/usr/share/dlib").glob("*.dat")):
        skip("needs dlib and libdlib-data to find faces")


def wait_for(log, pattern, process):
    """The first match in a running program's log."""
    deadline = time.monotonic() + 120
    while not (found := re.search(pattern, log.read_text())):
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.02)
    return found


class Server:
    """crossfaced with these options and variables, started in `folder`. Set `key` to call it."""

    def __init__(self, folder, *options, build=BUILD, **variables):
        self.folder, self.log = folder, folder / "log"
        self.command = [build / "crossfaced", "--listen", "127.0.0.1:0", *options]
        self.environment = os.environ | variables
        self.key = variables.get("CROSSFACE_ADMIN_KEY")

    def __enter__(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=self.environment, stderr=log
            )
        self.url = wait_for(self.log, r"listening on (\S+)\n", self.process)[1]
        return self

    def __exit__(self, *_):
        self.process.terminate()
        status = self.process.wait()
        assert status == 0, f"the daemon exited with {status}: {self.log.read_text()[-3000:]}"

    def fetch(self, method, path, body=None, key=None):
        headers = {"Authorization": f"Bearer {key or self.key}"}
        request = urllib.request.Request(self.url + path, body, headers, method=method)
        with urllib.request.urlopen(request) as reply:
            return reply.read()

    def call(self, method, path, body=None, key=None):
        return json.loads(self.fetch(method, path, body, key) or "null")

    def switch_to_built_in(self):
        """Waits for the switch, and gives its last report."""
        report = self.call("PUT", "/model?name=built-in")
        while report["state"] == "running":
            time.sleep(0.02)
            report = self.call("GET", "/model/switch")
        return report


class Daemon(Server):
    """The basic model, in a folder that is laid out as the checkout is after `./setup run`."""

    def __init__(self, people=8):
        self.scratch = tempfile.TemporaryDirectory(prefix="crossface-test-")
        self.folder = Path(self.scratch.name)
        self.faces = self.folder / "var/faces"
        (self.folder / "build").symlink_to(BUILD)
        synth = [BUILD / "crossface", "synth", self.faces, "--people", str(people)]
        subprocess.run(synth, check=True, stdout=subprocess.DEVNULL)
        self.model = "basic"

    def with_model(self, *command):
        """Serves the model that this command of crossface makes in the folder of faces."""
        self.model = self.folder / "drawn.model"
        command = [BUILD / "crossface", *command, "-o", self.model]
        subprocess.run(command, cwd=self.faces, check=True, stdout=subprocess.DEVNULL)
        return self

    def __enter__(self):
        super().__init__(self.folder, "--db", "var/crossface.db", "--model", self.model)
        super().__enter__()
        self.key = (self.folder / "var/crossface.db.key").read_text().strip()
        return self

    def __exit__(self, *_):
        with self.scratch:
            super().__exit__()

    def face(self, modality, person, capture=1):
        return self.faces / modality / f"subject-{person:03}" / f"{capture}.jpg"


def random_embedding(seed, size):
    source = random.Random(seed)
    values = struct.pack(f"<{size}f", *(source.gauss(0, 1) for _ in range(size)))
    return base64.b64encode(values).decode()


class ApiTest(unittest.TestCase):
    def refused(self, status, words, request, *arguments, **fields):
        with self.assertRaises(urllib.error.HTTPError) as caught:
            request(*arguments, **fields)
        self.assertEqual(caught.exception.code, status)
        self.assertIn(words, json.load(caught.exception)["error"]["message"])


@contextlib.contextmanager
def postgres():
    """Gives a function that makes an empty database on a new server, and returns its URL."""
    command = [SOURCE / "tests/support/postgres.sh", "serve"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        url, numbers = server.stdout.readline().decode().split()[1], itertools.count()

        def new_database():
            name = f"test{next(numbers)}"
            subprocess.run(
                ["psql", "-Xqc", f"CREATE DATABASE {name}", url + "postgres"], check=True
            )
            return url + name

        yield new_database


def run_shell(script, folder):
    """Runs examples as they are pasted, except that any failure or HTTP error ends them."""
    prelude = 'set -eo pipefail\ncurl() { command curl --fail-with-body -sS "$@"; }\n'
    done = subprocess.run(["bash", "-xc", prelude + script], cwd=folder, capture_output=True)
    output = done.stdout.decode(errors="replace")
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-2000:] + output[-1000:]
    return output
