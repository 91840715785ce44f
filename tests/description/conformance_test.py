"""Schemathesis against a real daemon. Options are passed on, such as `--max-examples 500`."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.harness import Daemon, require_detector, require_modules

# The daemon rightly refuses much that fits the schema, such as bytes that are no picture. It also
# accepts some that does not: as in a form, a string may stand for a number and null for nothing.
LEFT_OUT = "positive_data_acceptance,negative_data_rejection"


def close_objects(schema):
    """Clients must allow for new members, but here an undescribed one is a failure."""
    if isinstance(schema, dict):
        for value in schema.values():
            close_objects(value)
        if "properties" in schema:
            schema["additionalProperties"] = False


def run(daemon):
    description = daemon.call("GET", "/openapi.json")
    close_objects(description["components"]["schemas"])
    (daemon.folder / "openapi.json").write_text(json.dumps(description))
    variables = {
        "SCHEMATHESIS_HOOKS": "tests.description.hooks",
        "HOOKS_PICTURE": str(daemon.face("photo", 1)),
        "HOOKS_URL": daemon.url,
        "HOOKS_KEY": daemon.key,
    }
    command = [Path(sys.executable).with_name("schemathesis"), "run", "openapi.json"]
    command += ["--url", daemon.url, "--header", f"Authorization: Bearer {daemon.key}"]
    command += ["--checks", "all", "--exclude-checks", LEFT_OUT, "--no-color"]
    command += ["--exclude-operation-id", "events"]  # its reply never ends
    command += sys.argv[1:] or ["--phases", "fuzzing", "--max-examples", "12", "--seed", "1"]
    subprocess.run(command, cwd=daemon.folder, env=os.environ | variables, check=True)
    succeeded = daemon.call("GET", "/status")["routes"]
    print("Successful requests:", {name: route["count"] for name, route in succeeded.items()})
    assert succeeded.keys() >= {"identify", "verify", "embed", "detect", "get_crop"}


require_modules("schemathesis")
require_detector()
with Daemon() as running:
    run(running)
