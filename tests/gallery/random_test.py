"""Random requests from several clients, against a model of the gallery, on both databases.

Each client has people of its own, in a shared gallery and in a private one, so that it knows what
every reply must be while the others write. In each round a daemon is killed, and the model is
switched or PostgreSQL crashes. A write with no clear answer must be there whole or not at all.
Between rounds the database is backed up or restored.

RANDOM_SEED chooses the requests, RANDOM_SECONDS how long each database is tried (by default a fixed
few rounds), and RANDOM_PAUSE the seconds between a client's requests.
"""

import base64
import collections
import csv
import http.client
import itertools
import json
import math
import os
import random
import re
import struct
import subprocess
import tempfile
import threading
import time
import traceback
import urllib.error
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from tests.gallery.gallery_model import People
from tests.support.harness import BUILD, SOURCE, Server

SEED = int(os.environ.get("RANDOM_SEED", 1))
SECONDS = float(os.environ.get("RANDOM_SECONDS", 0))
PAUSE = float(os.environ.get("RANDOM_PAUSE", 0))
CLIENTS, STEPS_A_ROUND, LEAST_ROUNDS = 4, 25, 4
KEY = "test-0123456789abcdef0123456789abcdef"
POSTGRES = ["bash", SOURCE / "tests/support/postgres.sh"]


def patiently(attempt, what):
    """The first result of `attempt` that is not None."""
    deadline = time.monotonic() + 180
    while (result := attempt()) is None:
        assert time.monotonic() < deadline, f"never came true: {what}"
        time.sleep(0.05 + PAUSE)
    return result


def call(server, method, path, body=None):
    """The status and the body, or None where there is no clear answer."""
    try:
        return 200, server.fetch(method, path, body)
    except urllib.error.HTTPError as refusal:
        assert refusal.code != 500, f"{method} {path}: {refusal.read()}"
        return None if refusal.code == 503 else (refusal.code, b"")
    except (OSError, http.client.HTTPException):
        return None


def unit(embedding):
    data = base64.b64decode(embedding)
    values = struct.unpack(f"<{len(data) // 4}f", data)
    return [value / math.hypot(*values) for value in values]


class Site:
    """The daemons of one database, and what an operator or bad luck does to them."""

    def __init__(self, folder, models, postgres=None):
        self.models, self.postgres = models, postgres
        self.data = folder / "data"
        self.data.mkdir()
        self.database = postgres[1] + "postgres" if postgres else str(self.data / "gallery.db")
        self.servers = []
        for number in range(2 if postgres else 1):
            (home := folder / f"daemon-{number}").mkdir()
            options = ["--db", self.database, "--set", f"backup_folder={folder}/backups"]
            options += ["--set", "log_level=info", "--set", "max_staleness=2"]
            self.servers.append(Server(home, *options, CROSSFACE_ADMIN_KEY=KEY))
        self.counts, self.counts_lock = collections.Counter(), threading.Lock()

    def __enter__(self):
        first = self.servers[0]
        first.command += ["--model", self.models[0]]
        for server in self.servers:
            server.__enter__()
        del first.command[-2:]
        return self

    def __exit__(self, _, failure, __):
        if failure:  # at once, since the other database's run goes on
            traceback.print_exception(failure)
        for server in self.servers:
            if failure:
                server.process.kill()
                print(server.log.read_text()[-3000:])
            else:
                server.__exit__()

    def count(self, event):
        with self.counts_lock:
            self.counts[event] += 1

    def ask(self, method, path, body=None, server=None):
        """Repeats a harmless request until it is answered."""
        server = server or self.servers[0]
        return patiently(lambda: call(server, method, path, body), f"{method} {path}")

    def export(self, gallery, server=None):
        def attempt():
            status, text = self.ask("GET", f"/export?gallery={gallery}&crops=false", None, server)
            assert status in (200, 404, 409), status
            return None if status == 409 else [json.loads(line) for line in text.splitlines()]

        return patiently(attempt, "an export")

    def kill(self, server):
        assert server.process.poll() is None, server.log.read_text()[-3000:]
        server.process.kill()
        server.process.wait()
        server.__enter__()
        self.count("kills")

    def crash_postgres(self):
        for verb in ("crash", "start"):
            subprocess.run([*POSTGRES, verb, self.postgres[0]], check=True)
        self.count("database crashes")

    def switch_state(self):
        return json.loads(self.ask("GET", "/model/switch")[1])["state"]

    def start_switch(self):
        self.models = self.models[::-1]
        status, text = self.ask("PUT", "/model", self.models[0].read_bytes())
        assert status in (200, 409), status
        if status == 200 and json.loads(text)["state"] == "running":
            self.count("switches")

    def restore(self, backup):
        """Gives the number of templates that the dry run foretold."""
        command = [BUILD / "crossfaced", "--db", self.database, "--restore", backup]
        forecast = subprocess.check_output([*command, "--dry-run"], text=True)
        stopped = self.servers[0]  # on PostgreSQL the other one keeps running
        stopped.__exit__()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        stopped.__enter__()
        self.count("restores")
        return int(re.search(r"would leave (\d+)", forecast)[1])

    def files(self):
        paths = [] if self.postgres else self.data.iterdir()
        return b"".join(path.read_bytes() for path in paths if path.suffix != ".reserve")


class Client:
    def __init__(self, site, number, faces):
        self.site, self.faces, self.prefix = site, faces, f"c{number}-"
        self.random = random.Random(f"{SEED} {number}")
        self.galleries = {"default": People(), f"own-{number}": People()}
        self.serials, self.history = itertools.count(), collections.deque(maxlen=20)
        self.erased = set()  # template ids

    def name(self):
        return f"{self.prefix}person-{self.random.randrange(8)}"

    def new_id(self):
        return f"{self.prefix}template-{next(self.serials)}x"

    def some_id(self, people):
        return self.random.choice([*sorted(people.templates), "unknown"])

    def metadata(self, *more_values):
        return {self.random.choice("abc"): self.random.choice([1, 2, "x", *more_values])}

    def own(self, lines):
        return [line for line in lines if line["subject"].startswith(self.prefix)]

    def read(self, gallery, server=None):
        lines = self.site.export(gallery, server)
        return People.from_export(line for line in lines if line["id"].startswith(self.prefix))

    # Each of these changes `people`, and gives the status to expect and the request.

    def enrol(self, people):
        fields = {"id": self.new_id(), "subject": self.name(), "metadata": self.metadata()}
        body = fields | self.random.choice(self.faces)["picture"]
        return people.enrol(*fields.values()), "POST", "/enroll", body

    def import_lines(self, people):
        lines = []
        for _ in range(self.random.randint(1, 6)):
            fields = {"id": self.new_id(), "subject": self.name(), "metadata": self.metadata()}
            people.enrol(*fields.values())
            lines.append(self.random.choice(self.faces)["line"] | fields)
        return 200, "POST", "/import", *lines

    def edit_subject(self, people):
        name, patch = self.name(), self.metadata(None)
        return people.edit_subject(name, patch), "PATCH", f"/subjects/{name}", {"metadata": patch}

    def rename(self, people):
        name, new = self.name(), self.name()
        return people.rename(name, new), "PATCH", f"/subjects/{name}", {"new_name": new}

    def merge(self, people):
        name, into = self.name(), self.name()
        return people.merge(name, into), "POST", f"/subjects/{name}/merge", {"into": into}

    def erase_subject(self, people):
        name = self.name()
        return people.erase_subject(name), "DELETE", f"/subjects/{name}"

    def edit_template(self, people):
        key, name, patch = self.some_id(people), self.name(), self.metadata(None)
        status = people.edit_template(key, name, patch)
        return status, "PATCH", f"/templates/{key}", {"subject": name, "metadata": patch}

    def erase_template(self, people):
        key = self.some_id(people)
        return people.erase_template(key), "DELETE", f"/templates/{key}"

    def choose_write(self, gallery, people):
        if gallery != "default" and people.templates and self.random.random() < 0.02:
            return people.erase_all(), "DELETE", f"/galleries/{gallery}"
        writes = [self.enrol, self.enrol, self.import_lines, self.edit_subject, self.rename]
        writes += [self.merge, self.erase_subject, self.erase_template, *[self.edit_template] * 2]
        status, method, path, *objects = self.random.choice(writes)(people)
        return status, method, f"{path}?gallery={gallery}", *objects

    def write(self, gallery, server):
        before, after = self.galleries[gallery], self.galleries[gallery].copy()
        expected, method, path, *objects = self.choose_write(gallery, after)
        body = "".join(json.dumps(item) + "\n" for item in objects).encode() or None
        reply = call(server, method, path, body)
        self.history.append((method, path, (body or b"")[:150], expected, reply and reply[0]))
        if reply:
            assert reply[0] == (expected if expected >= 400 else 200), "a wrong status"
            self.site.count("writes")
        else:
            # This takes the write lock, so the doubtful write has been decided when it returns.
            self.site.ask("PUT", "/galleries/default?keep_crops=true", None, server)
            found = self.read(gallery, server)
            assert found in (before, after), f"half a write: {found}"
            self.site.count("doubtful writes, " + ("not made" if found == before else "made"))
            if found == before and path.startswith("/enroll"):
                assert self.site.ask(method, path, body, server)[0] == 200
            elif found != after:
                after = before
        self.erased |= before.templates.keys() - after.templates.keys()
        self.galleries[gallery] = after

    def search_agrees(self, gallery, server):
        """True or False; None if the model changed under it."""
        if not (lines := self.own(self.site.export(gallery, server))):
            return True
        probe = {name: lines[0][name] for name in ("embedding", "model", "modality")}
        path = f"/identify?gallery={gallery}&top_k=1000"
        status, text = self.site.ask("POST", path, json.dumps(probe).encode(), server)
        if status != 200:
            return None if status == 409 else False
        best, query = {}, unit(probe["embedding"])
        for line in lines:
            score = sum(a * b for a, b in zip(query, unit(line["embedding"]), strict=True))
            best[line["subject"]] = max(score, best.get(line["subject"], -1))
        found = {hit["subject"]: hit["score"] for hit in self.own(json.loads(text)["candidates"])}
        return found.keys() == best.keys() and all(abs(found[s] - best[s]) < 1e-4 for s in best)

    def check(self, gallery, server):
        found = self.read(gallery, server)
        assert found == self.galleries[gallery], f"{found} is not {self.galleries[gallery]}"
        if self.site.postgres:  # where a daemon may see another's write a little later
            patiently(lambda: self.search_agrees(gallery, server) or None, "an exact search")
        else:
            assert patiently(lambda: self.search_agrees(gallery, server), "a search"), "inexact"
        self.site.count("checks")

    def run(self, steps_done):
        try:
            for _ in range(STEPS_A_ROUND):
                gallery = self.random.choice(sorted(self.galleries))
                server = self.random.choice(self.site.servers)
                (self.check if self.random.random() < 0.15 else self.write)(gallery, server)
                steps_done.release()
                time.sleep(PAUSE)
        except Exception:
            print(f"{self.prefix}{gallery}:", *self.history, sep="\n")
            steps_done.release(CLIENTS * STEPS_A_ROUND)
            raise

    def follow_restore(self, backed_up):
        """Exactly the backup's templates that were never erased are there, each with its subject
        of then or, if that one has been erased, of now, which may have had another name then."""
        for gallery, then in backed_up.items():
            now, found = self.galleries[gallery], self.read(gallery)
            assert found.templates.keys() == then.templates.keys() - self.erased, (then, found)
            for key, template in found.templates.items():
                owner = now.templates[key].subject
                names = (then.templates[key].subject, owner, now.names_at_backup.get(owner))
                assert template.metadata == then.templates[key].metadata
                if template.subject not in names:  # the name was taken
                    assert template.subject.startswith("unnamed-"), (key, template, names)
            for name in found.subjects:
                if name.startswith("unnamed-"):
                    self.site.ask("DELETE", f"/subjects/{name}?gallery={gallery}")
            self.galleries[gallery] = self.read(gallery)
            yield len(found.templates)


def play_round(site, clients, chance, number):
    """The mishaps come after a random number of the clients' steps."""
    steps_done = threading.Semaphore(0)
    mishaps = [lambda: site.kill(chance.choice(site.servers))]
    if number % 2:
        mishaps.append(site.start_switch)
    elif site.postgres and number % 4 == 2:
        mishaps.append(site.crash_postgres)
    chance.shuffle(mishaps)
    with ThreadPoolExecutor(CLIENTS) as pool:
        runs = [pool.submit(client.run, steps_done) for client in clients]
        for mishap in mishaps:
            for _ in range(chance.randrange(CLIENTS * STEPS_A_ROUND // 3)):
                steps_done.acquire()
            time.sleep(chance.random() * (0.005 + PAUSE))
            mishap()
        for run in runs:
            run.result()


def check_everything(site, clients):
    for client, server in itertools.product(clients, site.servers):
        for gallery in client.galleries:
            client.check(gallery, server)
    traces = {found.decode() for found in re.findall(rb"c\d+-template-\d+x", site.files())}
    return not traces & set().union(*(client.erased for client in clients)) or None


def learn_faces(site, folder):
    """Each drawn photo as the fields of an enrolment, and as a line that has to be embedded."""
    faces = []
    with (folder / "gallery.csv").open() as manifest:
        for row in csv.DictReader(manifest):
            picture = {
                "image": base64.b64encode((folder / row["path"]).read_bytes()).decode(),
                "eyes": ",".join(row[f"eye{n}_{axis}"] for n in "12" for axis in "xy"),
            }
            site.ask("POST", "/enroll?subject=a&gallery=faces", json.dumps(picture).encode())
            line = json.loads(site.ask("GET", "/export?gallery=faces")[1])
            site.ask("DELETE", "/galleries/faces")
            line = {name: line[name] for name in ("modality", "model", "embedding", "crop")}
            faces.append({"picture": picture, "line": line})
    return faces


def play(site, faces_folder):
    chance, start = random.Random(SEED), time.monotonic()
    faces = learn_faces(site, faces_folder)
    clients = [Client(site, number, faces) for number in range(CLIENTS)]
    for number in itertools.count():
        if number >= LEAST_ROUNDS and time.monotonic() - start >= SECONDS:
            break
        play_round(site, clients, chance, number)
        if number % 4 == 0:
            backup = json.loads(site.ask("POST", "/backup")[1])["path"]
            backed_up = [
                {g: people.back_up() for g, people in c.galleries.items()} for c in clients
            ]
        elif number % 4 == 2:
            foretold = site.restore(backup)
            Path(backup).unlink()
            counts = map(sum, map(Client.follow_restore, clients, backed_up))
            assert sum(counts) == foretold, "the dry run was wrong"
        patiently(lambda: check_everything(site, clients), "no trace of the erased")
    assert (
        patiently(lambda: {"running": None}.get(state := site.switch_state(), state), "") == "none"
    )
    return f"{number} rounds, " + ", ".join(
        f"{n} {what}" for what, n in sorted(site.counts.items())
    )


@contextmanager
def postgres_server():
    """Its folder and URL, or None if it is not installed."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*POSTGRES, "serve"], **pipes) as keeper:
        yield keeper.stdout.readline().split() or None
    assert keeper.returncode in (0, 77), "PostgreSQL did not start"


def make_models(folder):
    """Two small ones that need no network."""
    commands = [["synth", ".", "--people", "8"]]
    for method in ("lda", "ldsr"):
        recipe = ["--method", method, "--features", "intensity", "--detector", "none"]
        commands.append(["train", "train.csv", "-o", f"{method}.model", *recipe])
    for command in commands:
        subprocess.run([BUILD / "crossface", *command], cwd=folder, check=True, capture_output=True)
    return [folder / "lda.model", folder / "ldsr.model"]


def try_database(root, name, models, postgres):
    (root / name).mkdir()
    with Site(root / name, models, postgres) as site:
        print(f"{name}, seed {SEED}: {play(site, root / 'faces')}", flush=True)


def main():
    with tempfile.TemporaryDirectory(prefix="crossface-test-") as scratch:
        root = Path(scratch)
        (root / "faces").mkdir()
        models = make_models(root / "faces")
        print(f"seed {SEED}", flush=True)
        with postgres_server() as postgres, ThreadPoolExecutor() as pool:
            databases = {"SQLite": None} | ({"PostgreSQL": postgres} if postgres else {})
            runs = [pool.submit(try_database, root, n, models, p) for n, p in databases.items()]
            for run in runs:
                run.result()


main()
