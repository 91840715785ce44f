"""Usage: embed.py VERSION FILE... Prints the C table of files that console.h declares."""

import json
import sys
from pathlib import Path

import yaml

MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}


def served(file: Path, version: str) -> tuple[str, str, bytes]:
    if file.name == "openapi.yaml":
        description = yaml.safe_load(file.read_bytes())
        description["info"]["version"] = version
        return "/openapi.json", "application/json", json.dumps(description).encode()
    path = "/" if file.name == "index.html" else f"/console/{file.name}"
    return path, MEDIA_TYPES[file.suffix], file.read_bytes()


def main(version: str, *names: str) -> None:
    print('#include "server/console/console.h"\n\nconst ConsoleFile console_files[] = {')
    for name in names:
        path, media_type, content = served(Path(name), version)
        escaped = "".join(f"\\{byte:o}" for byte in content)
        print(f'    {{"{path}", "{media_type}", "{escaped}", {len(content)}}},')
    print("    {0}};")


main(*sys.argv[1:])
