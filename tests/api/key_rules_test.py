"""A key's filter holds on every route, and streams of events are whole and fairly shared."""

import contextlib
import json
import tempfile
import unittest
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import urlencode

from tests.support.harness import ApiTest, Server, postgres, random_embedding

LAB, ELSEWHERE = {"lab": "yes"}, {"lab": "no"}


class Rules:
    """Tests of either backend. A subclass gives `database()`."""

    @classmethod
    def setUpClass(cls):
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        options = "--db", cls.database(stack), "--model", "basic"
        cls.daemon = stack.enter_context(Server(folder, *options, CROSSFACE_ADMIN_KEY="k" * 32))
        cls.model = cls.daemon.call("GET", "/model")

    def setUp(self):
        """Each test has a gallery, and an admin key for the lab's people in any gallery."""
        self.gallery = self._testMethodName
        self.load(None, {"in": LAB, "out": ELSEWHERE})
        self.lab = self.new_key("lab", "admin", filter=LAB)

    def face(self, name):
        return {"embedding": random_embedding(name, self.model["dimension"]), "modality": "photo"}

    def send(self, request, key=None, **fields):
        method, path = request.split()
        if "galleries" not in fields:
            fields = {"gallery": self.gallery} | fields
        return self.daemon.call(method, path, json.dumps(fields).encode(), key)

    def load(self, key, people):
        lines = [
            self.face(name)
            | {"id": name, "subject": name, "model": self.model["id"], "metadata": metadata}
            for name, metadata in people.items()
        ]
        body = "\n".join(map(json.dumps, lines)).encode()
        self.daemon.call("POST", f"/import?gallery={self.gallery}", body, key)

    def new_key(self, name, scope, **options):
        body = json.dumps({"name": f"{self.gallery}-{name}", "scope": scope, **options})
        return self.daemon.call("POST", "/keys", body.encode())["key"]

    def listen(self, key, **query):
        url = f"{self.daemon.url}/events?{urlencode(query)}"
        request = urllib.request.Request(url, headers={"Authorization": f"Bearer {key}"})
        stream = urllib.request.urlopen(request, timeout=60)
        self.addCleanup(stream.close)
        return (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))

    def test_an_outsider_does_not_exist(self):
        for request, fields in (
            ("GET /subjects/out", {}),
            ("PATCH /subjects/out", {"metadata": LAB}),
            ("DELETE /subjects/out", {}),
            ("POST /subjects/out/merge", {"into": "in"}),
            ("POST /subjects/in/merge", {"into": "out"}),
            ("GET /templates", {"subject": "out"}),
            ("GET /templates/out", {}),
            ("GET /templates/out/crop", {}),
            ("PATCH /templates/out", {"subject": "in"}),
            ("DELETE /templates/out", {}),
            ("POST /verify", {"subject": "out"} | self.face("out")),
            ("POST /verify", {"reference_template": "out"} | self.face("out")),
        ):
            with self.subTest(request):
                self.refused(404, "no such", self.send, request, self.lab, **fields)
        everywhere = "DELETE", "/subjects/out?all_galleries=true", None, self.lab
        self.refused(404, "no such", self.daemon.call, *everywhere)
        for request in (
            "DELETE /api/v1/recognition/subjects/out",
            "GET /api/v1/recognition/faces/out/img",
        ):
            with self.assertRaisesRegex(urllib.error.HTTPError, "404"):
                self.send(request, self.lab)
        self.assertEqual(self.send("GET /subjects/out")["metadata"], ELSEWHERE)

    def test_nothing_is_written_outside_the_filter(self):
        for words, request, fields in (
            ("that name", "POST /enroll", {"subject": "out", "metadata": LAB} | self.face("x")),
            ("that name", "POST /enroll", {"subject": "out"} | self.face("x")),
            ("that name", "PATCH /templates/in", {"subject": "out"}),
            ("that name", "PATCH /subjects/in", {"new_name": "out"}),
            ("outside", "POST /enroll", {"subject": "new"} | self.face("x")),
            ("outside", "PATCH /templates/in", {"subject": "new"}),
            ("outside", "PATCH /subjects/in", {"metadata": ELSEWHERE}),
        ):
            with self.subTest(request):
                self.refused(403, words, self.send, request, self.lab, **fields)
        self.refused(403, "line 2", self.load, self.lab, {"a": LAB, "b": ELSEWHERE})
        self.load(self.lab, {"new": LAB})
        self.send("PATCH /subjects/new", self.lab, metadata={"room": 1})
        self.send("POST /subjects/new/merge", self.lab, into="in")
        self.assertEqual(self.send("DELETE /subjects/in", self.lab)["deleted_templates"], 2)
        self.assertEqual(self.send("GET /subjects/out")["template_count"], 1)

    def test_lists_and_counts_leave_outsiders_out(self):
        self.load(None, {f"m{number}": ELSEWHERE for number in range(1100)} | {"z": LAB})
        for route in ("subjects", "templates"):
            names, page = [], {"next": ""}
            while page["next"] is not None:
                page = self.send(f"GET /{route}", self.lab, limit=1, after=page["next"])
                names += [one["subject"] for one in page[route]]
            self.assertEqual(names, ["in", "z"])
        lines = self.daemon.fetch("GET", f"/export?gallery={self.gallery}", key=self.lab)
        self.assertEqual([json.loads(line)["subject"] for line in lines.splitlines()], ["in", "z"])
        theirs = self.send("GET /api/v1/recognition/faces", self.lab)
        self.assertEqual((theirs["total_elements"], len(theirs["faces"])), (2, 2))
        own = self.new_key("own", "search", filter=LAB, galleries=[self.gallery])
        (gallery,) = self.daemon.call("GET", "/galleries", key=own)["galleries"]
        self.assertEqual((gallery["subjects"], gallery["templates"]), (2, 2))
        self.assertEqual(self.daemon.call("GET", "/status", key=own)["templates"], 2)
        self.assertIn(b"\ncrossface_templates 2\n", self.daemon.fetch("GET", "/metrics", key=own))

    def test_an_admin_with_a_filter_cannot_get_round_it(self):
        for request in (
            "POST /keys?name=wider&scope=admin",
            "GET /audit",
            "POST /backup",
            f"DELETE /galleries/{self.gallery}",
            f"PUT /galleries/{self.gallery}?keep_crops=false",
        ):
            self.refused(403, "filter", self.daemon.call, *request.split(), None, self.lab)
        with self.assertRaisesRegex(urllib.error.HTTPError, "403"):
            self.send("DELETE /api/v1/recognition/subjects", self.lab)
        self.refused(409, "last admin", self.daemon.call, "DELETE", "/keys/admin")

    def test_an_empty_rule_makes_no_key(self):
        for name in ("filter", "expires", "galleries", "rate", "live", "false_match_rate"):
            self.refused(400, f"{name}: is empty", self.new_key, "a", "search", **{name: ""})
        self.refused(400, "filter: is empty", self.new_key, "a", "search", filter={})
        self.new_key("unlimited", "search", filter=None, expires=None)

    def test_events_name_no_outsider_and_only_admins_read_the_past(self):
        self.send("POST /identify", **self.face("in"))
        watcher = self.new_key("watcher", "search", filter=LAB)
        for name in ("out", "stranger", "in"):
            self.send("POST /identify", **self.face(name))
        for key, matches in ((watcher, [None, "in"]), (self.daemon.key, ["in", "out", None])):
            events = self.listen(key, after=1, galleries=self.gallery)
            self.assertEqual([next(events)["match"] for _ in matches], matches)

    def test_a_search_of_many_galleries_is_one_event_wherever_a_stream_resumes(self):
        names = [f"wing-{number}" for number in range(60)]
        for name in names:
            self.daemon.call("PUT", f"/galleries/{name}")
        start = self.daemon.call("GET", "/audit?limit=1")["entries"][0]["id"]
        for _ in range(10):  # more entries than are read at once
            self.send("POST /identify", galleries=names, **self.face("x"))
        self.send("POST /identify", galleries=[names[-1], self.gallery], **self.face("in"))
        for shown in (names, names[-1:]):
            galleries = ",".join([*shown, self.gallery])
            stream = self.listen(self.daemon.key, after=start, galleries=galleries)
            events = [next(stream) for _ in range(11)]
            self.assertEqual([event["match"] for event in events], [None] * 10 + ["in"])
        self.assertEqual(next(self.listen(self.daemon.key, after=events[9]["id"]))["match"], "in")


class Sqlite(Rules, ApiTest):
    @staticmethod
    def database(_stack):
        return "crossface.db"

    def test_streams_are_left_for_keys_that_have_none(self):
        held = dict.fromkeys("abc", 0)
        for name in held:
            key = self.new_key(name, "search")
            with self.assertRaisesRegex(urllib.error.HTTPError, "503"):
                while self.listen(key):
                    held[name] += 1
        self.assertEqual((held["a"], held["c"]), (64, 1))


class Postgresql(Rules, ApiTest):
    @staticmethod
    def database(stack):
        return stack.enter_context(postgres())()


unittest.main()
