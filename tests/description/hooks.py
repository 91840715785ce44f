"""Generated values name nothing that exists, so every other case is given real ones."""

import base64
import collections
import os
import urllib.request
from pathlib import Path

import schemathesis

PICTURE = Path(os.environ["HOOKS_PICTURE"]).read_bytes()
BODIES = {
    **dict.fromkeys(
        ["enroll", "identify", "verify", "detect", "embed"],
        {"image": base64.b64encode(PICTURE).decode()},
    ),
    "edit_subject": {"new_name": "renamed"},
    "edit_template": {"metadata": {"site": "north"}},
    "merge_subject": {"into": "other"},
}
KEPT = {"top_k", "threshold", "false_match_rate", "classifier", "limit", "contains", "crops"}
calls = collections.Counter()


def new_gallery():
    gallery = f"gallery-{calls.total()}"
    headers = {"Authorization": f"Bearer {os.environ['HOOKS_KEY']}"}
    for name in ("known", "other"):
        query = f"gallery={gallery}&subject={name}&id={name}&eyes=90,140,150,140"
        url = f"{os.environ['HOOKS_URL']}/enroll?{query}"
        urllib.request.urlopen(urllib.request.Request(url, PICTURE, headers)).close()
    return gallery


@schemathesis.hook
def before_call(context, case, kwargs):
    action = case.operation.definition.raw["operationId"]
    if action == "revoke_key" and (case.path_parameters or {}).get("name") == "admin":
        case.path_parameters = {"name": "not-the-key-in-use"}
    calls[action] += 1
    if calls[action] % 2 == 0 or case.path.startswith(("/keys", "/console", "/model", "/backup")):
        return
    real = {"subject": "known", "modality": "photo", "gallery": new_gallery()}
    case.path_parameters = {name: real.get(name, "known") for name in case.path_parameters or {}}
    case.query = {name: value for name, value in (case.query or {}).items() if name in KEPT}
    case.query |= {p.name: real[p.name] for p in case.operation.query if p.name in real}
    if action in BODIES:
        case.media_type, case.body = "application/json", dict(BODIES[action])
