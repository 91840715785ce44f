"""CompreFace's own Python SDK against the daemon, and the routes that it does not call."""

import io
import json
import math
import sys
import unittest
import urllib.error
import urllib.request
import uuid

from PIL import Image

from tests.support.harness import SOURCE, Daemon, Server, require_detector, require_modules

sys.path.insert(0, str(SOURCE / ".deps/compreface"))
require_modules("compreface")
require_detector()

from compreface import CompreFace  # noqa: E402


def photo(person):
    return str(daemon.face("photo", person))


def send(method, path, key, body=None, prefix="/api/v1/recognition/"):
    url = daemon.url + prefix + path
    request = urllib.request.Request(url, body, {"x-api-key": key} if key else {}, method=method)
    try:
        with urllib.request.urlopen(request) as reply:
            return reply.status, reply.read()
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)["code"]


def cut_out(person, box):
    file = io.BytesIO()
    corners = (box[name] for name in ("x_min", "y_min", "x_max", "y_max"))
    Image.open(photo(person)).crop(tuple(corners)).save(file, "PNG")
    return file.getvalue()


class Sdk(unittest.TestCase):
    def new_key(self, scope):
        """Each test has a gallery, which is its keys' collection."""
        name = self.id()
        query = f"name={name}-{scope}&scope={scope}&galleries={name}&live=false"
        return daemon.call("POST", f"/keys?{query}")["key"]

    def setUp(self):
        self.client, self.key = CompreFace(*daemon.url.rsplit(":", 1)), self.new_key("enroll")
        self.recognition = self.client.init_face_recognition(self.key)
        self.faces = self.recognition.get_face_collection()
        self.subjects = self.recognition.get_subjects()
        self.ann, self.bo = (
            self.faces.add(photo(person), name)["image_id"]
            for person, name in ((1, "Ann"), (2, "Bo"))
        )

    def test_recognises_verifies_and_detects(self):
        options = {"prediction_count": 2, "face_plugins": "landmarks,age", "status": True}
        (face,) = self.recognition.recognize(photo(1), options)["result"]
        self.assertEqual(
            [(one["subject"], one["similarity"] >= 0.6) for one in face["subjects"]],
            [("Ann", True), ("Bo", False)],
        )
        self.assertEqual(len(face["landmarks"]), 5)
        (detected,) = self.client.init_face_detection(self.key).detect(photo(1))["result"]
        self.assertEqual(detected["box"], face["box"])
        pairs = self.client.init_face_verification(self.key)
        for person in (1, 2):
            (by_example,) = self.faces.verify(photo(person), self.ann)["result"]
            (by_picture,) = pairs.verify(photo(1), photo(person))["result"][0]["face_matches"]
            for one in (by_example, by_picture):
                self.assertEqual(one["similarity"] >= 0.5, person == 1)
        door = self.client.init_face_recognition(self.new_key("decide"))
        self.assertEqual(
            [door.recognize(photo(person))["result"][0]["subjects"] for person in (1, 3)],
            [[{"subject": "Ann", "similarity": 1}], [{"subject": "unknown", "similarity": 0}]],
        )
        entry = daemon.call("GET", "/audit?limit=2")["entries"][1]
        self.assertEqual((entry["action"], entry["subject"]), ("identify", "Ann"))

    def test_manages_subjects_in_any_letter_case(self):
        self.assertEqual(self.subjects.add("Cy"), {"subject": "Cy"})
        self.assertEqual(self.subjects.add("CY")["code"], 43)
        self.assertEqual(self.subjects.update("bo", "ANN"), {"updated": True})
        self.assertEqual(self.subjects.list(), {"subjects": ["Ann", "Cy"]})
        page = json.loads(send("GET", "faces?page=1&size=1&subject=ann", self.key)[1])
        self.assertEqual(page["faces"], [{"image_id": self.bo, "subject": "Ann"}])
        self.assertEqual(send("GET", f"faces/{self.bo}/img", self.key)[1][:2], b"\xff\xd8")
        gone = send("POST", "faces/delete", self.key, json.dumps(["x", self.bo]).encode())
        self.assertEqual(json.loads(gone[1]), page["faces"])
        self.assertEqual(self.faces.delete(self.bo)["code"], 44)
        self.assertEqual(self.subjects.delete("cy"), {"subject": "Cy"})
        self.assertEqual([self.faces.delete_all("Ann")["deleted"] for _ in range(2)], [1, 0])

    def native(self, method, path, body=None):
        return daemon.call(method, path, body, self.key)

    def recognize(self, picture, query="", key=None):
        status, reply = send("POST", f"recognize?{query}", key or self.key, picture)
        self.assertEqual(status, 200, reply)
        return json.loads(reply)["result"]

    def test_similarity_is_a_half_at_the_rate_and_nine_tenths_at_its_square(self):
        probe = daemon.face("photo", 1, 2).read_bytes()
        chance = self.native("POST", "/identify", probe)["candidates"][0]["false_match_chance"]
        for power, similarity in ((1, 0.5), (1.5, 0.6), (2, 0.9)):
            rate = math.pow(chance, 1 / power)
            query = f"name={power}&scope=search&galleries={self.id()}&false_match_rate={rate}"
            (face,) = self.recognize(probe, key=daemon.call("POST", f"/keys?{query}")["key"])
            self.assertAlmostEqual(face["subjects"][0]["similarity"], similarity, 4)

    def test_a_face_reaches_the_probability_that_it_is_shown_with(self):
        for person in range(1, 5):
            picture = daemon.face("photo", person).read_bytes()
            (face,) = self.recognize(picture)
            self.recognize(picture, f"det_prob_threshold={face['box']['probability']}")

    def test_the_whole_picture_may_be_the_face(self):
        box = self.recognition.recognize(photo(1))["result"][0]["box"]
        (face,) = self.recognize(cut_out(1, box), "detect_faces=false")
        self.assertEqual(face["subjects"][0]["subject"], "Ann")
        self.assertEqual(face["box"]["x_max"], box["x_max"] - box["x_min"])
        corner = cut_out(1, {"x_min": 0, "y_min": 0, "x_max": 30, "y_max": 30})
        self.assertEqual(send("POST", "recognize", self.key, corner), (400, 28))
        (face,) = self.recognize(corner, "detect_faces=False&det_prob_threshold=0.99")
        self.assertLess(face["subjects"][0]["similarity"], 0.5)

    def test_retraining_keeps_the_person(self):
        self.native("PATCH", "/subjects/Ann", b'{"metadata": {"lab": "yes"}}')
        for delete in (lambda: self.faces.delete(self.ann), lambda: self.faces.delete_all("ann")):
            delete()
            self.assertEqual(self.native("GET", "/subjects/Ann")["template_count"], 0)
            picture = daemon.face("photo", 1).read_bytes()
            self.assertIsNone(self.native("POST", "/identify", picture)["match"])
            self.assertFalse(self.native("POST", "/verify?subject=Ann", picture)["match"])
            self.faces.add(photo(1), "Ann")
        self.assertEqual(self.native("GET", "/subjects/Ann")["metadata"], {"lab": "yes"})
        trail = daemon.call("GET", f"/audit?gallery={self.id()}&subject=Ann&action=enroll")
        self.assertEqual(len(trail["entries"]), 3)
        self.subjects.delete("Ann")
        self.assertEqual(self.subjects.list(), {"subjects": ["Bo"]})

    def test_every_id_is_a_uuid_that_the_routes_take_back(self):
        self.native("POST", "/enroll?subject=Cy&id=badge-3", daemon.face("photo", 3).read_bytes())
        shown = self.faces.list()["faces"][-1]["image_id"]
        self.assertEqual(str(uuid.UUID(shown)), shown)
        self.assertEqual(self.faces.verify(photo(3), shown)["result"][0]["subject"], "Cy")
        picture = send("GET", "faces/badge-3/img", self.key)
        for key, reply in ((self.key, picture), ("wrong", (404, 10)), (daemon.key, (404, 44))):
            self.assertEqual(
                send("GET", f"{key}/images/{shown}", None, prefix="/api/v1/static/"), reply
            )
        self.assertNotIn(self.key, daemon.log.read_text())
        self.assertEqual(self.faces.delete(shown), {"image_id": shown, "subject": "Cy"})
        self.assertEqual(self.faces.delete(shown)["code"], 44)

    def test_stray_slashes_and_a_gallery_that_is_yet_to_be_made(self):
        key = daemon.call("POST", "/keys?name=new&scope=admin&galleries=new")["key"]
        (face,) = self.recognize(daemon.face("photo", 1).read_bytes(), key=key)
        self.assertEqual(face["subjects"], [])
        for method, path, member, value in (
            ("GET", "subjects/", "subjects", []),
            ("GET", "faces/", "faces", []),
            ("DELETE", "faces?subject=Ann", "deleted", 0),
            ("DELETE", "subjects", "deleted", 0),
        ):
            reply = send(method, path, key, prefix="//api/v1/recognition/")[1]
            self.assertEqual(json.loads(reply)[member], value)
        self.assertEqual(send("GET", "subjects?gallery=misspelt", daemon.key), (404, 42))
        self.assertEqual(
            send("GET", "subjects", "wrong", prefix="//api/v1/recognition/"), (404, 10)
        )

    def test_only_the_named_origins_may_call_from_a_browser(self):
        folder, allowed = daemon.folder / "browsers", "https://desk.example.org"
        folder.mkdir()
        options = (
            "--db=a.db",
            "--model=basic",
            f"--set=allowed_origins=http://a.example, {allowed}/",
        )
        with Server(folder, *options) as server:
            for url, origin, method, granted in (
                (server.url, allowed, "OPTIONS", (204, allowed)),
                (server.url, allowed, "GET", (400, allowed)),
                (server.url, f"{allowed}.example", "OPTIONS", (405, None)),
                (daemon.url, allowed, "OPTIONS", (405, None)),
            ):
                path, headers = "/api/v1/recognition/subjects", {"Origin": origin}
                try:
                    reply = urllib.request.urlopen(
                        urllib.request.Request(url + path, None, headers, method=method)
                    )
                except urllib.error.HTTPError as error:
                    reply = error
                self.assertEqual(
                    (reply.status, reply.headers["Access-Control-Allow-Origin"]), granted
                )

    def test_only_an_admin_who_means_it_deletes_everyone(self):
        admin = self.new_key("admin")
        for path, key, refusal in (
            ("faces", self.key, (403, 0)),
            ("subjects", self.key, (403, 0)),
            ("faces?subject=", admin, (400, 26)),
            ("faces?subjekt=Ann", admin, (400, 36)),
            ("subjects/", admin, (404, 0)),
            ("subjects", None, (400, 20)),
            ("subjects", "wrong", (404, 10)),
        ):
            self.assertEqual(send("DELETE", path, key), refusal, path)
        daemon.call("PUT", f"/galleries/{self.id()}?keep_crops=false")
        self.assertEqual(json.loads(send("DELETE", "faces", admin)[1]), {"deleted": 2})
        self.assertFalse(self.native("GET", f"/galleries/{self.id()}")["keep_crops"])
        self.assertEqual(json.loads(send("GET", "subjects/", admin)[1]), {"subjects": []})


with Daemon(people=4) as daemon:
    unittest.main(warnings="ignore")  # the SDK leaves its files open
