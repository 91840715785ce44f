"""Pictures that a loader never finishes hold up no other request, and no stop.

In place of crossface-loader, a script beside a copy of the daemon notes its start and then hangs.
"""

import contextlib
import shutil
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.harness import BUILD, SOURCE, ApiTest, Server

SAMPLES = SOURCE / "tests/image/samples"
PDF, JPEG = ((SAMPLES / name).read_bytes() for name in ("scan.pdf", "colour-444.jpg"))
HANG = "#!/bin/sh\necho >>started\nexec sleep 600\n"


class SlowPictures(ApiTest):
    def setUp(self):
        self.stack = contextlib.ExitStack()
        self.addCleanup(self.stack.close)
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.clients = self.stack.enter_context(ThreadPoolExecutor(8))
        shutil.copy(BUILD / "crossfaced", self.folder)
        (self.folder / ".openvino").symlink_to(BUILD / ".openvino")
        (self.folder / "started").touch()

    def serve(self, loader, *settings):
        (self.folder / "crossface-loader").write_text(loader)
        (self.folder / "crossface-loader").chmod(0o755)
        options = ["--db=gallery.db", "--model=basic", *(f"--set={one}" for one in settings)]
        return Server(self.folder, *options, build=self.folder, CROSSFACE_ADMIN_KEY="k" * 32)

    def send_pdf(self, daemon, name):
        key = daemon.call("POST", f"/keys?name={name}&scope=search")["key"]
        return self.clients.submit(daemon.call, "POST", "/identify", PDF, key)

    def await_loaders(self, count, requests):
        while len((self.folder / "started").read_text()) < count:
            self.assertFalse(any(request.done() for request in requests))
            time.sleep(0.01)

    def test_a_frame_a_revocation_and_a_stop_do_not_wait_for_them(self):
        with self.serve(HANG, "workers=1", "drain_seconds=0") as daemon:
            slow = [self.send_pdf(daemon, name) for name in "ab"]
            self.await_loaders(2, slow)
            slow.append(self.send_pdf(daemon, "queued"))
            daemon.call("POST", "/embed?modality=photo&eyes=10,10,25,10", JPEG)
            self.assertFalse(any(request.done() for request in slow))
            daemon.call("DELETE", "/keys/a")
            self.refused(401, "revoked", slow[0].result)
            self.await_loaders(3, slow[1:])
        self.assertEqual(daemon.log.read_text().count("image: the daemon is stopping"), 2)

    def test_a_request_has_a_time_limit(self):
        with self.serve(HANG, "request_seconds=1") as daemon:
            self.refused(503, "request_seconds", self.send_pdf(daemon, "a").result)

    def test_a_loader_that_cannot_run_is_in_the_status_and_the_log(self):
        with self.serve("#!/bin/sh\nexit 126\n") as daemon:
            self.assertNotIn("loader", str(daemon.call("GET", "/status")["warnings"]))
            self.refused(503, "seccomp", self.send_pdf(daemon, "a").result)
            self.assertIn("seccomp", str(daemon.call("GET", "/status")["warnings"]))
            self.assertIn("seccomp", daemon.log.read_text())


unittest.main()
