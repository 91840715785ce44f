"""Runs Crossface and its peers side by side, and prints a Markdown table. See `make bench`."""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import duplicate_rows
import gallery_rows
import learning_rows
import route_rows
import search_rows
import service_rows
import training_rows
import tuning_rows
from report import HEADING, Result, hardware
from workspace import SHARED, Workspace

Rows = Callable[[Workspace], Iterator[Result]]
USUAL: dict[str, Rows] = {
    "search": search_rows.random_vectors,
    "search-hard": search_rows.hard_vectors,
    "search-real": service_rows.real_embeddings,
    "approximate": search_rows.approximate,
    "duplicates": duplicate_rows.duplicates,
    "identify": service_rows.identify,
    "requests": service_rows.requests,
    "doors": service_rows.doors,
    "large-pictures": service_rows.large_pictures,
    "train": partial(training_rows.train_and_evaluate, times=1),
    "tuning": tuning_rows.tuning,
    "train-default": tuning_rows.default_training,
    "learning": learning_rows.learning,
    "routes": route_rows.routes,
    "start": gallery_rows.start,
    "gallery-128": partial(gallery_rows.large_gallery, width=128),
    "gallery-512": partial(gallery_rows.large_gallery, width=512),
}
EXTRA: dict[str, Rows] = {
    "train-tenfold": partial(training_rows.train_and_evaluate, times=10),
    "ten-million": search_rows.ten_million,
    "approximate-million": partial(search_rows.approximate, count=search_rows.MILLION),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "rows", nargs="*", help=f"usual: {' '.join(USUAL)}; extra: {' '.join(EXTRA)}"
    )
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--small", action="store_true", help="a hundredth of each size, as a trial")
    chosen = parser.parse_args()
    known = USUAL | EXTRA
    if unknown := set(chosen.rows) - set(known):
        parser.error(f"unknown rows {' '.join(unknown)}; the rows are {' '.join(known)}")
    if (SHARED / "weights").exists():
        os.environ.setdefault("CROSSFACE_WEIGHTS", str(SHARED / "weights"))

    print(f"Measured on {hardware()}.\n\n{HEADING}", flush=True)
    for name in chosen.rows or USUAL:
        start = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="bench-", dir=chosen.build) as scratch:
            space = Workspace(chosen.build.resolve(), Path(scratch).resolve(), chosen.small)
            for result in known[name](space):
                print(result, flush=True)
        print(f"({name} took {time.monotonic() - start:.0f} s)", file=sys.stderr)


if __name__ == "__main__":
    main()
