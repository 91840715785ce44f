"""`train` and `eval`, from pictures, as whole commands."""

import csv
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from report import Result
from workspace import CORES, HERE, Workspace, peer_environment, read_rows, run, timed

PEOPLE = 1058  # in FS2K's training half
KEPT = 400  # of the people in each manifest
METHOD = ["--method", "ldsr", "--features", "gradient"]


def repeated(space: Workspace, name: str, times: int) -> tuple[Path, int]:
    """A manifest of the set's photos and sketches, that many times over, and its length."""
    rows = read_rows(space.data_set("fs2k", PEOPLE) / name)
    rows = list({(row["subject"], row["modality"]): row for row in rows}.values())  # one of each
    kept = set(sorted({row["subject"] for row in rows})[: 30 if space.small else KEPT])
    lines = [
        (row["path"], f"{row['subject']}-{copy}", row["modality"])
        for copy in range(times)
        for row in rows
        if row["subject"] in kept and row["modality"] != "nir"
    ]
    with (space.scratch / name).open("w") as file:
        csv.writer(file).writerows([("path", "subject", "modality"), *lines])
    return space.scratch / name, len(lines)


def train_and_evaluate(space: Workspace, times: int) -> Iterator[Result]:
    replies: list[str] = []

    def ours(*arguments: object) -> float:
        command = [space.build / "crossface", *arguments]
        return timed(lambda: replies.append(run(command)))

    def peer(*arguments: object) -> float:
        command = [sys.executable, "-B", HERE / "peer_training.py", *arguments]
        environment = peer_environment(CORES) | {"PEER_NETWORKS": str(space.networks())}
        return timed(lambda: replies.append(run(command, environment)))

    model, peer_model = space.scratch / "trained.model", space.scratch / "trained.npz"
    manifest, count = repeated(space, "train.csv", times)
    seconds = ours("train", manifest, "-o", model, *METHOD)
    work = f"`train`, linear DSR on gradients, {count:,} pictures"
    yield Result(work, seconds, "s", peer("train", manifest, peer_model))

    gallery, enrolled = repeated(space, "gallery.csv", times)
    probes, searched = repeated(space, "probe.csv", times)
    for name, own, peers in ("that", model, peer_model), ("the built-in", "built-in", "built-in"):
        seconds = ours("eval", own, "--gallery", gallery, "--probe", probes, "--json")
        peer_seconds = peer("eval", peers, gallery, probes)
        areas = (json.loads(reply)["auc"] for reply in replies[-2:])
        work = f"`eval` of {name} model, {enrolled + searched:,} pictures"
        notes = "AUC {:.3f}; the peer's {:.3f}".format(*areas)
        yield Result(work, seconds, "s", peer_seconds, 2, notes)
