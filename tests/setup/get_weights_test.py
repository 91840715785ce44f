"""crossface-get-weights against a server on loopback."""

import hashlib
import http.server
import os
import re
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

from tests.support.harness import SHARED_WEIGHTS, SOURCE

SCRIPT = SOURCE / "scripts/crossface-get-weights"
CONTENT = b"weights" * 1000
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()
MAKERS_FILES = {
    "yunet_n_dynamic.onnx",
    "face-reidentification-retail-0095.xml",
    "face-reidentification-retail-0095.bin",
    "face_recognition_sface_2021dec_int8bq.onnx",
    "human_face_feat_mbf_s8_v1.espdl",
    "2.7_80x80_MiniFASNetV2.pth",
    "4_0_0_80x80_MiniFASNetV1SE.pth",
}


class Source(http.server.BaseHTTPRequestHandler):
    """The first part of the path says how the server behaves."""

    def do_GET(self):
        _, manner, name = self.path.split("/")
        if manner == "missing":
            return self.send_error(404)
        body = (SHARED_WEIGHTS / name).read_bytes() if manner == "makers" else CONTENT
        self.send_response(302 if manner == "moved" else 200)
        self.send_header("Location", f"/whole/{name}")
        if manner != "cut-unannounced":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if manner.startswith("cut"):
            body = body[:3000]
        self.wfile.write(body[::-1] if manner == "corrupt" else body)

    def log_message(self, *_):
        pass


class GetWeights(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name, "a folder/weights")
        server = http.server.HTTPServer(("127.0.0.1", 0), Source)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.url = f"http://127.0.0.1:{server.server_port}"

    def get(self, *arguments, **variables):
        environment = {"PATH": os.environ["PATH"], **variables}
        return subprocess.run([SCRIPT, *arguments], env=environment, capture_output=True, text=True)

    def get_net(self, *manners):
        return self.get(self.folder, CHECKSUM, *(f"{self.url}/{way}/net.onnx" for way in manners))

    def get_from_mirror(self, manner):
        mirror = f"{self.url}/{manner}/"
        return self.get(CROSSFACE_MIRROR=mirror, CROSSFACE_WEIGHTS=str(self.folder))

    def kept(self):
        return {file.name: file.read_bytes() for file in self.folder.iterdir()}

    def test_downloads_once(self):
        for manner in ("moved", "missing"):
            self.assertEqual(self.get_net(manner).returncode, 0)
            self.assertEqual(self.kept(), {"net.onnx": CONTENT})
        self.assertEqual((self.folder / "net.onnx").stat().st_mode & 0o777, 0o644)

    def test_keeps_nothing_of_a_failed_download_and_tries_the_next_source(self):
        for manner, words in (
            ("missing", "could not download"),
            ("cut", "could not download"),
            ("cut-unannounced", "does not have the SHA-256"),
            ("corrupt", "does not have the SHA-256"),
        ):
            with self.subTest(manner):
                done = self.get_net(manner)
                self.assertEqual((done.returncode, self.kept()), (1, {}))
                self.assertIn(words, done.stderr)
                self.assertEqual(self.get_net(manner, "whole").returncode, 0)
                self.assertEqual(self.kept(), {"net.onnx": CONTENT})
                (self.folder / "net.onnx").unlink()

    def test_one_failure_does_not_hold_up_the_other_files(self):
        missing, whole = f"{self.url}/missing/a.onnx", f"{self.url}/whole/b.onnx?download=true"
        done = self.get(self.folder, CHECKSUM, missing, CHECKSUM.upper(), whole)
        self.assertEqual((done.returncode, self.kept()), (1, {"b.onnx": CONTENT}))
        self.assertNotIn("b.onnx", done.stderr)

    def test_destroys_no_file_that_a_model_may_name(self):
        self.folder.mkdir(parents=True)
        before = {"net.onnx": b"another version", "face_recognition_sface_2021dec.onnx": b"0.1.0"}
        for name, content in before.items():
            (self.folder / name).write_bytes(content)
        self.assertEqual((self.get_net("cut").returncode, self.kept()), (1, before))
        self.assertEqual(self.get_net("whole").returncode, 0)
        after = before | {"net.onnx": CONTENT, "net.onnx.~1~": b"another version"}
        self.assertEqual(self.kept(), after)

    def test_says_what_to_fetch_by_hand(self):
        done = self.get_from_mirror("whole")
        self.assertEqual((done.returncode, self.kept()), (1, {}))
        advice = done.stderr.split(f"by hand and put them in {self.folder}:")[1]
        named = re.findall(r"^(\S+), with the SHA-256 \w{64}, from\n +https:\S+/\1$", advice, re.M)
        self.assertEqual(set(named), MAKERS_FILES)

    def test_refuses_a_file_without_a_checksum_or_a_source(self):
        for arguments in ([CHECKSUM], [f"{self.url}/whole/net.onnx"], [CHECKSUM, CHECKSUM]):
            self.assertEqual(self.get(self.folder, *arguments).returncode, 2)

    @unittest.skipUnless(SHARED_WEIGHTS.is_dir(), "needs ../shared/weights")
    def test_accepts_the_makers_files(self):
        self.assertEqual(self.get_from_mirror("makers").returncode, 0)
        self.assertEqual(set(self.kept()), MAKERS_FILES)


unittest.main()
