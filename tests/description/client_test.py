"""The main job through a client that is generated from /openapi.json."""

import base64
import importlib
import json
import subprocess
import sys

from tests.support.harness import Daemon, require_detector, require_modules

CONFIG = {"post_hooks": []}  # it need not format what it writes


def generate(daemon):
    config = daemon.folder / "generator.json"
    config.write_text(json.dumps(CONFIG))
    command = [sys.executable, "-m", "openapi_python_client", "generate", "--fail-on-warning"]
    command += ["--url", f"{daemon.url}/openapi.json", "--config", config, "--meta", "none"]
    subprocess.run([*command, "--output-path", daemon.folder / "generated"], check=True)
    sys.path.insert(0, str(daemon.folder))
    importlib.invalidate_caches()


def passages(daemon, client):
    from generated import models
    from generated.api.matching import identify, verify
    from generated.types import File

    frames = [daemon.face("photo", 2, capture).read_bytes() for capture in (1, 2)]
    files = [File(frame, "frame.jpg") for frame in frames]
    texts = [base64.b64encode(frame).decode() for frame in frames]
    for operation, body in (
        (identify, models.IdentifyFilesBody(image=files)),
        (identify, models.IdentifyJsonBody(image=texts)),
        (verify, models.VerifyFilesBody(image=files, subject="badge/2")),
        (verify, models.VerifyJsonBody(image=texts, subject="badge/2")),
    ):
        assert operation.sync(client=client, body=body).frames == 2, body
    assert identify.sync(client=client, body=models.IdentifyFilesBody(image=files[0])).face


def downloads(client, template):
    from generated.api.galleries import export, import_
    from generated.api.subjects import get_crop

    assert get_crop.sync(template, client=client).payload.read(2) == b"\xff\xd8"
    assert (
        import_.sync(client=client, body=export.sync(client=client), gallery="copy").imported == 4
    )


def main_job(daemon):
    from generated import AuthenticatedClient, models
    from generated.api.matching import enroll, identify, verify
    from generated.api.subjects import delete_subject, get_subject
    from generated.types import File

    client = AuthenticatedClient(daemon.url, daemon.key, raise_on_unexpected_status=True)
    for person in range(1, 5):
        with daemon.face("photo", person).open("rb") as photo:
            body = models.EnrollFilesBody(subject=f"badge/{person}", image=File(photo, "a.jpg"))
            assert enroll.sync(client=client, body=body).subject == f"badge/{person}"

    probe = daemon.face("sketch", 3).read_bytes()
    body = models.IdentifyJsonBody(image=base64.b64encode(probe).decode(), modality="sketch")
    found = identify.sync(client=client, body=body)
    assert len(found.candidates) == 4 and found.candidates[0].subject == "badge/3", found

    verdict = verify.sync(client=client, body=File(probe), modality="sketch", subject="badge/3")
    assert abs(verdict.score - found.candidates[0].score) < 1e-4, verdict

    passages(daemon, client)
    downloads(client, found.candidates[0].template)

    assert delete_subject.sync("badge/3", client=client).deleted_templates == 1
    assert get_subject.sync("badge/3", client=client).error.code == "not_found"


require_modules("openapi_python_client")
require_detector()
with Daemon() as running:
    generate(running)
    main_job(running)
