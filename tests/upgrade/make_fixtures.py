"""Usage: python3 -m tests.upgrade.make_fixtures VERSION BUILD_FOLDER WEIGHTS_FOLDER

Has a release write databases and model files of drawn faces, records what it answers about them,
and packs both as tests/upgrade/VERSION.tar.xz. A release's archive is never made again by a later
build. WEIGHTS_FOLDER holds the networks of that release's built-in model.
"""

import csv
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from urllib.parse import quote, urlencode

from tests.support.harness import Server, postgres
from tests.support.own_network import write_own_network, write_tunable_network
from tests.upgrade.record import ADMIN_KEY, ask, read

NAMES = {"subject-007": "ann", "subject-008": "Zoë 李/8", "subject-009": "o'neil"}
LISTS = ["/model", "/galleries", "/keys"] + [
    f"/{route}?gallery={gallery}"
    for route in ("subjects", "templates", "export")
    for gallery in ("default", "visitors")
]
# One of each kind of projection, feature and recipe that a model file can hold.
MODELS = {
    "ldsr": "train train.csv --method ldsr --features intensity --detector none",
    "kdsr": "train train.csv --method kdsr --features gradient --detector none",
    "lda": "train train.csv --method lda --features lbp --set dimension=2 --detector none",
    "rtpp": "train bands-train.csv --method rtpp --features intensity --detector none",
    "network": "train train.csv --method ldsr --features network",
    "fusion": "train few/sketches.csv --network ../out/weights/tunable.conf --set epochs=30",
    "calibrated": "calibrate basic crowd/train.csv",
}

version = sys.argv[1]
build, makers = (Path(argument).resolve() for argument in sys.argv[2:])
scratch = tempfile.TemporaryDirectory()
faces, out = Path(scratch.name, "faces"), Path(scratch.name, "out")


def crossface(*arguments):
    variables = {"CROSSFACE_WEIGHTS": str(out / "weights")}
    command = [build / "crossface", *arguments]
    return subprocess.check_output(command, cwd=faces, env=variables, text=True)


def serve(weights, *options):
    variables = {"CROSSFACE_WEIGHTS": str(weights), "CROSSFACE_ADMIN_KEY": ADMIN_KEY}
    return Server(faces, *options, build=build, **variables)


def rows(manifest):
    with (faces / manifest).open() as file:
        return [row for row in csv.DictReader(file) if row["subject"] in NAMES]


def question(route, row, parts=None, **parameters):
    """A request with a picture, which goes into the archive."""
    eyes = ",".join(row[f"eye{eye}_{axis}"] for eye in "12" for axis in "xy")
    parts = parts or {"image": row["path"]}
    for path in parts.values():
        (out / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(faces / path, out / path)
    query = {"eyes": eyes} | ({"modality": row["modality"]} if "image" in parts else {})
    return {"path": f"/{route}?{urlencode(query | parameters)}", "parts": parts}


def enrol(daemon, row, **parameters):
    request = question("enroll", row, subject=NAMES[row["subject"]], **parameters)
    ask(daemon, request, out)


def fill(daemon):
    """Puts something into every table that outlasts a switch, and gives the keys that it made."""
    daemon.call("PUT", "/galleries/visitors")
    daemon.call("PUT", "/galleries/empty?keep_crops=false")
    gallery = rows("gallery.csv")
    for number, row in enumerate(gallery):
        metadata = {"badge": number, "site": {"doors": ["nörth", f"door-{number}"]}}
        details = {"template_metadata": '{"camera": 0.25}', "id": f"photo-{number}"}
        enrol(daemon, row, metadata=json.dumps(metadata), **details)
    enrol(daemon, rows("probe-nir.csv")[0], gallery="visitors")
    enrol(daemon, gallery[2], gallery="visitors")
    daemon.call("DELETE", f"/subjects/{quote(NAMES[gallery[2]['subject']])}?gallery=visitors")
    door = {"name": "door", "scope": "decide", "galleries": ["visitors"], "modality": "nir"}
    rules = {"live": False, "filter": {"badge": 1}, "expires": "2999-01-01T00:00:00Z"}
    lab = {"name": "lab", "scope": "decide"} | rules
    made = (door | {"rate": 500}, lab, {"name": "lost", "scope": "admin"})
    keys = {key["name"]: daemon.call("POST", "/keys", json.dumps(key).encode()) for key in made}
    daemon.call("DELETE", "/keys/lost")
    return {name: reply["key"] for name, reply in keys.items()}


def answered(daemon, requests):
    return [request | {"reply": ask(daemon, request, out)} for request in requests]


def write_database(name, db, weights, model):
    with serve(weights, "--db", db, "--model", model) as daemon:
        record = {"keys": fill(daemon), "lists": {path: read(daemon, path) for path in LISTS}}
        probes = rows("probe.csv")
        searches = [question("identify", row) for row in probes]
        searches.append(question("identify", probes[0], filter='{"site.doors": "door-1"}'))
        searches.append(question("identify", rows("probe-nir.csv")[0], gallery="visitors"))
        record["searches"] = answered(daemon, searches)
        time.sleep(2)  # for the searches' audit entries
        record["audit"] = daemon.call("GET", "/audit?limit=1000")["entries"]
        if name == "own-sqlite":
            daemon.call("POST", "/backup?name=backup.db")
    (out / f"{name}.json").write_text(json.dumps(record))


def write_databases(name, weights, model, new_database):
    write_database(f"{name}-sqlite", out / f"{name}-sqlite.db", weights, model)
    url = new_database()
    write_database(f"{name}-postgresql", url, weights, model)
    dump = subprocess.check_output(["pg_dump", "--no-owner", url], text=True).splitlines(True)
    portable = [line for line in dump if not line.startswith(("\\restrict", "\\unrestrict"))]
    (out / f"{name}-postgresql.sql").write_text("".join(portable))


def write_model(name, command):
    model = out / f"{name}.model"
    crossface(*command.split(), "-o", model)
    if "bands" in command:
        bands = rows("bands-probe.csv")[:2]
        parts = {f"image.{row['modality']}": row["path"] for row in bands}
        requests = [question("embed", bands[0], parts)]
    else:
        manifests = ("gallery.csv", "probe.csv", "probe-nir.csv")
        requests = [question("embed", rows(manifest)[0]) for manifest in manifests]
    with serve(out / "weights", "--db", f"{name}.db", "--model", model) as daemon:
        record = {"model": daemon.call("GET", "/model"), "embeddings": answered(daemon, requests)}
    model.with_suffix(".json").write_text(json.dumps(record))


def anonymous(member):
    if member.name.endswith(".reserve"):  # only zeros, and a daemon makes it again
        return None
    member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", 0
    return member


faces.mkdir()
crossface("synth", ".", "--people", "12", "--captures", "2")
crossface("synth", "crowd", "--people", "44", "--captures", "2")
crossface("synth", "few", "--people", "24", "--captures", "2")
pairs = (faces / "few/train.csv").read_text().splitlines(True)
(faces / "few/sketches.csv").write_text("".join(row for row in pairs if ",nir," not in row))
write_own_network(out / "weights")
write_tunable_network(out / "weights")
with postgres() as new_database:
    write_databases("basic", out / "weights", "basic", new_database)
    write_databases("own", out / "weights", "built-in", new_database)
    write_databases("makers", makers, "built-in", new_database)
for name, command in MODELS.items():
    write_model(name, command)
assert "and tuned" in crossface("inspect", out / "fusion.model"), "no branch was kept"
with tarfile.open(Path(__file__).with_name(f"{version}.tar.xz"), "w:xz") as archive:
    archive.add(out, ".", filter=anonymous)
