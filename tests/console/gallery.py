"""Enrolling, editing, merging and deleting people."""

import json
import os
import shutil
import subprocess
from urllib.parse import quote

from tests.console.fixture import HOSTILE, ConsoleTest, blank_picture, daemon, enrol, expect
from tests.support.harness import BUILD


def names_in(gallery):
    return [
        one["subject"] for one in daemon.call("GET", f"/subjects?gallery={gallery}")["subjects"]
    ]


class Gallery(ConsoleTest):
    def test_enrol_find_edit_and_delete_a_hostile_name(self):
        self.use_new_gallery("hostile")
        form = self.open("Enrol").locator(".one")
        self.choose(form, daemon.face("photo", 1))
        expect(form.locator(".outline")).to_be_visible()
        form.get_by_label("Subject").fill(HOSTILE)
        form.get_by_label("Metadata").fill(json.dumps({HOSTILE: HOSTILE, "badge": 2**63 - 1}))
        self.press(form, "Enrol")
        expect(form).to_contain_text(f"Enrolled {HOSTILE}")

        subjects = self.open("Subjects")
        subjects.get_by_label("Find by name").fill("nobody")
        expect(subjects).to_contain_text("No such subject")
        subjects.get_by_label("Find by name").fill("STYLE")
        expect(subjects.locator("dd")).to_have_text([HOSTILE, str(2**63 - 1)])
        subjects.locator("button.name").click()
        dialog = self.page.locator("#subject")
        expect(dialog.locator("h2")).to_have_text(HOSTILE)
        self.check_editing(dialog)

        for answer, left in (("Cancel", ["50% of 012/a?"]), ("Delete", [])):
            expect(dialog.locator(".face img")).to_be_visible()
            self.press(dialog, "Delete subject")
            self.press(self.page.locator("#confirm"), answer)
            expect(subjects.locator(".count")).to_have_text(str(len(left)))
            self.assertEqual(names_in("hostile"), left)

    def check_editing(self, dialog):
        self.expect_refusals(400)
        dialog.get_by_label("Name").fill("50% of 012/a?")
        for metadata, words in (("{broken", "Not saved"), ('{"floor": 3}', "Saved")):
            dialog.get_by_label("Metadata").fill(metadata)
            self.press(dialog, "Save")
            expect(dialog.locator(".notice strong")).to_have_text(words)
        self.shoot("subject")
        saved = daemon.call("GET", f"/subjects/{quote('50% of 012/a?', safe='')}?gallery=hostile")
        self.assertEqual(saved["metadata"], {"floor": 3})

    def test_a_folder_adds_nothing_that_the_command_line_imported(self):
        folder = daemon.folder / "staff"

        def add(name, content):
            (folder / name).parent.mkdir(parents=True)
            (folder / name).write_bytes(content)

        add("badge-1/a.jpg", daemon.face("photo", 1).read_bytes())
        command = [BUILD / "crossface", "import", folder, "--url", daemon.url, "--gallery", "staff"]
        environment = os.environ | {"CROSSFACE_KEY": daemon.key}
        subprocess.run(command, env=environment, check=True, capture_output=True)
        add("Zoe\u0308/a.jpg", daemon.face("photo", 2).read_bytes())
        add("wall/a.png", blank_picture())
        (folder / "notes.txt").write_text("not a picture")

        self.expect_refusals(422)
        self.sign_in(gallery="staff")
        self.assertFalse(self.page.evaluate("() => isSecureContext"))
        form = self.open("Enrol").locator(".folder")
        self.choose(form, folder)
        expect(form).to_contain_text("3 pictures of 3 subjects")
        self.press(form, "Enrol all")
        expect(form).to_contain_text("Finished1 enrolled, 1 already there, 1 refused")
        expect(form.locator("tr", has_text="wall/a.png")).to_contain_text("no face")
        self.shoot("enrol")
        self.assertEqual(names_in("staff"), ["Zo\u00eb", "badge-1"])
        again = subprocess.run(command, env=environment, capture_output=True, text=True)
        self.assertIn("0 enrolled, 2 already there", again.stdout)

        self.expect_refusals(400)
        self.choose(form, shutil.copytree(folder, daemon.folder / "uneven/a/b/c").parents[2])
        expect(form).to_contain_text("This folder cannot be enrolled")

    def test_duplicates_are_found_by_a_stored_face_and_merged(self):
        enrol(1, "twice", "first", age=30)
        enrol(1, "twice", "second", hair="red")
        enrol(2, "twice", "other")
        self.sign_in(gallery="twice")
        page = self.open("Duplicates")
        expect(page.locator(".name")).to_have_text(["first", "second"])
        expect(page.locator(".face img")).to_have_count(2)
        self.shoot("duplicates")

        self.press(page, "first")
        self.press(self.page.locator("#subject"), "Find similar")
        search = self.page.locator("#search-page")
        expect(search.locator("button.name")).to_have_text(["second", "other"])
        search.get_by_text("Galleries and threshold").click()
        search.locator("input[value=default]").press("Space")
        expect(search.locator(".tile", has_text="subject-001")).to_contain_text("in default")

        self.press(self.open("Duplicates"), "Merge into this")
        self.press(self.page.locator("#confirm"), "Merge")
        expect(page).to_contain_text("No duplicates found")
        merged = daemon.call("GET", "/subjects/first?gallery=twice")
        self.assertEqual(merged["metadata"], {"age": 30, "hair": "red"})
        self.assertEqual(names_in("twice"), ["first", "other"])
