"""A real daemon on loopback, and drawn faces, for the tests that are written in Python."""

import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TEST_BUILD_DIR", SOURCE / "build"))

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


def require_detector():
    has_dlib = "#define HAVE_DLIB 1" in (BUILD / "config.h").read_text()
    if not has_dlib or not any(Path("/usr/share/dlib").glob("*.dat")):
        skip("needs dlib and libdlib-data to find faces")


def wait_for(log, pattern, process):
    """The first match in a running program's log."""
    deadline = time.monotonic() + 120
    while not (found := re.search(pattern, log.read_text())):
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.02)
    return found


class Daemon:
    """The basic model, in a folder that is laid out as the checkout is after `./setup run`."""

    def __init__(self, people=8):
        self.scratch = tempfile.TemporaryDirectory(prefix="crossface-test-")
        self.folder = Path(self.scratch.name)
        self.faces = self.folder / "var/faces"
        self.log = self.folder / "log"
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
        options = ["--db", "var/crossface.db", "--model", self.model, "--listen", "127.0.0.1:0"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [BUILD / "crossfaced", *options], cwd=self.folder, stderr=log
            )
        self.url = wait_for(self.log, r"listening on (\S+)\n", self.process)[1]
        self.key = (self.folder / "var/crossface.db.key").read_text().strip()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        status, log = self.process.wait(), self.log.read_text()
        self.scratch.cleanup()
        assert status == 0, f"the daemon exited with {status}: {log[-3000:]}"

    def face(self, modality, person, capture=1):
        return self.faces / modality / f"subject-{person:03}" / f"{capture}.jpg"

    def call(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.key}"}
        request = urllib.request.Request(self.url + path, body, headers, method=method)
        with urllib.request.urlopen(request) as reply:
            return json.loads(reply.read() or "null")


def run_shell(script, folder):
    """Runs examples as they are pasted, except that any failure or HTTP error ends them."""
    prelude = 'set -eo pipefail\ncurl() { command curl --fail-with-body -sS "$@"; }\n'
    done = subprocess.run(["bash", "-xc", prelude + script], cwd=folder, capture_output=True)
    output = done.stdout.decode(errors="replace")
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-2000:] + output[-1000:]
    return output
