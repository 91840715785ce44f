"""GET /duplicates on made-up embeddings, in galleries with known duplicates."""

import base64
import json
import random
import struct
import tempfile
import time
import unittest
import urllib.error
from pathlib import Path

from tests.support.harness import Server, require_detector

RANDOM = random.Random(1)


def stranger():
    return [byte - 127.5 for byte in RANDOM.randbytes(model["dimension"])]


def near(values, noise):
    return [value + noise * other for value, other in zip(values, stranger(), strict=True)]


def add(gallery, people, modality="photo", **fields):
    """`people` are (subject, values); a template's id is its subject unless it is given."""
    lines = (
        {"subject": name, "id": name, "modality": modality, "model": model["id"]}
        | {"embedding": base64.b64encode(struct.pack(f"<{len(values)}f", *values)).decode()}
        | fields
        for name, values in people
    )
    daemon.call("POST", f"/import?gallery={gallery}", "\n".join(map(json.dumps, lines)).encode())


def crowd(gallery, count):
    people = {f"p{number}": stranger() for number in range(count)}
    add(gallery, people.items())
    return people


def listing(gallery, query="", key=None):
    path = f"/duplicates?gallery={gallery}&{query}"
    while not (page := daemon.call("GET", path, key=key))["complete"]:
        assert 0 <= page["progress"] <= 1
        time.sleep(0.05)
    return page


def pairs(gallery, query="", key=None):
    return [" ".join(pair["subjects"]) for pair in listing(gallery, query, key)["pairs"]]


def new_key(name, **options):
    return daemon.call("POST", "/keys", json.dumps({"name": name} | options).encode())["key"]


class Duplicates(unittest.TestCase):
    def refused(self, status, query, key=None):
        with self.assertRaises(urllib.error.HTTPError) as caught:
            daemon.call("GET", f"/duplicates?{query}", key=key)
        self.assertEqual(caught.exception.code, status)

    def test_a_small_gallery_is_answered_at_once(self):
        self.assertEqual(daemon.call("GET", "/duplicates")["pairs"], [])
        people = crowd("small", 40)
        add("small", [("far", near(people["p3"], 0.2))], metadata={"age": 30})
        add("small", [("close", near(people["p9"], 0.05))])
        add("small", [("close", near(people["p9"], 0.1))], id="close-2")
        page = daemon.call("GET", "/duplicates?gallery=small")
        first, second = page["pairs"]
        self.assertEqual((page["complete"], page["total"], page["next"]), (True, 2, None))
        self.assertEqual(first["templates"], ["p9", "close"])
        self.assertEqual(second["subjects"], ["p3", "far"])
        self.assertEqual(second["metadata"], [{}, {"age": 30}])
        self.assertEqual(second["modalities"], ["photo", "photo"])
        self.assertAlmostEqual(second["score"], 1.04**-0.5, delta=0.005)
        self.assertLess(first["false_match_chance"], second["false_match_chance"])
        self.assertLess(second["false_match_chance"], page["false_match_rate"])
        self.assertEqual(daemon.call("GET", "/audit?limit=1")["entries"][0]["gallery"], "small")

    def test_the_list_follows_every_kind_of_change(self):
        people = crowd("changing", 600)
        add("changing", [("a", near(people["p5"], 0.1)), ("b", near(people["p590"], 0.2))])
        self.assertEqual(pairs("changing"), ["p5 a", "p590 b"])
        add("changing", [("c", near(people["p5"], 0.15))])
        self.assertCountEqual(pairs("changing"), ["p5 a", "p5 c", "a c", "p590 b"])
        daemon.call("POST", "/subjects/p5/merge?gallery=changing&into=a")
        self.assertEqual(pairs("changing"), ["a c", "p590 b"])
        daemon.call("DELETE", "/subjects/p590?gallery=changing")
        daemon.call("PATCH", "/subjects/c?gallery=changing&new_name=d")
        self.assertEqual(pairs("changing"), ["a d"])
        daemon.call("PATCH", "/templates/p5?gallery=changing&subject=e")
        self.assertCountEqual(pairs("changing"), ["e a", "e d", "a d"])
        daemon.call("DELETE", "/galleries/changing")
        self.refused(404, "gallery=changing")
        crowd("changing", 3)
        self.assertEqual(pairs("changing"), [])

    def test_each_pair_of_modalities_has_its_own_scale(self):
        people, style = crowd("mixed", 300), stranger()
        add("mixed", [(f"s{n}", near(style, 0.25)) for n in range(200)], "sketch")
        add("mixed", [("drawn", near(people["p7"], 0.42))], "sketch")
        (pair,) = listing("mixed")["pairs"]
        self.assertEqual(pair["subjects"], ["p7", "drawn"])
        self.assertLess(pair["score"], 0.93)  # any two of those sketches score 0.94

    def test_pages_survive_merges_and_a_gallery_of_copies_stays_bounded(self):
        face = stranger()
        add("copies", [(f"c{number}", face) for number in range(300)])
        page = listing("copies", "limit=1000")
        self.assertTrue(299 <= page["total"] <= 8 * 300)
        seen = len(page["pairs"])
        while page["next"]:
            page = listing("copies", f"limit=1000&after={page['next']}")
            seen += len(page["pairs"])
        self.assertEqual(seen, page["total"])

        people = crowd("paged", 300)
        add("paged", [(f"a{n}", near(people[f"p{n}"], 0.05 * (n + 1))) for n in range(3)])
        cursor = listing("paged", "limit=1")["next"]
        daemon.call("POST", "/subjects/a0/merge?gallery=paged&into=p0")
        self.assertEqual(pairs("paged", f"after={cursor}"), ["p1 a1", "p2 a2"])
        self.refused(400, "gallery=paged&after=12")

    def test_a_higher_rate_lists_more(self):
        people = crowd("rates", 300)
        add("rates", [(f"a{n}", near(people[f"p{n}"], 0.35 + n / 50)) for n in range(20)])
        usual, loose = pairs("rates"), pairs("rates", "false_match_rate=0.5")
        self.assertLess(set(usual), set(loose))
        self.assertEqual(pairs("rates"), usual)

    def test_keys_see_only_what_they_may(self):
        first, second = stranger(), stranger()
        add("keyed", [("a", first), ("b", first), ("c", second)], metadata={"site": "north"})
        add("keyed", [("d", second)], metadata={"site": "south"})
        north = new_key("north", scope="search", filter={"site": "north"})
        self.assertCountEqual(pairs("keyed"), ["a b", "c d"])
        self.assertEqual(pairs("keyed", key=north), ["a b"])
        self.assertEqual(listing("keyed", key=north)["total"], 1)
        self.refused(403, "gallery=keyed", new_key("door", scope="decide"))
        self.refused(403, "gallery=keyed", new_key("other", scope="search", galleries=["small"]))


if __name__ == "__main__":
    require_detector()
    with tempfile.TemporaryDirectory(prefix="crossface-test-") as folder:
        options = "--db", "crossface.db", "--model", "basic"
        with Server(Path(folder), *options, CROSSFACE_ADMIN_KEY="k" * 32) as daemon:
            model = daemon.call("GET", "/model")
            unittest.main()
