"""The requests whose replies make_fixtures.py records, and upgrade_test.py makes again."""

import base64
import json

ADMIN_KEY = "the-admin-key-of-the-fixtures"


def read(daemon, path):
    """A reply in JSON, or the lines of an export."""
    if path.startswith("/export"):
        return [json.loads(line) for line in daemon.fetch("GET", path).splitlines()]
    return daemon.call("GET", path)


def ask(daemon, request, folder):
    """Posts the pictures that the request names in `folder`."""
    body = {
        part: base64.b64encode((folder / path).read_bytes()).decode()
        for part, path in request["parts"].items()
    }
    return daemon.call("POST", request["path"], json.dumps(body).encode())
