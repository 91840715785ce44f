"""Where the programs and inputs are, and what every row shares."""

import csv
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SHARED = HERE.parents[2] / "shared"
CORES = len(os.sched_getaffinity(0))
HAS_AVX512 = " avx512f " in Path("/proc/cpuinfo").read_text()


def target(native: float, avx2: float) -> float:
    return native if HAS_AVX512 else avx2


def peer_environment(threads: int) -> dict[str, str]:
    """Without the variables that hold OpenBLAS to an older processor's kernels, and with huge
    pages, which FAISS does not ask for itself."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    return kept | {
        "OMP_NUM_THREADS": str(threads),
        "OPENBLAS_NUM_THREADS": str(threads),
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    }


def read_rows(manifest: Path) -> list[dict[str, str]]:
    with manifest.open() as file:
        return [row | {"path": str(manifest.parent / row["path"])} for row in csv.DictReader(file)]


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def run(command: list[object], env: dict[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)} failed: {done.stderr.strip()[-500:]}")
    return done.stdout


@dataclass(frozen=True)
class Workspace:
    build: Path
    scratch: Path
    small: bool

    def size(self, full: int) -> int:
        return max(full // 100, 100) if self.small else full

    def crossface(self, *arguments: object) -> str:
        return run([self.build / "crossface", *arguments])

    def networks(self) -> Path:
        """A folder of the networks as ONNX, for the peers."""
        if not (self.scratch / "sface.onnx").exists():
            run([self.build / "tests/bench/write_networks", self.scratch])
        return self.scratch

    def drawn_faces(self, people: int) -> Path:
        """A folder with train.csv for that many people, and gallery.csv and probe.csv."""
        folder = self.scratch / f"drawn-{people}"
        if not folder.exists():
            self.crossface("synth", folder, "--people", 2 * people, "--captures", 2)
        return folder

    def data_set(self, name: str, people: int) -> Path:
        """A real set where there is one, and otherwise drawn faces."""
        real = SHARED / "data" / name
        return real if real.exists() else self.drawn_faces(people)
