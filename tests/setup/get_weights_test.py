"""crossface-get-weights against a server on loopback."""

import functools
import hashlib
import http.server
import os
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/crossface-get-weights"
CONTENT = b"weights" * 1000
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


class GetWeights(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.served = Path(scratch.name)
        self.folder = self.served / "a folder/weights"
        (self.served / "net.onnx").write_bytes(CONTENT)
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=self.served)
        server = http.server.HTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.url = f"http://127.0.0.1:{server.server_port}"

    def get(self, *arguments, **variables):
        environment = {"PATH": os.environ["PATH"], **variables}
        return subprocess.run([SCRIPT, *arguments], env=environment, capture_output=True, text=True)

    def get_net(self):
        return self.get(self.folder, CHECKSUM, f"{self.url}/net.onnx")

    def assert_refused(self, done, words):
        self.assertEqual(done.returncode, 1)
        self.assertIn(words, done.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_downloads_once(self):
        self.assertEqual(self.get_net().returncode, 0)
        self.assertEqual((self.folder / "net.onnx").read_bytes(), CONTENT)
        (self.served / "net.onnx").unlink()
        self.assertEqual(self.get_net().returncode, 0)

    def test_replaces_a_damaged_copy(self):
        self.folder.mkdir(parents=True)
        (self.folder / "net.onnx").write_bytes(CONTENT[:100])
        self.assertEqual(self.get_net().returncode, 0)
        self.assertEqual((self.folder / "net.onnx").read_bytes(), CONTENT)

    def test_keeps_nothing_of_a_failed_download(self):
        (self.served / "net.onnx").unlink()
        self.assert_refused(self.get_net(), "could not download")

    def test_a_mirror_must_serve_the_makers_file(self):
        (self.served / "yunet_n_dynamic.onnx").write_bytes(CONTENT)
        done = self.get(CROSSFACE_MIRROR=self.url, CROSSFACE_WEIGHTS=str(self.folder))
        self.assert_refused(done, "yunet_n_dynamic.onnx does not have the SHA-256")


unittest.main()
