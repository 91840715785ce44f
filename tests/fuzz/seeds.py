"""Usage: seeds.py CROSSFACE FOLDER. Writes the first inputs of each target to FOLDER/TARGET."""

import json
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
FORM = "--b\r\nContent-Disposition: form-data; name={}\r\nContent-Type: text/plain\r\n\r\n{}\r\n"
REQUESTS = [
    "POST /identify?modality=sketch&top_k=5&eyes=1,2,3.5,4&threshold=0.5\n\n\xff\xd8\xff",
    'POST /identify\napplication/json\n{"filter": {"a": {"in": [1e3, true]}}, "eyes": [1,2,3,4]}',
    'POST /verify\n\n{"image.nir": "data:image/png;base64,AAAA", "subject": "\\ud83d\\ude00"}',
    "POST /enroll\napplication/x-www-form-urlencoded\nsubject=a+b%2F&metadata={}&image=AA%3D%3D",
    'POST /enroll\nmultipart/form-data; boundary="b"; charset=utf-8\n'
    + FORM.format('"subject"', "a")
    + FORM.format('image; filename="a.jpg"', "GIF89a")
    + "--b--\r\n",
    'PATCH /subjects/a%20b?replace=true\n\n{"metadata": {"a": null, "b": [{"c": -0.5}]}}',
    'POST /keys\n\n{"name": "door", "scope": "decide", "galleries": ["a", "b"], "rate": 2}',
    "GET /templates/a/crop?band=nir&gallery=%C3%A9\n\n",
    'POST /import\n\n{"subject": "a", "embedding": "AAAAAA==", "created": "2030-01-31T12:00:00Z"}',
]
MODELS = [
    ("train", "ldsr", "intensity"),
    ("train", "kdsr", "intensity"),
    ("train", "lda", "lbp"),
    ("train", "lda", "gradient"),
    ("bands-train", "rtpp", "intensity"),
]


def manifests(faces):
    for name in ("train", "bands-train"):
        text = "".join((faces / f"{name}.csv").read_text().splitlines(keepends=True)[:5])
        yield text.encode()
        yield ("A title\r\n" + text.replace(",", ";").replace("\n", "\r\n")).encode("utf-8-sig")
        yield text.replace(",", "\t").replace("subject-001", '"a ""b"""').encode("utf-16")


def models(crossface, faces):
    path = faces / "seed.model"
    for manifest, method, features in MODELS:
        options = ["--method", method, "--features", features, "-o", path]
        subprocess.run([crossface, "train", faces / f"{manifest}.csv", *options], **QUIET)
        file = path.read_bytes()
        end = 24 + struct.unpack_from("<I", file, 20)[0]
        header = json.loads(file[24:end]) | {"notes": {}}
        yield json.dumps(header, separators=",:").encode() + b"\0" + file[end:-32]
    yield file


def write(folder, inputs):
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(inputs):
        (folder / f"seed-{number}").write_bytes(content)


QUIET = {"check": True, "stdout": subprocess.DEVNULL}
crossface, corpus = sys.argv[1], Path(sys.argv[2])
with tempfile.TemporaryDirectory() as scratch:
    subprocess.run([crossface, "synth", scratch, "--people", "6", "--captures", "2"], **QUIET)
    write(corpus / "manifest", manifests(Path(scratch)))
    write(corpus / "model", models(crossface, Path(scratch)))
write(corpus / "request", (request.encode("latin-1") for request in REQUESTS))
shutil.copytree(TESTS / "image/samples", corpus / "picture", dirs_exist_ok=True)
