"""Giving the console a picture, correcting its eye points, and the verdicts on it."""

import base64

from tests.console.fixture import ConsoleTest, Image, blank_picture, daemon, encoded, expect, upload
from tests.support.harness import Daemon

TRANSFER = """([base64, selector, type]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([Uint8Array.from(atob(base64), c => c.charCodeAt(0))], 'a.jpg'));
  const options = {clipboardData: transfer, dataTransfer: transfer, bubbles: true};
  const event = new (type === 'paste' ? ClipboardEvent : DragEvent)(type, options);
  document.querySelector(selector).dispatchEvent(event);
}"""


class Pictures(ConsoleTest):
    def test_dropping_pasting_no_match_and_refusals(self):
        self.sign_in()
        search = self.open("Search")
        for event, person in (("drop", 2), ("paste", 5)):
            content = base64.b64encode(daemon.face("photo", person).read_bytes()).decode()
            self.page.evaluate(TRANSFER, [content, "#search-page .frame", event])
            expect(search.locator(".verdict strong")).to_have_text(f"Match: subject-{person:03}")
        self.check_dragging(search, daemon.face("photo", 5))
        self.choose(search, daemon.face("photo", 40))
        expect(search.locator(".verdict strong")).to_have_text("No match")
        expect(search.locator(".match")).to_have_count(0)
        self.shoot("no-match")

        self.expect_refusals(422)
        self.choose(search, upload("a.png", blank_picture()))
        expect(search).to_contain_text("No face was found")
        expect(search.locator(".eye:visible")).to_have_count(2)
        self.choose(search, upload("a.txt", b"words"))
        expect(search.locator(".message.bad")).to_contain_text("image:")

    def check_dragging(self, search, file):
        """The daemon gets the point under the mouse, and the score follows it."""
        sheet = search.locator(".sheet").bounding_box()
        search.locator(".eye").first.hover()
        self.page.mouse.down()
        self.page.mouse.move(sheet["x"] + sheet["width"] / 4, sheet["y"] + sheet["height"] / 2)
        with self.page.expect_response("**/identify") as moved:
            self.page.mouse.up()
        reply = moved.value.json()
        with Image.open(file) as picture:
            self.assertAlmostEqual(reply["face"]["eyes"][0], picture.width / 4, delta=1.5)
            self.assertAlmostEqual(reply["face"]["eyes"][1], picture.height / 2, delta=1.5)
        best = search.locator(".score span").first
        expect(best).not_to_contain_text("1.000")
        self.press(search, "Reset eyes")
        expect(best).to_contain_text("1.000")

    def test_a_small_face_in_a_rotated_photo(self):
        scene, exif = Image.new("RGB", (900, 1400), "tan"), Image.Exif()
        scene.paste(Image.open(daemon.face("photo", 4)), (560, 900))
        exif[0x0112] = 6
        file = encoded(scene.rotate(90, expand=True), "JPEG", exif=exif, quality=95)
        self.sign_in()
        search = self.search(upload("a.jpg", file), "photo")
        expect(search.locator("button.name").first).to_have_text("subject-004")
        self.press(search, "Zoom")
        frame, sheet = (search.locator(part).bounding_box() for part in (".frame", ".sheet"))
        self.assertAlmostEqual(sheet["width"] / sheet["height"], 900 / 1400, delta=0.01)
        self.assertGreater(search.locator(".outline").bounding_box()["width"], frame["width"] / 3)

    def test_two_bands_are_sent_together_and_forgotten_together(self):
        training = ["train", "bands-train.csv", "--method", "rtpp", "--detector", "dlib"]
        self.expect_refusals(400)
        with Daemon().with_model(*training) as other:
            self.sign_in(server=other)
            form = self.open("Enrol").locator(".one")
            for person, words in ((5, "Enrolled subject-5"), (6, "image.nir: is missing")):
                self.choose(form, other.face("photo", person))
                expect(form).to_contain_text("image.nir: is missing")
                if person == 5:
                    form.get_by_label("The nir band").set_input_files(other.face("nir", person))
                form.get_by_label("Subject").fill(f"subject-{person}")
                self.press(form, "Enrol")
                expect(form).to_contain_text(words)
        self.refusals.append("ERR_CONNECTION_REFUSED")
        self.open("Subjects")
        expect(self.page.locator("main")).to_contain_text("The daemon cannot be reached")

    def test_verify(self):
        self.expect_refusals(404)
        self.sign_in()
        verify = self.open("Verify")
        self.choose(verify.locator(".probe"), daemon.face("photo", 4), "photo")
        self.choose(verify.locator(".reference"), daemon.face("photo", 4))
        expect(verify.locator(".verdict strong")).to_have_text("Match")
        self.shoot("verify")
        verify.get_by_label("a subject").press("Space")
        for name, words in (("nobody", "Could not compare"), ("subject-004", "score 1.000")):
            verify.get_by_role("combobox").fill(name)
            self.page.keyboard.press("Enter")
            expect(verify.locator(".outcome")).to_contain_text(words)
        expect(verify.locator(".portrait img")).to_be_visible()
        self.choose(verify.locator(".probe"), daemon.face("sketch", 40), "sketch")
        expect(verify.locator(".verdict strong")).to_have_text("Inconclusive")
