"""A row of results, and the Markdown table."""

import platform
import re
from dataclasses import dataclass
from pathlib import Path

from workspace import CORES

HEADING = "| Work | Crossface | Peer | Ratio | Target | Notes |\n|---|--:|--:|--:|--:|---|"


def amount(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = 1000 * value, "ms"
    digits = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{digits} {unit}"


@dataclass(frozen=True)
class Result:
    """`target` is the least ratio where there is a peer, and otherwise an aim in `unit`."""

    work: str
    ours: float
    unit: str = "s"
    peer: float | None = None
    target: float | None = None
    notes: str = ""

    def lead_over(self, other: float) -> float:
        return self.ours / other if self.unit.endswith("/s") else other / self.ours

    def verdict(self) -> str:
        if self.target is None:
            return ""
        if self.peer is None:
            text, met = amount(self.target, self.unit), self.lead_over(self.target) >= 1
        else:
            text, met = f"{self.target:g}x", self.lead_over(self.peer) >= self.target
        return text if met else f"**{text}, missed**"

    def __str__(self) -> str:
        peer, ratio = "", ""
        if self.peer is not None:
            peer, ratio = amount(self.peer, self.unit), f"{self.lead_over(self.peer):.2f}x"
        cells = [self.work, amount(self.ours, self.unit), peer, ratio, self.verdict(), self.notes]
        return f"| {' | '.join(cells)} |"


def hardware() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{CORES} cores of {name[1] if name else platform.machine()}"
