"""A default door key on real faces: in random mixes of conditions by day, and turning by night."""

import base64
import csv
import io
import json
import random
import tempfile
import unittest
from pathlib import Path

from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from tests.support.harness import SHARED_WEIGHTS, Server, require_networks, skip

DATA, PEOPLE, ADMIN = SHARED_WEIGHTS.parent / "data", 30, "k" * 32


def pictures(manifest):
    with (DATA / manifest).open() as file:
        folder = (DATA / manifest).parent
        return [(row["subject"], folder / row["path"]) for row in csv.DictReader(file)]


def jpeg(image, quality=90):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    return file.getvalue()


def under_a_lamp(image, chance):
    """Of any colour and strength, seen by a camera that is mounted any way up."""
    level = chance.uniform(0.2, 1)
    gains = (1, chance.uniform(0.8, 1), chance.uniform(0.55, 1))
    image = image.point([round(value * level * gain) for gain in gains for value in range(256)])
    return image.rotate(90 * chance.randrange(4), expand=True)


def printed(image):
    """Paler and softer, with a margin, before a table."""
    sheet = ImageEnhance.Color(image.crop((60, 10, 390, 440)).resize((215, 280))).enhance(0.6)
    sheet = sheet.filter(ImageFilter.GaussianBlur(0.8)).point(lambda value: 30 + value * 0.85)
    scene = Image.open(DATA / "inputs/thing-coffee.jpg").resize((640, 480))
    scene.paste(ImageOps.expand(sheet, 8, "white"), (170, 90))
    return scene


def slanted(image, chance):
    width, height = image.size
    corners = [at + chance.uniform(-10, 10) for at in (0, 0, 0, height, width, height, width, 0)]
    return image.transform(image.size, Image.QUAD, corners, Image.BICUBIC)


def ask(*images):
    body = json.dumps({"image": [base64.b64encode(jpeg(one)).decode() for one in images]})
    return server.call("POST", "/identify", body.encode(), door)


def admitted(probes):
    return sum(ask(*images)["match"] == subject for subject, images in probes)


def turns():
    """Each person's night frames, by pose."""
    with (DATA / "rap3df/poses.tsv").open() as file:
        lines = csv.DictReader(file, delimiter="\t")
        poses = {f"{line['id']}-{line['code']}": line["pose"] for line in lines}
    seen = {}
    for subject, path in pictures("rap3df/probe.csv"):
        seen.setdefault(subject, {})[poses[path.stem]] = Image.open(path).copy()
    return [(who, views) for who, views in seen.items() if {"left", "right"} <= set(views)][:20]


class Light(unittest.TestCase):
    def setUp(self):
        self.chance = random.Random(1)
        listed = pictures("london/probe.csv")[:PEOPLE]
        self.people = [(who, Image.open(path).copy()) for who, path in listed]

    def test_people_pass_in_any_light(self):
        lit = [(who, [under_a_lamp(image, self.chance)]) for who, image in self.people]
        self.assertGreaterEqual(admitted(lit), PEOPLE - 3)

    def test_prints_stay_out_in_any_light(self):
        for who, image in self.people[:3]:
            reply = ask(printed(image))
            self.assertEqual((reply["match"], reply["liveness_test"]), (None, "texture"))
            self.assertIn("does not look live", reply["reason"])
            self.assertEqual(server.call("POST", "/identify", jpeg(printed(image)))["match"], who)
        lit = [(who, [under_a_lamp(printed(image), self.chance)]) for who, image in self.people]
        self.assertLessEqual(admitted(lit), 2)

    def test_by_night_a_head_that_turns_passes_and_a_flat_one_does_not(self):
        people = turns()
        turning = [(who, [views["left"], views["right"]]) for who, views in people]
        self.assertGreaterEqual(admitted(turning), 15)
        for _, views in people[:10]:
            reply = ask(*(slanted(views["left"], self.chance) for _ in range(5)))
            self.assertEqual((reply["match"], reply["liveness_test"]), (None, "turn"))
            self.assertIn("turn their head", reply["reason"])

    def test_the_trail_says_which_test_was_made(self):
        ask(self.people[0][1])
        ask(turns()[0][1]["left"])
        entries = server.call("GET", "/audit?limit=2")["entries"]
        self.assertEqual([entry["liveness_test"] for entry in entries], ["turn", "texture"])
        self.assertEqual(entries[0]["outcome"], "not_live")


require_networks()
if not DATA.is_dir():
    skip("needs the research sets in ../shared")
variables = {"CROSSFACE_ADMIN_KEY": ADMIN, "CROSSFACE_WEIGHTS": str(SHARED_WEIGHTS)}
with (
    tempfile.TemporaryDirectory() as folder,
    Server(Path(folder), "--db", "gallery.db", **variables) as server,
):
    gallery = pictures("london/gallery.csv")[:PEOPLE] + pictures("rap3df/gallery.csv")
    for subject, path in gallery:
        server.call("POST", f"/enroll?subject={subject}", path.read_bytes())
    door = server.call("POST", "/keys?name=door&scope=decide")["key"]
    unittest.main()
