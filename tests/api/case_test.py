"""A witness's description as a filter, stored templates as probes, and several galleries."""

import json
import tempfile
import unittest
import urllib.request
from pathlib import Path
from urllib.parse import urlencode

from tests.support.harness import ApiTest, Server, random_embedding

NORTH = {
    "young": {"age": 25, "unit": "a", "marks": ["scar", "tattoo"]},
    "old": {"age": 60.5, "unit": "a", "marks": ["scar"], "badge": {"red": True}},
    "blank": {"age": None, "unit": "a", "marks": []},
    "vague": {"age": "unknown", "unit": "b"},
    "bare": {},
}


def embedding(name):
    return random_embedding(name, model["dimension"])


def post(path, key=None, **fields):
    return daemon.call("POST", path, json.dumps(fields).encode(), key)


def get(path, key=None, **query):
    return daemon.call("GET", f"{path}?{urlencode(query)}", None, key)


def enrol(gallery, people):
    common = {"model": model["id"], "modality": "photo"}
    lines = (
        common | {"id": name, "subject": name, "embedding": embedding(name), "metadata": metadata}
        for name, metadata in people.items()
    )
    daemon.call("POST", f"/import?gallery={gallery}", "\n".join(map(json.dumps, lines)).encode())


def identify(name, key=None, **fields):
    return post("/identify", key, embedding=embedding(name), modality="photo", **fields)


def new_key(name, scope="search", **options):
    return post("/keys", name=name, scope=scope, **options)["key"]


def counts(reply):
    return reply["gallery_size"], reply["subjects_searched"], reply["left_out_missing"]


class Case(ApiTest):
    def test_people_left_out_for_lack_of_a_field_are_counted(self):
        for conditions, expected in (
            (None, (5, 5, 0)),
            ({"age": {"lt": 40}}, (5, 1, 3)),
            ({"age": {"lt": 40, "or_missing": True}}, (5, 4, 0)),
            ({"age": {"lt": 40}, "unit": "a"}, (5, 1, 2)),
            ({"marks": {"ne": "tattoo"}}, (5, 1, 3)),
        ):
            self.assertEqual(counts(identify("x", gallery="north", filter=conditions)), expected)

    def test_counts_follow_merges_and_erasures(self):
        enrol("changing", {name: {} for name in "abcd"})
        search = {"gallery": "changing", "filter": {"age": 1}}
        self.assertEqual(counts(identify("x", **search)), (4, 0, 4))
        post("/subjects/a/merge", gallery="changing", into="b")
        daemon.call("PATCH", "/templates/c?gallery=changing&subject=b")
        daemon.call("DELETE", "/subjects/d?gallery=changing")
        self.assertEqual(counts(identify("x", **search)), (1, 0, 1))

    def test_a_key_counts_only_its_own_people(self):
        key = new_key("unit", galleries=["north"], filter={"unit": {"ne": "b"}})
        self.assertEqual(counts(identify("x", key)), (3, 3, 0))
        self.assertEqual(counts(identify("x", key, filter={"age": {"lt": 40}})), (3, 1, 1))
        listed = get("/fields", key)
        self.assertEqual(listed["subjects"], 3)
        self.assertNotIn("unknown", json.dumps(listed))
        self.refused(404, "no such template", post, "/identify", key, template="vague")
        self.refused(403, "south", get, "/fields", key, gallery="south")

    def test_fields_are_summed_up(self):
        fields = {field.pop("name"): field for field in get("/fields", gallery="north")["fields"]}
        self.assertEqual(list(fields), ["unit", "age", "marks", "badge.red"])
        age = [fields["age"][name] for name in ("type", "subjects", "min", "max", "distinct")]
        self.assertEqual(age, ["number", 3, 25, 60.5, 3])
        marks = [(one["value"], one["subjects"]) for one in fields["marks"]["values"]]
        self.assertEqual((fields["marks"]["subjects"], marks), (2, [("scar", 2), ("tattoo", 1)]))
        self.assertEqual(fields["badge.red"]["type"], "boolean")
        self.refused(404, "gallery", get, "/fields", gallery="nowhere")

    def test_a_listed_number_finds_its_subject(self):
        numbers = (2**53 - 1, 0.1 + 0.2, 1 / 3, -1e-300, 1.7976931348623157e308, 0.1)
        enrol("numbers", {f"p{n}": {"n": number} for n, number in enumerate(numbers)})
        (field,) = get("/fields", gallery="numbers")["fields"]
        self.assertEqual({one["value"] for one in field["values"]}, set(numbers))
        everyone = {"n": {"gte": field["min"], "lte": field["max"]}}
        self.assertEqual(identify("x", gallery="numbers", filter=everyone)["searched"], 6)

    def test_a_search_takes_64_long_names(self):
        names = [f"{number:0>200}" for number in range(64)]
        for name in names:
            daemon.call("PUT", f"/galleries/{name}")
        self.assertEqual(identify("x", galleries=",".join(names))["searched"], 0)
        self.refused(413, "1024", identify, "x", galleries="north," + "n" * 1025)

    def test_fields_are_bounded(self):
        wide = {f"f{number}": 1 for number in range(600)}
        enrol("wide", {f"p{n}": wide | {"z": min(n, 55)} for n in range(60)} | {"q": {"z": -1}})
        listed = get("/fields", gallery="wide")
        first, *rest = listed["fields"]
        self.assertEqual((len(rest), listed["fields_left_out"]), (255, True))
        self.assertEqual({field["values"][0]["subjects"] for field in rest}, {60})
        self.assertEqual((first["min"], first["distinct"], len(first["values"])), (-1, 57, 50))
        self.assertEqual(first["values"][0], {"value": 55, "subjects": 5})

    def test_a_template_stands_in_for_a_picture(self):
        stored = post("/identify", template="old", gallery="north")
        self.assertEqual(stored, identify("old", gallery="north"))
        across = {"template": "old", "template_gallery": "north", "gallery": "south"}
        self.assertEqual(post("/identify", **across), identify("old", gallery="south"))
        self.assertFalse(post("/verify", subject="s1", **across)["match"])
        same = post("/verify", gallery="north", template="old", reference_template="old")
        self.assertTrue(same["match"])
        used = get("/audit", gallery="north", subject="old", action="verify")["entries"]
        self.assertEqual([entry["outcome"] for entry in used], ["template_used"] * 3)
        self.assertEqual(post("/identify", template="s1", galleries="north,south")["match"], "s1")
        for status, words, fields in (
            (400, "template_gallery", {"galleries": "north,both"}),
            (400, "one or the other", {"gallery": "north", "embedding": embedding("x")}),
            (400, "modality", {"gallery": "north", "modality": "sketch"}),
            (404, "template", {"gallery": "south"}),
        ):
            self.refused(status, words, post, "/identify", template="old", **fields)
        south = new_key("south", galleries=["south"])
        self.refused(403, "template_gallery", post, "/identify", south, **across)

    def test_several_galleries_are_searched_as_one(self):
        for options in ({}, {"filter": {"age": {"exists": False}}}, {"classifier": "sparse"}):
            apart = identify("s1", galleries=["north", "south", "north"], **options)
            whole = identify("s1", gallery="both", **options)
            self.assertEqual((apart["match_gallery"], counts(apart)), ("south", counts(whole)))
            self.assertAlmostEqual(apart["threshold"], whole["threshold"], 4)
            for one, other in zip(apart["candidates"], whole["candidates"], strict=True):
                self.assertEqual(one["subject"], other["subject"])
                self.assertEqual(one["gallery"], "north" if one["subject"] in NORTH else "south")
        self.refused(404, "nowhere", identify, "x", galleries="north,nowhere")
        self.refused(400, "not both", identify, "x", galleries="north", gallery="south")
        self.refused(413, "64", identify, "x", galleries=list(map(str, range(65))))

    def test_each_gallery_is_audited_and_a_decision_is_one_event(self):
        key = new_key("pair", galleries=["north", "south"])
        self.refused(403, "both", identify, "x", key, galleries="north,both")
        headers = {"Authorization": f"Bearer {key}"}
        request = urllib.request.Request(f"{daemon.url}/events", headers=headers)
        with urllib.request.urlopen(request, timeout=60) as stream:
            for name in ("x", "s1"):
                identify(name, key, galleries="north,south")
            events = (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))
            self.assertEqual([next(events)["match"] for _ in "ab"], [None, "s1"])
        entries = daemon.call("GET", "/audit?key=pair&action=identify&limit=4")["entries"]
        self.assertEqual(
            {(entry["gallery"], entry["outcome"], entry["subject"]) for entry in entries},
            {
                ("north", "no_match", None),
                ("south", "no_match", None),
                ("north", "searched", None),
                ("south", "match", "s1"),
            },
        )

    def test_a_key_with_one_gallery_need_not_name_it(self):
        key = new_key("own", "admin", galleries=["own"])
        reply = post("/enroll", key, subject="a", embedding=embedding("a"))
        self.assertEqual(reply["gallery"], "own")
        self.assertEqual(get("/subjects/a", key)["template_count"], 1)
        self.assertEqual(get("/export", key)["subject"], "a")
        self.assertEqual(daemon.call("DELETE", "/subjects/a", None, key)["deleted_subjects"], 1)

    def test_a_door_learns_no_more_than_the_match(self):
        key = new_key("door", "decide", live=False)
        self.refused(403, "template", post, "/identify", key, template="old", gallery="north")
        self.refused(403, "scope", get, "/fields", key)


OPTIONS = "--db", "crossface.db", "--model", "basic"
with (
    tempfile.TemporaryDirectory() as folder,
    Server(Path(folder), *OPTIONS, CROSSFACE_ADMIN_KEY="k" * 32) as daemon,
):
    model = daemon.call("GET", "/model")
    south = {f"s{number}": {} for number in range(20)}
    enrol("north", NORTH)
    enrol("south", south)
    enrol("both", NORTH | south)
    unittest.main()
