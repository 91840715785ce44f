"""A model that knows further modalities still tells each from the picture, or asks."""

import csv
import shutil
import unittest
import urllib.error

from PIL import Image, ImageFilter, ImageOps

from tests.support.harness import Daemon

PEOPLE = 12


def add_modality(daemon, name, convert):
    """Makes it from the infrared pictures, and lists it for training."""
    shutil.copytree(daemon.faces / "nir", daemon.faces / name)
    for path in (daemon.faces / name).glob("*/*.jpg"):
        convert(Image.open(path)).save(path)
    manifest = daemon.faces / "train.csv"
    night = [row for row in manifest.read_text().splitlines(True) if row.startswith("nir/")]
    with manifest.open("a") as file:
        file.writelines(row.replace("nir", name) for row in night)


def told(daemon, modality, route="embed?modality=auto"):
    """The modality that the daemon gives to each picture of a person whom it has not seen."""
    kind = modality if modality in ("photo", "sketch") else "nir"
    manifest = {"photo": "gallery", "sketch": "probe", "nir": "probe-nir"}[kind]
    answers = set()
    for row in csv.DictReader((daemon.faces / f"{manifest}.csv").read_text().splitlines()):
        eyes = ",".join(row[f"eye{eye}_{axis}"] for eye in "12" for axis in "xy")
        picture = (daemon.faces / row["path"].replace(kind, modality)).read_bytes()
        try:
            answers.add(daemon.call("POST", f"/{route}&eyes={eyes}", picture)["modality"])
        except urllib.error.HTTPError as error:
            answers.add("asked" if b'"modality: is required as' in error.read() else error.code)
    return answers


def trained_with(name, convert):
    daemon = Daemon(PEOPLE)
    add_modality(daemon, name, convert)
    return daemon.with_model("train", "train.csv", "--features", "gradient", "--detector", "none")


class Descriptions(unittest.TestCase):
    def test_a_fourth_modality_is_told_by_its_cues(self):
        def warm(image):
            return ImageOps.invert(image).filter(ImageFilter.GaussianBlur(4))

        with trained_with("thermal", warm) as daemon:
            for modality in ("photo", "sketch", "nir", "thermal"):
                self.assertEqual(told(daemon, modality), {modality})

    def test_only_pictures_that_could_be_either_need_a_name(self):
        with trained_with("swir", lambda image: image) as daemon:
            self.assertEqual(told(daemon, "photo", "identify?top_k=1"), {"photo"})
            self.assertEqual(told(daemon, "sketch"), {"sketch"})
            self.assertEqual(told(daemon, "swir"), {"asked"})
            self.assertEqual(told(daemon, "swir", "embed?modality=swir"), {"swir"})


unittest.main()
