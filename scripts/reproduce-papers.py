#!/usr/bin/env python3
"""Runs the experiments of the DSR and RTPP papers, and prints the tables of docs/methods.md."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Table IV of Huang et al.: rank-1 and AUC with intensity, then with LBP.
TABLE_IV = {
    "lda": ((0.87, 0.9803), (0.88, 0.9707)),
    "cdfe": ((0.75, 0.9845), (0.67, 0.9786)),
    "cca": ((0.79, 0.9806), (0.77, 0.9829)),
    "lcsr": ((0.93, 0.9944), (0.89, 0.9918)),
    "kcsr": ((0.83, 0.9874), (0.86, 0.9875)),
    "ldsr": ((0.95, 0.9971), (0.90, 0.9914)),
    "kdsr": ((0.95, 0.9969), (0.90, 0.9903)),
}
FEATURES = ("intensity", "lbp")
DSR = ("ldsr", "kdsr")
TENSOR_METHODS = ("rtpp", "tensor-npe", "tensor-lpp", "npe", "lpp")
SETS = ("cuhk-cropped", "rap3df", "orl")
Results = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Lab:
    program: Path
    data: Path
    scratch: Path

    def evaluate(self, methods: Iterable[str], *options: object) -> Results:
        command = [self.program, "eval", "--json", "--method", ",".join(methods), *options]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr.strip())
        return {result["name"]: result for result in json.loads(done.stdout)["results"]}

    def split(self, folder: str, train: Path | None = None) -> list[object]:
        place = self.data / folder
        test = ["--gallery", place / "gallery.csv", "--probe", place / "probe.csv"]
        return ["--train", train or place / "train.csv", *test, "--features", ",".join(FEATURES)]

    def joined(self, *manifests: str) -> Path:
        """One manifest of them all. In RAP3DF a file's name is its capture, whose pictures are
        registered; that lets a depth map, which shows no face, be aligned by its photo."""
        lines: list[tuple[object, ...]] = [("path", "subject", "modality", "capture")]
        for name in manifests:
            with (self.data / name).open(newline="") as file:
                for row in csv.DictReader(file):
                    path = (self.data / name).parent / row["path"]
                    lines.append((path, row["subject"], row["modality"], path.stem))
        joined = self.scratch / "joined.csv"
        with joined.open("w", newline="") as file:
            csv.writer(file).writerows(lines)
        return joined


def table(title: str, heading: list[str], rows: Iterable[list[str]]) -> None:
    lines = [f"| {' | '.join(cells)} |" for cells in (heading, *rows)]
    lines.insert(1, "|---|" + "--:|" * (len(heading) - 1))
    print(f"{title}\n", *lines, "", sep="\n", flush=True)


def figures(rank1: float, auc: float) -> str:
    return f"{100 * rank1:.0f} / {100 * auc:.2f}"


def measured(result: dict[str, Any]) -> str:
    return figures(result["rank1"], result["auc"])


def table_iv(lab: Lab) -> Iterator[list[str]]:
    def row(label: str, method: str, results: Results) -> list[str]:
        cells = [label]
        for feature, printed in zip(FEATURES, TABLE_IV[method], strict=True):
            cells += [measured(results[f"{method}/{feature}"]), figures(*printed)]
        return cells

    split = lab.split("cuhk-cropped")
    usual = lab.evaluate(TABLE_IV, *split)
    yield from (row(f"`{method}`", method, usual) for method in TABLE_IV)
    plain = lab.evaluate(DSR, *split, "--set", "centre=0")
    yield from (row(f"`{method}`, `centre=0`", method, plain) for method in DSR)


def three_modalities(lab: Lab) -> Iterator[list[str]]:
    two, three = (
        lab.evaluate(DSR, *lab.split("rap3df", lab.joined(f"rap3df/{name}.csv")))
        for name in ("train", "train-3")
    )
    data = ["--data", lab.joined("rap3df/train-3.csv"), "--features", ",".join(FEATURES)]
    splits = [lab.evaluate(DSR, *data, "--probe-modality", kind) for kind in ("nir", "depth")]
    for name in two:
        yield [f"`{name}`", *(measured(results[name]) for results in (two, three, *splits))]


def tensor_methods(lab: Lab) -> Iterator[list[str]]:
    rows = {method: [f"`{method}`"] for method in TENSOR_METHODS}
    for data in (lab.data / "orl", lab.joined("rap3df/bands-train.csv", "rap3df/bands-probe.csv")):
        halves = ["--data", data, "--split", "within-person", "--repeats", 20]
        for classifier in ("cosine", "sparse"):
            results = lab.evaluate(TENSOR_METHODS, *halves, "--classifier", classifier)
            for method, result in results.items():
                spread = result["details"]["rank1"]["deviation"]
                rows[method].append(f"{100 * result['rank1']:.1f} ± {100 * spread:.1f}")
                if classifier == "cosine":
                    rows[method].append(f"{100 * result['verified_at_0.01']:.1f}")
    yield from rows.values()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {', '.join(SETS)}")
    parser.add_argument("--program", type=Path, default=Path("build/crossface"))
    chosen = parser.parse_args()
    for needed in (chosen.program, *(chosen.data / name for name in SETS)):
        if not needed.exists():
            parser.error(f"{needed} is missing")
    with tempfile.TemporaryDirectory() as scratch:
        lab = Lab(chosen.program.resolve(), chosen.data.resolve(), Path(scratch))
        heading = ["Method", "Intensity", "Paper", "LBP", "Paper"]
        table("Table IV, CUHK: rank-1 / AUC in percent", heading, table_iv(lab))
        heading = ["Method", "Two modalities", "Three", "Splits: NIR", "Splits: depth"]
        table("RAP3DF: rank-1 / AUC in percent", heading, three_modalities(lab))
        kinds = ("cosine", "verified", "SRC")
        heading = ["Method", *(f"{name}: {kind}" for name in ("ORL", "Bands") for kind in kinds)]
        table("Random halves: rank-1, and verified at 1%", heading, tensor_methods(lab))


if __name__ == "__main__":
    main()
