"""CompreFace's own Python SDK against the daemon, and the routes that it does not call."""

import json
import sys
import unittest
import urllib.error
import urllib.request

from tests.support.harness import SOURCE, Daemon, require_detector, require_modules

sys.path.insert(0, str(SOURCE / ".deps/compreface"))
require_modules("compreface")
require_detector()

from compreface import CompreFace  # noqa: E402


def photo(person):
    return str(daemon.face("photo", person))


def send(method, path, key, body=None):
    url = f"{daemon.url}/api/v1/recognition/{path}"
    request = urllib.request.Request(url, body, {"x-api-key": key} if key else {}, method=method)
    try:
        with urllib.request.urlopen(request) as reply:
            return reply.status, reply.read()
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)["code"]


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
            [[{"subject": "Ann", "similarity": 1}], []],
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
        self.assertEqual(json.loads(send("DELETE", "faces", admin)[1]), {"deleted": 2})
        self.assertEqual(json.loads(send("GET", "subjects/", admin)[1]), {"subjects": []})


with Daemon(people=4) as daemon:
    unittest.main(warnings="ignore")  # the SDK leaves its files open
