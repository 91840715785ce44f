"""A client that uses /layout and derive_id enrols a folder exactly as `crossface import` does."""

import hashlib
import json
import os
import shutil
import subprocess
import unittest
from urllib.error import HTTPError
from urllib.parse import urlencode

from tests.support.harness import BUILD, Daemon, require_detector


def id_of_release_0_1_0(**parts):
    """Galleries hold ids made so, which later releases must go on making."""
    content = b"".join(b"%s %d\n%s" % (name.encode(), len(v), v) for name, v in parts.items())
    return hashlib.blake2b(content, digest_size=16).hexdigest()


def run_import(source, gallery):
    command = [BUILD / "crossface", "import", source, "--url", daemon.url, "--gallery", gallery]
    return subprocess.check_output(command, env=os.environ | {"CROSSFACE_KEY": daemon.key}).decode()


def enrol(file, **fields):
    return daemon.call("POST", f"/enroll?derive_id=true&{urlencode(fields)}", file.read_bytes())


class Layout(unittest.TestCase):
    def assert_refused(self, words, path, body):
        with self.assertRaises(HTTPError) as raised:
            daemon.call("POST", path, body)
        with raised.exception as reply:
            self.assertIn(words, json.load(reply)["error"]["message"])

    def test_a_folder_is_enrolled_once_in_either_order(self):
        folder = daemon.folder / "folder"
        names = ["Photos/Zoe\u0308 /1.JPG", "Photos/b/1.jpg", "Photos/.hidden/1.jpg", "notes.txt"]
        for person, name in enumerate(names, 1):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(daemon.face("photo", person), folder / name)
        listing = "\ufeff" + "".join(f"./{name}\r\n" for name in names)
        pictures = daemon.call("POST", "/layout", listing.encode())["pictures"]
        self.assertEqual([picture["subject"] for picture in pictures], ["Zo\u00eb", "b"])

        def enrol_all(gallery):
            return [
                enrol(folder / p["path"], subject=p["subject"], modality="photo", gallery=gallery)
                for p in pictures
            ]

        first = enrol_all("api")[1]
        image = daemon.face("photo", 2).read_bytes()
        expected = id_of_release_0_1_0(subject=b"b", modality=b"photo", image=image)
        self.assertEqual((first["id"], first["repeated"]), (expected, False))
        self.assertIn("0 enrolled, 2 already there", run_import(folder, "api"))

        self.assertIn("2 enrolled", run_import(folder, "cli"))
        daemon.call("PATCH", "/subjects/b?gallery=cli&new_name=c")
        again = [(reply["subject"], reply["repeated"]) for reply in enrol_all("cli")]
        self.assertEqual(again, [("Zo\u00eb", True), ("c", True)])

    def test_eye_points_are_part_of_the_id(self):
        run_import(daemon.faces / "gallery.csv", "marked")
        row = (daemon.faces / "gallery.csv").read_text().splitlines()[1].split(",")
        fields = {"subject": row[1], "gallery": "marked"}
        self.assertTrue(enrol(daemon.faces / row[0], eyes=",".join(row[-4:]), **fields)["repeated"])
        self.assertFalse(enrol(daemon.faces / row[0], **fields)["repeated"])

    def test_refusals_name_the_cause(self):
        for words, listing in {
            "no pictures": b"notes.txt",
            "different depths": b"a.jpg\nb/c.jpg",
            "unknown modality 'thermal'": b"thermal/a/1.jpg",
            "line 2 is not UTF-8": b"a.jpg\n\xff.jpg",
            "limit of 4096 bytes": b"./" + b"a" * 5000 + b".jpg",
            "limit of 500000 files": b"a.txt\n" * 500_001,
        }.items():
            self.assert_refused(words, "/layout", listing)
        picture, path = daemon.face("photo", 1).read_bytes(), "/enroll?subject=a&derive_id=true"
        for other in ("id=1", "modality=auto"):
            self.assert_refused("derive_id: cannot", f"{path}&{other}", picture)
        daemon.call("POST", path, picture)
        self.assert_refused("a different template", f"{path}&metadata=%7B%22a%22:1%7D", picture)


require_detector()
with Daemon(people=4) as daemon:
    unittest.main()
