"""The console in headless Chromium. With SCREENSHOTS set to a folder, it leaves pictures there."""

import base64
import contextlib
import io
import json
import os
import shutil
import unittest
from urllib.parse import quote

from tests.support.harness import Daemon, require_detector, require_modules, skip

require_modules("playwright", "PIL")
require_detector()

from PIL import Image  # noqa: E402
from playwright.sync_api import expect, sync_playwright  # noqa: E402

HOSTILE = "<img src=x onerror=alert(1)>"
PEOPLE = 12
TRANSFER = """([base64, selector, type]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([Uint8Array.from(atob(base64), c => c.charCodeAt(0))], 'a.jpg'));
  const options = {clipboardData: transfer, dataTransfer: transfer, bubbles: true};
  const event = new (type === 'paste' ? ClipboardEvent : DragEvent)(type, options);
  document.querySelector(selector).dispatchEvent(event);
}"""


def blank_picture():
    buffer = io.BytesIO()
    Image.new("RGB", (320, 240), "grey").save(buffer, "PNG")
    return buffer.getvalue()


class Console(unittest.TestCase):
    def setUp(self):
        self.page = browser.new_page(viewport={"width": 1280, "height": 760})
        self.addCleanup(self.page.close)
        self.url, self.problems = daemon.url, []
        self.page.on("pageerror", self.problems.append)
        self.page.on("dialog", self.problems.append)
        self.page.on("console", self.note_message)
        self.page.on("request", self.note_request)

    def tearDown(self):
        self.assertEqual(self.problems, [])

    def note_message(self, message):
        """Breaches of the content security policy arrive here, as do the API's refusals."""
        if message.type == "error" and "Failed to load resource" not in message.text:
            self.problems.append(message.text)

    def note_request(self, request):
        if not request.url.removeprefix("blob:").startswith(self.url):
            self.problems.append(request.url)

    def sign_in(self, key=None, gallery=None):
        self.page.goto(self.url)
        self.page.get_by_label("Access key").fill(key or daemon.key)
        self.page.keyboard.press("Enter")
        if gallery:
            self.page.locator("#gallery").select_option(gallery)

    def open(self, name):
        self.page.get_by_role("link", name=name).click()
        return self.page.get_by_role("region", name=name)

    def use_new_gallery(self, name):
        daemon.call("PUT", f"/galleries/{name}")
        self.sign_in(gallery=name)

    def choose(self, place, file, modality=None):
        place.locator("input[type=file]").first.set_input_files(file)
        if modality:
            place.get_by_text(modality, exact=True).first.click()

    def search(self, file, modality):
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

    def test_enrol_search_correct_and_delete_a_hostile_name(self):
        self.use_new_gallery("hostile")
        enrol = self.open("Enrol")
        self.choose(enrol, daemon.face("photo", 1))
        expect(enrol.locator(".outline")).to_be_visible()
        enrol.get_by_label("Subject").fill(HOSTILE)
        enrol.get_by_label("Metadata").fill(json.dumps({HOSTILE: HOSTILE, "badge": 2**63 - 1}))
        enrol.get_by_role("button", name="Enrol", exact=True).click()
        expect(enrol).to_contain_text(f"Enrolled {HOSTILE}")

        search = self.search(daemon.face("photo", 1), "photo")
        expect(search.locator(".verdict strong")).to_have_text(f"Match: {HOSTILE}")
        expect(search.locator(".match dd")).to_have_text([HOSTILE, str(2**63 - 1)])
        expect(search.locator(".match .face img")).to_be_visible()
        self.check_dragging(search)

        search.get_by_role("button", name=HOSTILE).click()
        expect(self.page.locator("#subject h2")).to_have_text(HOSTILE)
        self.page.get_by_role("button", name="Delete subject").click()
        self.page.get_by_role("button", name="Cancel").click()
        daemon.call("GET", f"/subjects/{quote(HOSTILE)}?gallery=hostile")
        self.page.get_by_role("button", name="Delete subject").click()
        self.page.locator("#confirm").get_by_role("button", name="Delete").click()
        expect(search.locator(".verdict strong")).to_have_text("No match")
        self.assertEqual(daemon.call("GET", "/subjects?gallery=hostile")["subjects"], [])
        self.assertEqual(self.page.locator("img[src=x]").count(), 0)

    def check_dragging(self, search):
        """The daemon gets the point under the mouse, and the score follows it."""
        sheet, picture = (
            search.locator(".sheet").bounding_box(),
            Image.open(daemon.face("photo", 1)),
        )
        search.locator(".eye").first.hover()
        self.page.mouse.down()
        self.page.mouse.move(sheet["x"] + sheet["width"] / 4, sheet["y"] + sheet["height"] / 2)
        with self.page.expect_response("**/identify") as moved:
            self.page.mouse.up()
        reply = moved.value.json()
        self.assertAlmostEqual(reply["face"]["eyes"][0], picture.width / 4, delta=1.5)
        self.assertAlmostEqual(reply["face"]["eyes"][1], picture.height / 2, delta=1.5)
        self.assertLess(reply["candidates"][0]["score"], 0.9)
        search.get_by_role("button", name="Reset eyes").click()
        expect(search.locator(".score b")).to_have_text("1.000")

    def test_a_sketch_search_by_keyboard(self):
        self.page.on("filechooser", lambda chooser: chooser.set_files(daemon.face("sketch", 3)))
        self.sign_in(gallery="default")
        search, keyboard = self.page.get_by_role("region", name="Search"), self.page.keyboard
        self.shoot("search-empty")
        self.page.locator("#sign-out").focus()
        keyboard.press("Tab")
        keyboard.press("Enter")
        expect(search).to_contain_text("What kind of picture is it?")
        search.get_by_label("photo").focus()
        keyboard.press("ArrowRight")
        expect(search.locator(".tile.probe")).to_contain_text("sketch")
        expect(search.locator("button.name").first).to_have_text("subject-003")
        self.shoot("search")
        search.get_by_label("Left eye point").focus()
        with self.page.expect_response("**/identify") as moved:
            keyboard.press("ArrowLeft")
        self.assertTrue(moved.value.json()["face"]["from_eyes"])
        expect(search.get_by_label("Left eye point")).to_be_focused()

    def test_dropping_pasting_and_no_match(self):
        self.sign_in(gallery="default")
        search = self.open("Search")
        search.get_by_text("photo", exact=True).click()
        for event, person in (("drop", 2), ("paste", 5)):
            content = base64.b64encode(daemon.face("photo", person).read_bytes()).decode()
            self.page.evaluate(TRANSFER, [content, "#search-page .frame", event])
            expect(search.locator(".verdict strong")).to_have_text(f"Match: subject-{person:03}")
        self.choose(search, daemon.face("photo", 40))
        expect(search.locator(".verdict strong")).to_have_text("No match")
        expect(search.locator("button.name")).to_have_count(9)
        expect(search.locator(".match")).to_have_count(0)
        self.shoot("no-match")
        search.get_by_text("Options").click()
        search.get_by_label("Metadata filter").fill('{"site": "nowhere"}')
        self.page.keyboard.press("Enter")
        expect(search).to_contain_text("nobody to compare with")

    def test_refused_pictures_are_explained(self):
        self.sign_in(gallery="default")
        search = self.open("Search")
        self.choose(search, {"name": "a.png", "mimeType": "", "buffer": blank_picture()}, "photo")
        expect(search).to_contain_text("No face was found")
        expect(search.locator(".eye:visible")).to_have_count(2)
        self.shoot("no-face")
        self.choose(search, {"name": "a.txt", "mimeType": "", "buffer": b"words"})
        expect(search.locator(".message.bad")).to_contain_text("image:")

    def test_a_small_face_in_a_rotated_photo(self):
        scene, exif, file = Image.new("RGB", (900, 1400), "tan"), Image.Exif(), io.BytesIO()
        scene.paste(Image.open(daemon.face("photo", 7)), (560, 900))
        exif[0x0112] = 6
        scene.rotate(90, expand=True).save(file, "JPEG", exif=exif, quality=95)
        self.sign_in(gallery="default")
        search = self.search({"name": "a.jpg", "mimeType": "", "buffer": file.getvalue()}, "photo")
        expect(search.locator("button.name").first).to_have_text("subject-007")
        search.get_by_role("button", name="Zoom").click()
        frame, sheet = (search.locator(part).bounding_box() for part in (".frame", ".sheet"))
        self.assertAlmostEqual(sheet["width"] / sheet["height"], 900 / 1400, delta=0.01)
        self.assertGreater(search.locator(".outline").bounding_box()["width"], frame["width"] / 3)
        self.shoot("zoom")

    def test_two_bands_are_sent_together_and_forgotten_together(self):
        training = ["train", "bands-train.csv", "--method", "rtpp", "--detector", "dlib"]
        with Daemon().with_model(*training) as other:
            self.url = other.url
            self.sign_in(other.key)
            form = self.open("Enrol").locator(".one")
            for person, words in ((5, "Enrolled subject-5"), (6, "image.nir: is missing")):
                self.choose(form, other.face("photo", person))
                expect(form).to_contain_text("image.nir: is missing")
                if person == 5:
                    form.get_by_label("The nir band").set_input_files(other.face("nir", person))
                form.get_by_label("Subject").fill(f"subject-{person}")
                form.get_by_role("button", name="Enrol", exact=True).click()
                expect(form).to_contain_text(words)
        self.open("Subjects")
        expect(self.page.locator("main")).to_contain_text("The daemon cannot be reached")

    def test_pages_follow_the_scope(self):
        pages = {
            "monitor": ["Status"],
            "search": ["Search", "Verify", "Subjects", "Events", "Status"],
        }
        for scope, names in pages.items():
            key = daemon.call("POST", f"/keys?name={scope}&scope={scope}&galleries=default")
            self.sign_in(key["key"])
            expect(self.page.get_by_role("link")).to_have_text(names)
            status = self.open("Status")
            expect(status).to_contain_text("SQLite")
            expect(status.locator(".bad:visible, .keys:visible, .audit:visible")).to_have_count(0)
            self.page.get_by_role("button", name="Sign out").click()
            expect(self.page.get_by_label("Access key")).to_be_visible()

    def test_verify(self):
        self.sign_in(gallery="default")
        verify = self.open("Verify")
        self.choose(verify.locator(".probe"), daemon.face("photo", 4), "photo")
        self.choose(verify.locator(".reference"), daemon.face("photo", 4))
        expect(verify.locator(".verdict strong")).to_have_text("Match")
        self.shoot("verify")
        verify.get_by_text("a subject", exact=True).click()
        for name, words in (("nobody", "Could not compare"), ("subject-004", "score 1.000")):
            verify.get_by_role("combobox").fill(name)
            self.page.keyboard.press("Enter")
            expect(verify.locator(".outcome")).to_contain_text(words)
        expect(verify.locator(".portrait img")).to_be_visible()

    def test_a_folder_with_refusals_enrols_once(self):
        folder = daemon.folder / "staff"
        for person in (1, 2):
            shutil.copytree(daemon.face("photo", person).parent, folder / f"badge-{person}")
        (folder / "wall.png").write_bytes(blank_picture())
        (folder / "notes.txt").write_text("not a picture")
        self.use_new_gallery("staff")
        form = self.open("Enrol").locator(".folder")
        form.locator("input[type=file]").set_input_files(folder)
        expect(form).to_contain_text("7 pictures of 3 subjects")
        for tally in ("6 enrolled, 0 already there", "0 enrolled, 6 already there"):
            form.get_by_role("button", name="Enrol all").click()
            expect(form).to_contain_text(f"Finished{tally}, 1 refused")
        expect(form.get_by_role("row", name="wall.png")).to_contain_text("no face")
        self.shoot("enrol")
        subjects = daemon.call("GET", "/subjects?gallery=staff")["subjects"]
        self.assertEqual([subject["subject"] for subject in subjects], ["badge-1", "badge-2"])

    def test_find_and_edit_a_subject(self):
        self.sign_in(gallery="default")
        subjects = self.open("Subjects")
        expect(subjects.locator(".face img")).to_have_count(PEOPLE)
        self.shoot("subjects")
        subjects.get_by_label("Find by name").fill("nobody")
        expect(subjects).to_contain_text("No such subject")
        subjects.get_by_label("Find by name").fill("012")
        subjects.get_by_role("button", name="subject-012").click()
        dialog = self.page.locator("#subject")
        dialog.get_by_label("Name").fill("50% of 012/a?")
        for metadata, words in (("{broken", "Not saved"), ('{"floor": 3}', "Saved")):
            dialog.get_by_label("Metadata").fill(metadata)
            dialog.get_by_role("button", name="Save").click()
            expect(dialog.locator(".notice strong")).to_have_text(words)
        self.shoot("subject")
        saved = daemon.call("GET", "/subjects/" + quote("50% of 012/a?", safe=""))
        self.assertEqual(saved["metadata"], {"floor": 3})
        daemon.call(
            "PATCH", "/subjects/" + quote(saved["subject"], safe=""), b"new_name=subject-012"
        )

    def test_every_page_says_that_the_model_is_the_basic_one(self):
        self.sign_in()
        for name in ("Search", "Status"):
            self.open(name)
            expect(self.page.get_by_role("note")).to_contain_text("the basic model")

    def test_status_and_a_key_that_gets_only_decisions(self):
        self.sign_in(gallery="default")
        status = self.open("Status")
        expect(status).to_contain_text(daemon.call("GET", "/model")["id"])
        expect(status.locator(".galleries")).to_contain_text(f"default{PEOPLE}")
        expect(status.locator(".routes")).to_contain_text("enroll")
        status.get_by_label("New key's name").fill("door-1")
        status.get_by_label("needs a live face").select_option("false")
        status.get_by_role("button", name="Add key").click()
        key = status.locator(".keys code").inner_text()
        self.shoot("status")

        self.page.get_by_role("button", name="Sign out").click()
        expect(self.page.get_by_label("Access key")).to_be_visible()
        self.sign_in(key)
        expect(self.page.get_by_role("link")).to_have_text(["Search", "Verify"])
        search = self.search(daemon.face("photo", 6), "photo")
        expect(search.locator(".outcome")).to_have_text("Match: subject-006")

        daemon.call("DELETE", "/keys/door-1")
        search.get_by_text("sketch").click()
        expect(self.page.get_by_label("Access key")).to_be_visible()
        self.sign_in()
        audit = self.open("Status").locator(".audit")
        expect(audit).to_contain_text("door-1identify")
        audit.get_by_label("Action").select_option("Exports")
        expect(audit).to_contain_text("No entries")

    def test_decisions_appear_as_they_are_made(self):
        self.sign_in(gallery="default")
        with self.page.expect_response(lambda reply: "/events?" in reply.url):
            events = self.open("Events")
        match = daemon.call("POST", "/identify", daemon.face("photo", 2).read_bytes())["match"]
        expect(events.get_by_role("row").nth(1)).to_contain_text(match)
        self.shoot("events")

    def test_a_wrong_key(self):
        self.sign_in("not-the-key-at-all")
        expect(self.page.get_by_role("alert")).to_contain_text("Could not sign in")
        self.shoot("sign-in")

    def test_phone_width(self):
        self.page.set_viewport_size({"width": 360, "height": 740})
        self.page.emulate_media(color_scheme="dark")
        self.sign_in(gallery="default")
        self.search(daemon.face("sketch", PEOPLE + 1), "sketch")
        self.shoot("phone-search")
        last = {"Verify": ".empty", "Enrol": ".folder", "Subjects": ".tile", "Status": ".audit td"}
        for name, selector in last.items():
            expect(self.open(name).locator(selector).first).to_be_visible()
            self.shoot(f"phone-{name.lower()}")


with contextlib.ExitStack() as stack:
    chromium = stack.enter_context(sync_playwright()).chromium
    program = shutil.which("chromium")
    if not program and not os.path.exists(chromium.executable_path):
        skip("needs Chromium, which ./setup test installs")
    browser = stack.enter_context(chromium.launch(executable_path=program))
    expect.set_options(timeout=30_000)
    # Drawn faces are more alike than real ones, so uncalibrated, strangers would match.
    daemon = stack.enter_context(Daemon(people=60).with_model("calibrate", "basic", "train.csv"))
    for number in range(1, PEOPLE + 1):
        site = quote(json.dumps({"site": ["north", "east", "harbour"][number % 3]}))
        path = f"/enroll?subject=subject-{number:03}&metadata={site}"
        daemon.call("POST", path, daemon.face("photo", number).read_bytes())
    unittest.main()
