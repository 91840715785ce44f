"""Signing in and out, what each scope sees, and making keys."""

from datetime import datetime

from tests.console.fixture import PEOPLE, ConsoleTest, daemon, expect


class Access(ConsoleTest):
    def sign_out(self):
        self.press(self.page, "Sign out")
        expect(self.page.get_by_label("Access key")).to_be_visible()

    def test_a_first_visit_a_wrong_key_and_a_reload(self):
        self.visit()
        expect(self.page.get_by_label("Access key")).to_be_focused()
        expect(self.page.locator("#sign-in .notice")).to_be_empty()
        self.assertEqual(self.problems, [])
        self.expect_refusals(401)
        self.enter_key("not-the-key-at-all")
        expect(self.page.locator("#sign-in .notice")).to_contain_text("Could not sign in")
        self.shoot("sign-in")

        self.refusals.clear()
        self.enter_key(daemon.key)
        self.open("Subjects")
        self.page.reload()
        expect(self.page.locator("#subjects-page .face img")).to_have_count(PEOPLE)
        expect(self.page.get_by_role("note")).to_contain_text("the basic model")
        self.check_phone_width()
        self.sign_out()
        self.assertEqual(self.page.evaluate("() => sessionStorage.length"), 0)

    def check_phone_width(self):
        self.page.set_viewport_size({"width": 360, "height": 740})
        self.page.emulate_media(color_scheme="dark")
        last = {"Verify": ".empty", "Enrol": ".folder", "Subjects": ".tile", "Status": ".audit td"}
        for name, selector in last.items():
            expect(self.open(name).locator(selector).first).to_be_visible()
            self.shoot(f"phone-{name.lower()}")

    def test_pages_follow_the_scope(self):
        pages = {
            "monitor": ["Status"],
            "search": ["Search", "Verify", "Subjects", "Duplicates", "Events", "Status"],
        }
        self.visit()
        for scope, names in pages.items():
            key = daemon.call("POST", f"/keys?name={scope}&scope={scope}&galleries=default")
            self.enter_key(key["key"])
            expect(self.page.locator("nav a")).to_have_text(names)
            status = self.open("Status")
            expect(status).to_contain_text("SQLite")
            expect(status.locator(".bad:visible, .keys:visible, .audit:visible")).to_have_count(0)
            if scope == "monitor":
                self.sign_out()
        self.check_events()

    def check_events(self):
        with self.page.expect_response(lambda reply: "/events?" in reply.url):
            events = self.open("Events")
        match = daemon.call("POST", "/identify", daemon.face("photo", 2).read_bytes())["match"]
        expect(events.locator("tbody tr").first).to_contain_text(match)
        expect(events.locator("tbody tr").first).to_contain_text("Not tested")

    def add_key(self, card):
        card.get_by_text("New key").press("Enter")
        card.locator("[name=name]").fill("door-1")
        card.get_by_label("Needs a live face").select_option("false")
        card.get_by_label("Kind of its pictures").select_option("photo")
        card.get_by_label("Requests a second").fill("500")
        card.get_by_label("False match rate").fill("0.02")
        card.get_by_label("Expires").fill("2099-01-02T03:04")
        card.locator("input[value=default]").press("Space")
        card.get_by_label("Another gallery").fill("west, upper")
        card.locator(".field summary").press("Enter")
        card.get_by_label("north", exact=True).press("Space")
        self.shoot("status")
        self.press(card, "Add key")
        return card.locator(".secret").inner_text()

    def check_night_rules(self, card):
        for name, night, words in (("gate", "", "turn of the head"), ("yard", "false", "day only")):
            card.locator("[name=name]").fill(name)
            card.get_by_label("Needs a turn of the head").select_option(night)
            self.press(card, "Add key")
            expect(card.locator("tr", has_text=name)).to_contain_text(words)

    def test_a_key_with_every_option_gets_only_decisions(self):
        self.sign_in()
        status = self.open("Status")
        expect(status).to_contain_text(daemon.call("GET", "/model")["id"])
        expect(status.locator(".card.galleries")).to_contain_text(f"default{PEOPLE}")
        expect(status.locator(".routes")).to_contain_text("enroll")
        key = self.add_key(status.locator(".keys"))
        made = daemon.call("GET", "/whoami", key=key)
        self.assertEqual(made["false_match_rate"], 0.02)
        expires = datetime.fromisoformat(made["expires"].replace("Z", "+00:00"))
        self.assertEqual(expires, datetime(2099, 1, 2, 3, 4).astimezone())
        self.assertEqual(
            [made[name] for name in ("live", "modality", "rate", "galleries", "filter")],
            [False, "photo", 500, ["default", "west, upper"], {"site": {"in": ["north"]}}],
        )
        status.get_by_label("Action").select_option("Exports")
        expect(status.locator(".audit")).to_contain_text("No entries")
        self.check_night_rules(status.locator(".keys"))

        self.sign_out()
        self.enter_key(key)
        expect(self.page.locator("nav a")).to_have_text(["Search", "Verify"])
        search = self.search(daemon.face("photo", 6))
        expect(search.locator(".outcome")).to_have_text("Match: subject-006")
        self.expect_refusals(401)
        daemon.call("DELETE", "/keys/door-1")
        self.choose(search, daemon.face("photo", 3))
        expect(self.page.get_by_label("Access key")).to_be_visible()
