"""The manual's commands pair the pictures of FS2K and CUHK, named as they are published."""

import csv
import re
import subprocess
import tempfile
from pathlib import Path

from tests.support.harness import SOURCE

FS2K = [
    ("photo/photo1/image0110.jpg", "sketch/sketch1/sketch0110.jpg"),
    ("photo/photo2/image0110.jpg", "sketch/sketch2/sketch0110.png"),
]
CUHK = [
    ("photo/f-005-01.jpg", "sketch/F2-005-01-sz1.jpg"),
    ("photo/m-008-01.jpg", "sketch/training/M2-008-01-sz1.jpg"),
    ("photo/m1-008-01.jpg", "sketch/m1-008-01-sz1.jpg"),
    ("photo/f-039-01.jpg", "sketch/f-039-01-sz1.jpg"),
]

manual = (SOURCE / "docs/training.md").read_text()
commands = re.findall(r"^\{ echo path.*?>pairs.csv$", manual, re.M | re.S)
for command, pairs in zip(commands, (FS2K, CUHK), strict=True):
    with tempfile.TemporaryDirectory() as folder:
        for name in ("photo/Thumbs.db", *sum(pairs, ())):
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).touch()
        subprocess.run(["sh", "-c", command], cwd=folder, check=True)
        people = {}
        for row in csv.DictReader(Path(folder, "pairs.csv").read_text().splitlines()):
            people.setdefault(row["subject"], {})[row["modality"]] = row["path"]
        assert sorted((p["photo"], p["sketch"]) for p in people.values()) == sorted(pairs), people
