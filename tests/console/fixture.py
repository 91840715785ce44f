"""One browser and one daemon for all the console's tests, and what those tests do in common."""

import contextlib
import io
import json
import os
import shutil
import unittest
from urllib.parse import urlencode

from tests.support.harness import Daemon, require_detector, require_modules, skip

require_modules("playwright", "PIL")
require_detector()

from PIL import Image  # noqa: E402
from playwright.sync_api import expect, sync_playwright  # noqa: E402

# The browser takes this name to loopback, but treats it as another host on plain HTTP.
HOST = "console.test"
HOSTILE = "</title></style><img src=x onerror=alert(1)>"
PEOPLE = 6


def upload(name, content):
    return {"name": name, "mimeType": "", "buffer": content}


def encoded(picture, kind, **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def blank_picture():
    return encoded(Image.new("RGB", (320, 240), "grey"), "PNG")


def enrol(person, gallery, subject=None, **metadata):
    subject = subject or f"subject-{person:03}"
    query = urlencode({"subject": subject, "gallery": gallery, "metadata": json.dumps(metadata)})
    daemon.call("POST", f"/enroll?{query}", daemon.face("photo", person).read_bytes())


class ConsoleTest(unittest.TestCase):
    """Any error in the browser's console fails the test, but for the refusals that it expects."""

    def setUp(self):
        self.problems, self.refusals = [], []
        self.page = self.watched(context.new_page())

    def tearDown(self):
        self.assertEqual(self.problems, [])

    def watched(self, page):
        self.addCleanup(page.close)
        page.on("pageerror", self.problems.append)
        page.on("dialog", self.note_dialog)
        page.on("console", self.note_message)
        return page

    def note_dialog(self, dialog):
        self.problems.append(dialog.type)
        dialog.dismiss()

    def note_message(self, message):
        """Breaches of the content security policy, such as a load from elsewhere, arrive here."""
        expected = any(refusal in message.text for refusal in self.refusals)
        if message.type == "error" and not expected:
            self.problems.append(f"{message.text} {message.location['url']}")

    def expect_refusals(self, *statuses):
        self.refusals += [f"responded with a status of {status}" for status in statuses]

    def visit(self, server=None):
        self.page.goto((server or daemon).url.replace("127.0.0.1", HOST))

    def enter_key(self, key):
        self.page.get_by_label("Access key").fill(key)
        self.page.keyboard.press("Enter")

    def sign_in(self, key=None, gallery=None, server=None):
        self.visit(server)
        self.enter_key(key or (server or daemon).key)
        if gallery:
            self.page.locator("#gallery").select_option(gallery)

    def use_new_gallery(self, name):
        daemon.call("PUT", f"/galleries/{name}")
        self.sign_in(gallery=name)

    def open(self, name):
        self.page.locator(f"nav a[href='#{name.lower()}']:visible").press("Enter")
        return self.page.locator(f"#{name.lower()}-page")

    def press(self, place, text):
        """A button, by the keyboard, which unlike a click waits for no animation frames."""
        place.locator(f"button:text-is('{text}'):visible").first.press("Enter")

    def choose(self, place, file, modality=None):
        if modality:
            place.locator(f"input[value={modality}]").first.press("Space")
        place.locator("input[type=file]").first.set_input_files(file)

    def search(self, file, modality=None):
        search = self.open("Search")
        self.choose(search, file, modality)
        expect(search.locator(".verdict")).to_be_visible()
        return search

    def shoot(self, name):
        width = self.page.evaluate("() => document.documentElement.scrollWidth")
        self.assertLessEqual(width, self.page.viewport_size["width"], f"{name} scrolls sideways")
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.wait_for_timeout(500)
            self.page.screenshot(path=f"{folder}/{name}.png", full_page=True)


stack = contextlib.ExitStack()  # browser_test.py closes it
chromium = stack.enter_context(sync_playwright()).chromium
program = shutil.which("chromium")
if not program and not os.path.exists(chromium.executable_path):
    skip("needs Chromium, which ./setup test installs")
options = [f"--host-resolver-rules=MAP {HOST} 127.0.0.1", "--no-proxy-server"]
browser = stack.enter_context(chromium.launch(executable_path=program, args=options))
context = browser.new_context(viewport={"width": 1280, "height": 760})
expect.set_options(timeout=30_000)
# Drawn faces are more alike than real ones, so uncalibrated, strangers would match.
daemon = stack.enter_context(Daemon(people=60).with_model("calibrate", "basic", "train.csv"))
for number in range(1, PEOPLE + 1):
    enrol(number, "default", site=["north", "east", "harbour"][number % 3])
