"""What `./setup run` does after its build, with a mirror on loopback that has no weights."""

import contextlib
import http.server
import json
import os
import re
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

from tests.support.harness import (
    BUILD,
    SOURCE,
    Server,
    is_built_with,
    require_detector,
    run_shell,
    wait_for,
)
from tests.support.own_network import OUTPUTS, write_own_network

SERVE = """set -euo pipefail; root=$PWD openvino=--with-openvino
. scripts/setup/install.sh; . scripts/setup/run.sh; serve --listen 127.0.0.1:0"""


class Run(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="it's a checkout ")
        self.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name)
        (self.root / "build").symlink_to(BUILD)
        (self.root / "scripts").symlink_to(SOURCE / "scripts")
        mirror = http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler)
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        self.addCleanup(mirror.server_close)
        self.addCleanup(mirror.shutdown)
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.root),
            "CROSSFACE_MIRROR": f"http://127.0.0.1:{mirror.server_port}",
        }

    @contextlib.contextmanager
    def serving(self, **variables):
        log = self.root / "log"
        with log.open("w") as file:
            process = subprocess.Popen(
                ["bash", "-c", SERVE],
                cwd=self.root,
                env=self.variables | variables,
                stdout=file,
                stderr=file,
            )
        try:
            wait_for(log, "name=built-in", process)
            yield log.read_text()
        finally:
            process.terminate()
            self.assertEqual(process.wait(), 0)

    def paste_examples(self, output):
        commands = re.search(r"^cd .*?\n\n", output, re.M | re.S)[0]
        return json.loads(run_shell(commands, "/").splitlines()[-1])

    def client(self, output):
        daemon = Server(self.root)
        daemon.url = re.search(r"listening on (\S+)", output)[1]
        daemon.key = (self.root / "var/crossface.db.key").read_text().strip()
        return daemon

    def assert_warnings(self, daemon, *words):
        for route in ("/model", "/status"):
            warnings = daemon.call("GET", route)["warnings"]
            self.assertEqual(len(warnings), len(words))
            for word, warning in zip(words, warnings, strict=True):
                self.assertIn(word, warning)

    def test_fails_over_and_then_keeps_its_model(self):
        with self.serving() as output:
            for words in (
                "could not download",
                "BASIC model",
                "commercial use",
                "CROSSFACE_WEIGHTS",
            ):
                self.assertIn(words, output)
            self.assert_warnings(self.client(output), "basic model")
            self.assertEqual(self.paste_examples(output)["match"], "subject-001")
        with self.serving(CROSSFACE_WEIGHTS=str(self.root)) as output:
            self.assertIn("has 2 templates", output)
            self.assertEqual(self.paste_examples(output)["match"], "subject-001")

    @unittest.skipUnless(is_built_with("OPENVINO"), "needs OpenVINO")
    def test_people_are_carried_over_once_there_is_a_network(self):
        with self.serving() as output:
            self.paste_examples(output)
            write_own_network(self.root / ".local/share/crossface/weights")
            daemon = self.client(output)
            self.assertEqual(daemon.switch_to_built_in()["state"], "none")
            model = daemon.call("GET", "/model")
            self.assertEqual((model["method"], model["dimension"]), ("built-in", 384 + OUTPUTS))
            self.assertEqual(daemon.call("GET", "/status")["templates"], 2)
            self.assert_warnings(daemon, "not calibrated", "No face detector")


require_detector()
unittest.main()
