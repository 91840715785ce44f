"""The man pages name every command of crossface and every option of crossfaced."""

import re
import subprocess

from tests.support.harness import BUILD, SOURCE

for page, pattern in (("crossface.1", r"^  ([a-z]+)  +[A-Z]"), ("crossfaced.8", r"^  (--[a-z-]+)")):
    usage = subprocess.check_output([BUILD / page[:-2], "--help"], text=True)
    names = re.findall(pattern, usage, re.M)
    text = (SOURCE / "man" / page).read_text().replace("\\-", "-")
    missing = [name for name in names if not re.search(rf'^\.BI? "?{name}\b', text, re.M)]
    assert names and not missing, f"man/{page} lacks {missing}"
