# SPDX-License-Identifier: GPL-2.0
"""Figures as they are kept, their JSON form, and how two compare."""

import json
import statistics
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from plan import CONTENDERS

Run = dict[str, float]  # by measure

UNITS = {
    "rate": "op/s", "latency": "µs", "p99": "µs",
    "second rate": "op/s", "second latency": "µs", "second p99": "µs",
    "client": "instr/op", "server": "instr/op", "busiest": "instr/op", "weighted": "instr/op",
    "memory": "MiB", "cost": "instr/packet", "rejoin": "ms", "requests": "per group",
}


@dataclass
class Figure:
    setting: str
    workload: str
    contender: str
    runs: list[Run] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def key(self) -> tuple[str, str, str]:
        return self.setting, self.workload, self.contender

    @property
    def medians(self) -> Run:
        """None are given if any run failed, since the others alone would flatter."""
        if self.errors:
            return {}
        return {measure: statistics.median(run[measure] for run in self.runs) for measure in UNITS
                if self.runs and all(measure in run for run in self.runs)}


def speedups(ours: Figure, rival: Figure) -> Run:
    """Above 1 is better for IPoR, whatever the measure."""
    mine, theirs = ours.medians, rival.medians
    return {measure: (value / theirs[measure]) ** (1 if UNITS[measure] == "op/s" else -1)
            for measure, value in mine.items() if value > 0 and theirs.get(measure, 0) > 0}


@dataclass
class Results:
    conditions: dict[str, str] = field(default_factory=dict)
    figures: list[Figure] = field(default_factory=list)

    def pairs(self) -> Iterator[tuple[Figure, Figure]]:
        """Gives each of IPoR's figures with each of stock's for the same work."""
        known = [figure for figure in self.figures if figure.contender in CONTENDERS]
        for ours in known:
            for rival in known:
                if (ours.key[:2] == rival.key[:2] and CONTENDERS[rival.contender].is_rival
                        and not CONTENDERS[ours.contender].is_rival):
                    yield ours, rival

    def add(self, figures: list[Figure]) -> None:
        """They take the place of any of the same kind."""
        self.figures = list({figure.key: figure for figure in self.figures + figures}.values())

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self) | {"units": UNITS}, indent=1, ensure_ascii=False)
                        + "\n")

    def load(self, path: Path) -> None:
        saved = json.loads(path.read_text())
        self.conditions |= saved["conditions"]
        self.add([Figure(**entry) for entry in saved["figures"]])


def rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"


def describe(run: Run) -> str:
    return ", ".join(f"{measure} {rounded(value)} {UNITS[measure]}" for measure, value in run.items())
