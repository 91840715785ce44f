"""What each release wrote opens whole, answers as it did, and can be carried over to today's model.

make_fixtures.py made the archives. Their databases have the basic model, the built-in model on a
network of the user's own, or the built-in model on the makers' networks, which needs ../shared.
"""

import array
import base64
import contextlib
import json
import shutil
import sqlite3
import subprocess
import tempfile
import unittest
import urllib.error
from pathlib import Path

from tests.support.harness import BUILD, SHARED_WEIGHTS, Server, postgres, require_networks, skip
from tests.upgrade.record import ADMIN_KEY, ask, read

RELEASES = ("0.1.0", "0.2.0")
SCORE_TOLERANCE = 0.01  # networks run in bfloat16 on some processors

needs_weights = unittest.skipUnless(SHARED_WEIGHTS.is_dir(), "needs ../shared/weights")


def part_known_to(old, new):
    """`new` without the members that later releases have added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: part_known_to(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [part_known_to(*pair) for pair in zip(old, new, strict=True)]
    return new


def cosine(*replies):
    first, second = (array.array("f", base64.b64decode(reply["embedding"])) for reply in replies)
    return sum(a * b for a, b in zip(first, second, strict=True))


class Fixtures(unittest.TestCase):
    """load_tests() runs each test of a subclass once for each `release`."""

    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        archive = Path(__file__).with_name(f"{self.release}.tar.xz")
        subprocess.run(["tar", "--no-same-owner", "-xf", archive], cwd=self.folder, check=True)

    def record(self, name):
        return json.loads((self.folder / f"{name}.json").read_text())

    def serve(self, db, *options, weights="weights"):
        daemon = Server(self.folder, "--db", db, *options, CROSSFACE_WEIGHTS=str(weights))
        daemon.key = ADMIN_KEY
        return daemon

    def assert_kept(self, old, new):
        if "warnings" in old:  # a later release may have more to say
            new = new | {"warnings": [text for text in new["warnings"] if text in old["warnings"]]}
        self.assertEqual(old, part_known_to(old, new))

    def assert_lists_kept(self, daemon, record, *routes):
        for path, old in record["lists"].items():
            if path.startswith(routes):
                self.assert_kept(old, read(daemon, path))

    def assert_searches_kept(self, daemon, record):
        for search in record["searches"]:
            old, new = search["reply"], ask(daemon, search, self.folder)
            # Where 0.1.0 had no calibration and so no decision, its best candidate may now match.
            undecided = [old["candidates"][0]["subject"]] if old["threshold"] is None else []
            self.assertIn(new["match"], [old["match"], *undecided])
            scores = {candidate["template"]: candidate["score"] for candidate in new["candidates"]}
            self.assertEqual(len(scores), len(old["candidates"]))
            for was in old["candidates"]:
                self.assertAlmostEqual(was["score"], scores[was["template"]], delta=SCORE_TOLERANCE)


class Databases:
    """Tests of either backend. A subclass has `backend`, and `load()`, which gives --db."""

    def assert_whole(self, daemon, record):
        self.assert_kept(record["audit"], self.first_entries(daemon, len(record["audit"])))
        self.assert_lists_kept(daemon, record, "/")
        self.assert_searches_kept(daemon, record)
        door = daemon.call("GET", "/whoami", key=record["keys"]["door"])
        self.assertEqual((door["scope"], door["galleries"]), ("decide", ["visitors"]))
        self.assertEqual((door["live"], door["filter"], door["expires"]), (True, None, None))
        self.assert_untested_by_night(daemon, record)
        with self.assertRaisesRegex(urllib.error.HTTPError, "401"):
            daemon.call("GET", "/whoami", key=record["keys"]["lost"])

    def assert_untested_by_night(self, daemon, record):
        door = daemon.call("GET", "/whoami", key=record["keys"]["door"])
        self.assertEqual((door["live"], door["live_at_night"]), (True, False))
        self.assertIn('the key "door" has live_at_night=false', daemon.log.read_text())

    def first_entries(self, daemon, count):
        return daemon.call("GET", "/audit?limit=1000")["entries"][-count:]

    def assert_found(self, daemon, record):
        """Each person's sketch finds them first."""
        found = [ask(daemon, search, self.folder) for search in record["searches"][:3]]
        first = [reply["candidates"][0]["template"] for reply in found]
        self.assertEqual(first, ["photo-0", "photo-1", "photo-2"])

    def assert_takes_writes(self, daemon, record):
        sketch = record["searches"][0]
        path = sketch["path"].replace("/identify?", "/enroll?subject=newcomer&")
        ask(daemon, sketch | {"path": path}, self.folder)
        self.assertEqual(ask(daemon, sketch, self.folder)["candidates"][0]["subject"], "newcomer")
        daemon.call("DELETE", "/subjects/newcomer")

    def upgrade(self, model, weights, *options):
        name = f"{model}-{self.backend}"
        db, record = self.load(name), self.record(name)
        with self.serve(db, *options, weights=weights) as daemon:
            self.assert_whole(daemon, record)
            self.assert_takes_writes(daemon, record)
            report = daemon.switch_to_built_in()
            self.assertEqual((report["state"], report["obstacles"]), ("none", []))
        with self.serve(db, weights=weights) as daemon:
            now = daemon.call("GET", "/model")
            self.assertEqual((now["method"], now["id"]), ("built-in", report["model"]))
            self.assert_lists_kept(daemon, record, "/galleries", "/keys", "/subjects", "/templates")
            self.assert_found(daemon, record)
        return record["lists"]["/model"]["id"], now["id"]

    def test_only_keys_for_night_cameras_need_no_turn_of_the_head(self):
        for modality, needs_turn in (("'NIR'", False), ("'photo'", True), ("NULL", True)):
            db = self.load(f"basic-{self.backend}")
            self.run_sql(db, f"UPDATE access_keys SET modality = {modality} WHERE name = 'door'")
            for migrated in self.ways_to_migrate(db):
                with self.serve(migrated, "--model", "basic") as daemon:
                    keys = daemon.call("GET", "/keys")["keys"]
                    turning = [key["name"] for key in keys if key["live_at_night"]]
                    self.assertEqual(turning, ["door"] * needs_turn)
                    self.assertEqual("live_at_night" in daemon.log.read_text(), not needs_turn)

    def test_the_basic_model(self):
        self.assertNotEqual(*self.upgrade("basic", "weights", "--model", "basic"))

    def test_a_network_of_the_users_own(self):
        self.upgrade("own", "weights")

    @needs_weights
    def test_the_makers_networks(self):
        self.assertNotEqual(*self.upgrade("makers", SHARED_WEIGHTS, "--model", "built-in"))

    def test_a_configuration_that_names_the_built_in_model_keeps_the_earlier_one(self):
        """Without embedding.conf, today's built-in model is another, whose weights are missing."""
        (self.folder / "weights/embedding.conf").unlink()
        name = f"own-{self.backend}"
        with self.serve(self.load(name), "--model", "built-in") as daemon:
            self.assert_whole(daemon, self.record(name))
            self.assertIn("PUT /model?name=built-in", daemon.log.read_text())


class Sqlite(Databases, Fixtures):
    backend = "sqlite"

    def load(self, name):
        copy = Path(tempfile.mkdtemp(dir=self.folder), "gallery.db")
        return shutil.copy(self.folder / f"{name}.db", copy)

    def run_sql(self, db, statement):
        with contextlib.closing(sqlite3.connect(db)) as connection, connection:
            connection.execute(statement)

    def restore(self, backup, db):
        restore = [BUILD / "crossfaced", "--db", db, "--restore", backup]
        subprocess.run(restore, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        return db

    def ways_to_migrate(self, db):
        return [self.restore(db, f"{db}.restored"), self.restore(db, new_database()), db]

    def test_a_backup_is_restored(self):
        with self.serve(self.restore("own-sqlite.db.backups/backup.db", "new.db")) as daemon:
            self.assert_untested_by_night(daemon, self.record("own-sqlite"))
            self.assert_lists_kept(daemon, self.record("own-sqlite"), "/")
            self.assert_searches_kept(daemon, self.record("own-sqlite"))

    def test_a_missing_network_is_named_and_changes_nothing(self):
        with self.assertRaisesRegex(AssertionError, "own.onnx is not in"):
            self.serve("own-sqlite.db", weights="photo").__enter__()
        with self.serve("own-sqlite.db") as daemon:
            self.assert_whole(daemon, self.record("own-sqlite"))


class Postgresql(Databases, Fixtures):
    backend = "postgresql"

    def load(self, name):
        url = new_database()
        load = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", self.folder / f"{name}.sql", url]
        subprocess.run(load, check=True, stdout=subprocess.DEVNULL)
        return url

    def run_sql(self, url, statement):
        subprocess.run(["psql", "-Xqc", statement, url], check=True)

    def ways_to_migrate(self, url):
        return [url]


class Models(Fixtures):
    def test_each_file_keeps_its_id_and_its_embeddings(self):
        models = sorted(self.folder.glob("*.model"))
        self.assertEqual(len(models), 7)
        for model in models:
            with self.subTest(model.name), self.serve(f"{model}.db", "--model", model) as daemon:
                daemon.key = Path(f"{model}.db.key").read_text().strip()
                record = self.record(model.stem)
                self.assert_kept(record["model"], daemon.call("GET", "/model"))
                for request in record["embeddings"]:
                    reply = ask(daemon, request, self.folder)
                    self.assertGreater(cosine(request["reply"], reply), 0.999)


def load_tests(loader, _tests, _pattern):
    kinds = [
        type(f"{kind.__name__} of {release}", (kind,), {"release": release})
        for release in RELEASES
        for kind in (Sqlite, Postgresql, Models)
    ]
    return unittest.TestSuite(map(loader.loadTestsFromTestCase, kinds))


require_networks()
if not shutil.which("psql"):
    skip("needs PostgreSQL, which ./setup test installs")
with postgres() as new_database:
    unittest.main()
