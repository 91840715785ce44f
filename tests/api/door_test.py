"""Day and night, passages, door rules and events, on drawn faces and with no liveness networks."""

import base64
import io
import json
import os
import time
import unittest
import urllib.error
import urllib.request
from datetime import datetime, timedelta, timezone

from PIL import Image, ImageOps

from tests.support.harness import Daemon, Server, postgres, require_detector

PEOPLE = 8


def png(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def photo(person, capture=1):
    return daemon.face("photo", person, capture).read_bytes()


def from_afar(person, mode="RGB"):
    return png(ImageOps.expand(Image.open(daemon.face("photo", person)), 40, "grey").convert(mode))


def frames(*pictures):
    return json.dumps({"image": [base64.b64encode(one).decode() for one in pictures]}).encode()


def new_key(name, scope="decide", **options):
    body = json.dumps({"name": name, "scope": scope, **options}).encode()
    return daemon.call("POST", "/keys", body)["key"]


def identify(body, key=None, query=""):
    return daemon.call("POST", f"/identify?{query}", body, key)


def listen(server, key, **headers):
    headers["Authorization"] = f"Bearer {key}"
    request = urllib.request.Request(f"{server.url}/events", headers=headers)
    return urllib.request.urlopen(request, timeout=60)


def next_event(stream):
    return next(json.loads(line[5:]) for line in stream if line.startswith(b"data:"))


class Door(unittest.TestCase):
    def refused(self, status, words, *request):
        with self.assertRaises(urllib.error.HTTPError) as caught:
            daemon.call(*request)
        self.assertEqual(caught.exception.code, status)
        self.assertIn(words, json.load(caught.exception)["error"]["message"])

    def test_the_picture_tells_its_modality_unless_the_caller_does(self):
        for modality in ("photo", "sketch", "nir"):
            picture = daemon.face(modality, 1).read_bytes()
            self.assertEqual(identify(picture)["modality"], modality)
        self.assertEqual(identify(photo(1), query="modality=nir")["modality"], "nir")
        key = new_key("dusk", modality="nir", live=False)
        for query in ("", "modality=nir", "modality=auto"):
            self.assertEqual(identify(photo(1), key, query), {"match": "1", "modality": "photo"})

    def test_a_door_does_not_choose_its_modality(self):
        key = new_key("chooser", live=False)
        for kind in ("photo", "nir"):
            for named in ("photo", "sketch", "nir"):
                reply = identify(daemon.face(kind, 1).read_bytes(), key, f"modality={named}")
                self.assertEqual(reply["modality"], kind)
        self.refused(400, "sketch", "POST", "/identify?modality=xray", photo(1), key)

    def test_a_key_has_a_rate_of_its_own(self):
        strict = new_key("strict", live=False, false_match_rate=1e-12)
        for key, match in ((new_key("usual", live=False), "1"), (strict, None)):
            self.assertEqual(identify(photo(1, 2), key)["match"], match)
            verified = daemon.call("POST", "/verify?subject=1", photo(1, 2), key)
            self.assertEqual(verified["match"], bool(match))
        self.assertEqual(daemon.call("GET", "/whoami", key=strict)["false_match_rate"], 1e-12)
        self.refused(403, "may not", "POST", "/identify?false_match_rate=0.5", photo(1), strict)
        self.refused(
            400, "false_match_rate", "POST", "/keys?name=a&scope=decide&false_match_rate=0"
        )
        analyst = new_key("analyst", "search", false_match_rate=0.2)
        for query, rate in (("", 0.2), ("false_match_rate=0.3", 0.3)):
            self.assertEqual(identify(photo(1), analyst, query)["false_match_rate"], rate)

    def test_eye_points_on_no_face_give_candidates_and_no_match(self):
        noise, eyes = png(Image.effect_noise((400, 400), 40)), "modality=photo&eyes=150,160,250,160"
        reply = identify(noise, query=eyes)
        self.assertEqual((reply["match"], len(reply["candidates"])), (None, PEOPLE))
        self.assertIn("no face is seen", reply["reason"])

    def test_a_passage_has_one_answer(self):
        blank = png(Image.new("L", (100, 100), 90))
        reply = identify(frames(photo(1), blank, photo(1, 2)))
        self.assertEqual((reply["match"], reply["frames"]), ("1", 2))
        self.assertTrue(daemon.call("POST", "/verify?subject=1", frames(photo(1), blank))["match"])
        mixed = frames(photo(1), photo(2), photo(3))
        self.assertIsNone(identify(mixed, query="threshold=0")["match"])
        self.assertFalse(daemon.call("POST", "/verify?subject=1&threshold=0", mixed)["match"])
        self.refused(422, "any of the 2", "POST", "/identify", frames(blank, blank))
        self.refused(422, "frame 2", "POST", "/identify", frames(blank, photo(1)[:100]))
        self.refused(413, "32 frames", "POST", "/identify", frames(*[blank] * 33))
        self.refused(400, "eyes", "POST", "/identify?eyes=1,1,9,9", frames(blank, blank))
        self.refused(400, "base64", "POST", "/identify", b'{"image": [1]}')
        self.refused(400, "image", "POST", "/enroll?subject=x", frames(blank, blank))

    def test_each_frame_may_bring_its_eye_points(self):
        template = identify(photo(1))["candidates"][0]["template"]
        headers = {"Authorization": f"Bearer {daemon.key}"}
        request = urllib.request.Request(f"{daemon.url}/templates/{template}/crop", headers=headers)
        with urllib.request.urlopen(request) as reply:
            crop, eyes = reply.read(), reply.headers["X-Eyes"]
        alone = identify(crop, query=f"frame_eyes={eyes}")
        self.assertEqual((alone["match"], alone["face"]["from_eyes"]), ("1", True))
        both = identify(frames(photo(1), crop), query=f"frame_eyes=;{eyes}")
        self.assertEqual((both["match"], both["frames"]), ("1", 2))
        exact = ",".join(f"{float(number):.15f}" for number in eyes.split(","))
        longest = identify(frames(*[crop] * 32), query=f"frame_eyes={';'.join([exact] * 32)}")
        self.assertEqual(longest["frames"], 32)
        self.refused(400, "each image", "POST", f"/identify?frame_eyes={eyes}", frames(crop, crop))
        self.refused(400, "four numbers", "POST", "/identify?frame_eyes=;1,2", frames(crop, crop))

    def test_a_door_stays_shut_where_liveness_cannot_be_judged(self):
        day, night = new_key("day"), new_key("night", modality="nir", live_at_night=False)
        for key, picture, words in (
            (day, from_afar(1), "lacks the networks"),
            (night, from_afar(1), "lacks the networks"),
            (day, from_afar(1, "L"), "turn their head"),
            (night, frames(from_afar(1), from_afar(1, "L")), "lacks the networks"),
        ):
            reply = identify(picture, key)
            self.assertIsNone(reply["match"])
            self.assertIn(words, reply["reason"])
        known, unknown = (
            daemon.call("POST", f"/verify?subject={name}", from_afar(1), day) for name in "1x"
        )
        self.assertEqual((known, known["match"]), (unknown, False))
        untested = identify(from_afar(1, "L"), night)
        self.assertEqual(("reason" in untested, untested["liveness_test"]), (False, None))
        still = identify(frames(*[from_afar(1, "L")] * 3), new_key("dark", modality="nir"))
        self.assertEqual((still["match"], still["liveness_test"]), (None, "turn"))
        asked = identify(from_afar(1), query="liveness=true")
        self.assertEqual((asked["match"], asked["liveness"]["score"]), ("1", None))

    def test_a_turn_by_night_follows_live_unless_it_is_given(self):
        cases = (({}, True), ({"live": False}, False), ({"live_at_night": False}, False))
        for number, (options, turns) in enumerate(cases):
            key = daemon.call("GET", "/whoami", key=new_key(f"turn-{number}", **options))
            self.assertEqual((key["live"], key["live_at_night"]), ("live" not in options, turns))
        for rules in ("scope=decide&live=false", "scope=search"):
            self.refused(400, "live=true", "POST", f"/keys?name=a&live_at_night=true&{rules}")

    def test_a_key_matches_only_within_its_filter(self):
        key = new_key("odd", live=False, filter={"odd": 1})
        for person, inside in ((1, True), (2, False)):
            self.assertEqual(identify(photo(person), key)["match"], "1" if inside else None)
            reply = daemon.call("POST", f"/verify?subject={person}", photo(person), key)
            self.assertEqual(reply, {"match": inside, "modality": "photo"})
        guard = new_key("guard", "search", filter={"odd": 1})
        self.assertEqual(identify(photo(2), guard, 'filter={"odd":0}')["searched"], 0)
        self.refused(400, "filter", "POST", '/keys?name=a&scope=decide&filter={"a":{}}')

    def test_a_door_is_told_the_gallery_of_its_match_and_no_counts(self):
        key = new_key("wings", live=False, filter={"odd": {"ne": 0, "or_missing": True}})
        expected = {"match": "1", "match_gallery": "default", "modality": "photo"}
        self.assertEqual(identify(photo(1), key, "galleries=default"), expected)

    def test_a_key_expires(self):
        self.refused(400, "passed", "POST", "/keys?name=a&scope=admin&expires=2001-01-01T00:00:00Z")
        end = datetime.now(timezone.utc) + timedelta(seconds=1.5)
        key = new_key("brief", "admin", expires=end.isoformat())
        self.refused(409, "last admin", "DELETE", "/keys/admin")
        time.sleep(max((end - datetime.now(timezone.utc)).total_seconds(), 0))
        self.refused(401, "expired", "GET", "/whoami", None, key)

    def test_events_stay_within_galleries_and_resume(self):
        daemon.call("POST", "/enroll?gallery=annex&subject=guest", photo(3))
        key = new_key("annex", "search", galleries=["annex"])
        with listen(daemon, key) as stream:
            identify(photo(1))
            identify(photo(3), query="gallery=annex")
            first = next_event(stream)
        self.assertEqual((first["key"], first["match"]), ("admin", "guest"))
        daemon.call("POST", "/verify?gallery=annex&subject=guest&threshold=1", photo(4))
        with listen(daemon, key, **{"Last-Event-ID": first["id"]}) as stream:
            second = next_event(stream)
        self.assertEqual((second["outcome"], second["match"]), ("no_match", None))
        self.refused(403, "default", "GET", "/events?galleries=default", None, key)

    def test_each_face_and_each_unknown_badge_is_one_event(self):
        daemon.call("POST", "/enroll?gallery=east&subject=east", photo(1))
        daemon.call("PUT", "/galleries/west")
        key = new_key("crowded", live=False, galleries=["east", "west"])
        faces = [Image.open(daemon.face("photo", person)) for person in (2, 1, 3)]
        crowd = Image.new("RGB", (3 * faces[0].width, faces[0].height))
        for place, face in enumerate(faces):
            crowd.paste(face, (place * face.width, 0))
        with listen(daemon, daemon.key) as stream:
            reply = identify(png(crowd), key, "face=all&galleries=west,east")
            daemon.call("POST", "/verify?gallery=east&subject=nobody", photo(1), key)
            events = [next_event(stream) for _ in range(4)]
        matches = [face["match"] for face in reply["faces"]]
        self.assertCountEqual(matches, ["east", None, None])
        self.assertEqual([event["match"] for event in events], [*matches, None])
        self.assertEqual((events[3]["action"], events[3]["outcome"]), ("verify", "no_match"))

    def test_events_cross_a_cluster_and_end_with_the_daemon(self):
        with postgres() as new_database:
            options, key = ("--db", new_database(), "--model", "basic"), "k" * 32
            folders = [daemon.folder / name for name in "ab"]
            for folder in folders:
                folder.mkdir()
            with Server(folders[0], *options, CROSSFACE_ADMIN_KEY=key) as camera:
                camera.call("POST", "/enroll?subject=far", photo(1))
                with Server(folders[1], *options) as guard:
                    stream = listen(guard, key)
                    camera.call("POST", "/verify?subject=far", photo(1))
                    self.assertEqual(next_event(stream)["match"], "far")
                with stream:
                    self.assertNotIn(b"data:", b"".join(stream))


require_detector()
os.environ["CROSSFACE_WEIGHTS"] = os.devnull
with Daemon(PEOPLE) as daemon:
    for number in range(1, PEOPLE + 1):
        query = f'subject={number}&metadata={{"odd":{number % 2}}}'
        daemon.call("POST", f"/enroll?{query}", photo(number))
    unittest.main()
