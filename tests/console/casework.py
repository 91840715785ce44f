"""A sketch case from start to report, and the review's file."""

import json

from tests.console.fixture import (
    HOSTILE,
    ConsoleTest,
    Image,
    context,
    daemon,
    encoded,
    enrol,
    expect,
    upload,
)

PEOPLE, SUSPECT = 22, 3
NOTE = f"Keep? Reject?\n{HOSTILE}"
# Where a point of an <img> appears in its frame, as fractions of the frame's side.
PLACE = """(image, [x, y]) => {
  const style = getComputedStyle(image), side = image.parentElement.clientWidth;
  const [ox, oy] = style.transformOrigin.split(' ').map(parseFloat);
  const [left, top, width] = [style.left, style.top, style.width].map(parseFloat);
  const scale = width / image.naturalWidth;
  const turn = new DOMMatrix(`rotate(${style.rotate})`);
  const point = turn.transformPoint({x: scale * x - ox, y: scale * y - oy});
  return [(left + ox + point.x) / side, (top + oy + point.y) / side];
}"""


def eyes_of(picture):
    return daemon.call("POST", "/embed", picture)["face"]["eyes"]


class Casework(ConsoleTest):
    def test_a_case_from_start_to_report(self):
        for person in range(1, PEOPLE + 1):  # every third has no age
            age = {"age": 20 + person} if person % 3 else {}
            hair = HOSTILE if person == SUSPECT else ["black", "brown"][person % 2]
            enrol(person, "case", HOSTILE if person == SUSPECT else None, hair=hair, **age)
        self.sign_in(gallery="case")
        self.view = self.page.locator("#search-page")
        self.tiles, self.outcome = self.view.locator(".tile"), self.view.locator(".outcome")
        self.search_with_two_sketches()
        self.review_by_keyboard()
        self.describe_the_suspect()
        self.check_report(self.download("Make report"))
        saved = self.download("Save review")
        self.page.reload()
        self.check_bad_files(saved.read_bytes())
        self.check_reopening(saved)
        self.check_that_an_expired_key_loses_nothing()

    def keys(self, *names):
        for name in names:
            self.page.keyboard.press(name)

    def download(self, button):
        with self.page.expect_download() as download:
            self.press(self.view, button)
        path = daemon.folder / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def search_with_two_sketches(self):
        self.view.get_by_label("Case name").fill(HOSTILE)
        self.view.get_by_label("Notes on the case").fill(NOTE)
        drawing = daemon.folder / "drawing.jpg"
        drawing.write_bytes(daemon.face("sketch", SUSPECT).read_bytes())
        self.choose(self.view, drawing, "sketch")
        expect(self.outcome).to_contain_text(f"{PEOPLE} leads to review")
        drawing.write_bytes(b"saved again by the artist")
        self.view.locator(".leads select").select_option("20")
        expect(self.tiles).to_have_count(20)
        scan = encoded(Image.open(daemon.face("sketch", SUSPECT, 2)), "TIFF")  # no browser shows it
        self.view.locator("input[multiple]").set_input_files(upload("scan.tif", scan))
        expect(self.view.locator(".reminder img")).to_have_count(2)
        self.view.get_by_label("Picture 1").press("Space")
        with self.page.expect_response("**/identify") as moved:
            self.view.get_by_label("Left eye point").first.press("ArrowLeft")
        self.assertEqual(moved.value.json()["frames"], 2)
        expect(self.view.locator(".leads")).to_have_attribute("aria-busy", "false")
        expect(self.tiles.first.locator(".name")).to_have_text(HOSTILE)
        expect(self.tiles.last.locator(".chance")).to_have_text("Could well be chance")
        expect(self.view).not_to_contain_text("No match")

    def review_by_keyboard(self):
        dialog = self.page.locator("#compare")
        self.tiles.first.locator(".name").focus()
        self.keys("k", "ArrowRight", "r", "Enter")
        expect(dialog.locator("h2")).to_contain_text("rank 2")
        self.keys("ArrowLeft", "n")
        self.page.keyboard.type(NOTE[:14])  # its letters are no shortcuts here
        self.page.keyboard.insert_text(NOTE[14:])
        self.keys("Escape")
        self.check_alignment(dialog)
        self.shoot("compare")
        self.keys("o", "s")
        expect(dialog.locator(".over")).to_have_css("opacity", "0")
        expect(dialog.get_by_label("Sketch 2")).to_be_checked()
        self.keys("Escape")
        expect(self.tiles.first.locator(".name")).to_be_focused()
        expect(self.view.locator(".views")).to_have_text("All 20Undecided 18Kept 1Rejected 1")
        self.shoot("leads")

    def check_alignment(self, dialog):
        """The eyes that the detector finds in each picture meet in the overlay."""
        templates = daemon.call("GET", "/templates?gallery=case")["templates"]
        crop = daemon.fetch("GET", f"/templates/{templates[SUSPECT - 1]['id']}/crop?gallery=case")
        images = dialog.locator(".overlay img")
        expect(images).to_have_count(2)
        for index, picture in enumerate([daemon.face("sketch", SUSPECT).read_bytes(), crop]):
            x, y = images.nth(index).evaluate(PLACE, eyes_of(picture)[2:])
            self.assertAlmostEqual(x, 0.625, delta=0.02)
            self.assertAlmostEqual(y, 0.46, delta=0.02)

    def describe_the_suspect(self):
        age = self.view.locator(".field", has=self.page.get_by_label("age from"))
        age.locator("summary").press("Enter")
        age.get_by_label("age to").fill("25")
        self.keys("Enter")
        expect(self.outcome).to_contain_text(f"the 11 of {PEOPLE} people")
        expect(self.tiles.first).to_have_attribute("data-decision", "kept")
        with self.page.expect_response("**/identify") as narrowed:
            age.get_by_label("Keep people whose age is unknown (7)").press("Space")
        expect(self.outcome).to_contain_text("7 people left out for lack of a field")
        expect(self.tiles).to_have_count(4)
        self.request = narrowed.value.headers["x-request-id"]

    def check_report(self, file):
        """The suspect was kept from a search that the last one no longer agrees with."""
        report = self.watched(context.new_page())
        report.goto(file.as_uri())
        self.assertEqual(report.title(), HOSTILE)
        self.assertEqual(report.locator("h1, h3").all_inner_texts(), [HOSTILE] * 2)
        self.assertEqual(report.locator(".note").all_inner_texts(), [NOTE] * 2)
        status, text = daemon.call("GET", "/status"), report.locator("body").inner_text()
        facts = ["leads, not identifications", "age is at most 25, or unknown", "1 in search 2"]
        facts += [f"{PEOPLE} people", "7 people, for lack", " UTC", self.request]
        for fact in [*facts, status["model"], status["version"]]:
            self.assertIn(fact, text)
        shown = "all => all.map(image => image.src.slice(0, 5) + (image.naturalWidth > 99))"
        self.assertEqual(report.locator("img").evaluate_all(shown), ["data:true"] * 4)
        self.assertEqual(report.locator("script, link").count(), 0)

    def open_review(self, file):
        self.view.locator(".case input[type=file]").set_input_files(file)

    def check_bad_files(self, good):
        def changed(*path, to):
            content = place = json.loads(good)
            for step in path[:-1]:
                place = place[step]
            place[path[-1]] = to
            return json.dumps(content).encode()

        expect(self.outcome).to_contain_text("Start with a sketch")
        for words, content in {
            "not a Crossface review": daemon.face("sketch", 1).read_bytes(),
            "cut short": good[:-100],
            "another version": changed("version", to=2),
            "over 2,000,000 values": b"[" * 2_100_000,
            "leads should be a list of up to 200": changed("leads", to=[0] * 201),
            "marks[0].lead.template should be a name": changed(
                "marks", 0, "lead", "template", to=".."
            ),
            "one of the searches": changed("search", to=9),
            "blob should be base64": changed("probes", "pictures", 0, "blob", to="http://x/"),
        }.items():
            self.open_review(upload("bad.json", content))
            expect(self.view.locator(".case .bad")).to_contain_text(words)
        expect(self.tiles).to_have_count(0)

    def check_reopening(self, saved):
        self.open_review(upload("saved.json", b"\xef\xbb\xbf" + saved.read_bytes()))
        expect(self.outcome).to_contain_text("Saved results")
        expect(self.view.locator(".field .set")).to_have_text("is at most 25")
        self.assertEqual(json.loads(saved.read_bytes()), self.saved_again())
        self.page.set_viewport_size({"width": 360, "height": 740})
        self.view.get_by_label("Kept").press("Space")
        expect(self.tiles.locator(".note")).to_have_text(NOTE)
        self.shoot("phone-leads")

    def saved_again(self):
        return json.loads(self.download("Save review").read_bytes())

    def check_that_an_expired_key_loses_nothing(self):
        self.view.get_by_label("Notes on the case").fill("Not saved yet")
        self.expect_refusals(401)
        self.page.evaluate("() => sessionStorage.setItem('key', 'one-that-has-expired')")
        self.press(self.view, "Search again")
        expect(self.page.locator("#warnings")).to_contain_text("Save your review")
        saved = self.saved_again()
        self.assertEqual((saved["notes"], saved["marks"][0]["note"]), ("Not saved yet", NOTE))
