"""The daemon does what its systemd unit waits for: it reports readiness and feeds the watchdog."""

import re
import socket
import tempfile
from pathlib import Path

from tests.support.harness import BUILD, Server

unit = (BUILD / "crossfaced.service").read_text()
seconds = int(re.search(r"^WatchdogSec=(\d+)$", unit, re.M)[1])

with (
    tempfile.TemporaryDirectory() as folder,
    socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager,
):
    manager.bind(f"{folder}/notify")
    manager.settimeout(seconds)
    variables = {"NOTIFY_SOCKET": f"{folder}/notify", "WATCHDOG_USEC": str(seconds * 10**6)}
    with Server(Path(folder), "--db", "gallery.db", "--model", "basic", **variables):
        assert manager.recv(1000).startswith(b"READY=1\n")
        assert [manager.recv(1000) for _ in range(2)] == [b"WATCHDOG=1"] * 2
    while (message := manager.recv(1000)) == b"WATCHDOG=1":
        pass
    assert message == b"STOPPING=1"
