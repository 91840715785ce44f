"""Runs the `sh` blocks of the README and the API page. A `json` block shows the reply before it."""

import json
import re
import unittest

from tests.support.harness import SOURCE, Daemon, require_detector, run_shell

# These install, build or serve, which the tests of ./setup cover.
LEFT_OUT = re.compile(r"^(\./setup|git|sudo|make|autoreconf|build/crossfaced)\b", re.M)
MARK = "--- the reply is shown ---"


class Examples(unittest.TestCase):
    def run_page(self, name):
        blocks = re.findall(r"^```(sh|json)\n(.*?)^```", (SOURCE / name).read_text(), re.M | re.S)
        script = "".join(
            text if kind == "sh" else f"echo '{MARK}'\n"
            for kind, text in blocks
            if not LEFT_OUT.search(text)
        )
        self.assertIn("/identify", script)
        with Daemon(people=20) as daemon:
            address = daemon.url.removeprefix("http://")
            output = run_shell(
                re.sub(r"(127.0.0.1|localhost):8080", address, script), daemon.folder
            )
        shown = [json.loads(text) for kind, text in blocks if kind == "json"]
        for example, printed in zip(shown, output.split(MARK)[:-1], strict=True):
            reply = json.loads(printed[("\n" + printed).rindex("\n{") :])
            self.assertLessEqual(set(example), set(reply))

    def test_api_page(self):
        self.run_page("docs/api.md")

    def test_readme(self):
        self.run_page("README.md")


require_detector()
unittest.main()
