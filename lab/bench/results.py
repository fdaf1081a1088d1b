# SPDX-License-Identifier: GPL-2.0
"""Figures as they are kept, and their JSON form."""

import json
import statistics
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path


@dataclass
class Figure:
    setting: str
    workload: str
    contender: str
    unit: str
    runs: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    parts: dict[str, list[float]] = field(default_factory=dict)  # of each run's cost

    def part(self, name: str) -> "Figure":
        return replace(self, runs=self.parts.get(name, []), parts={})

    @property
    def median(self) -> float | None:
        """None if any run failed: the others alone would flatter."""
        return statistics.median(self.runs) if self.runs and not self.errors else None

    @property
    def spread(self) -> float | None:
        """Half the range of the runs, as a share of their median."""
        if not self.median or len(self.runs) < 2:
            return None
        return (max(self.runs) - min(self.runs)) / 2 / abs(self.median)

    @property
    def more_is_better(self) -> bool:
        return self.unit.endswith(("/s", "%"))


@dataclass
class Results:
    conditions: dict[str, str] = field(default_factory=dict)
    figures: list[Figure] = field(default_factory=list)

    def find(self, setting: str, workload: str, contender: str) -> Figure | None:
        return next((f for f in self.figures
                     if (f.setting, f.workload, f.contender) == (setting, workload, contender)),
                    None)

    def save(self, path: Path, **derived: object) -> None:
        figures = [asdict(f) | {"median": f.median, "spread": f.spread} for f in self.figures]
        path.write_text(json.dumps({"conditions": self.conditions, "figures": figures, **derived},
                                   indent=1, ensure_ascii=False) + "\n")

    def load(self, path: Path) -> None:
        """Add a file's figures, in place of any of the same kind."""
        saved = json.loads(path.read_text())
        self.conditions |= saved["conditions"]
        for entry in saved["figures"]:
            del entry["median"], entry["spread"]
            new = Figure(**entry)
            old = self.find(new.setting, new.workload, new.contender)
            if old:
                self.figures[self.figures.index(old)] = new
            else:
                self.figures.append(new)


def rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"
