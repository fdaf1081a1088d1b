# SPDX-License-Identifier: GPL-2.0
"""What IPoR aims for, judged from the medians."""

from dataclasses import dataclass

from plan import SCALES
from results import Results


@dataclass(frozen=True)
class Target:
    title: str
    setting: str
    workload: str
    contender: str
    rival: str  # with none, the figure itself is judged
    bound: float
    at_most: bool = False  # judge the cost, not the speed-up


TARGETS = [
    Target("TCP, instructions", "count", "tcp1", "ipor-auto", "stock-connected", 2),
    Target("TCP, instructions", "count", "tcp1", "ipor-auto", "veth", 1.5, at_most=True),
    Target("TCP, instructions", "count", "tcp1", "ipor-to-stock", "stock-connected", 1.1),
    Target("TCP, 8 streams, wall clock", "wall", "tcp8", "ipor-auto", "stock-connected", 2),
    Target("UDP, 64 bytes, instructions", "count", "udp64", "ipor-auto", "stock-connected", 1.2),
    Target("Round trip, idle, instructions", "count", "rtt", "ipor-auto", "stock-connected", 1,
           at_most=True),
    Target("Round trip beside TCP, p99", "wall", "rtt-loaded", "ipor-auto", "stock-connected",
           0.5, at_most=True),
    Target("Memory, 64 peers", "wall", "memory-peers", "ipor-auto", "stock-connected", 1,
           at_most=True),
    Target("TCP on rxe", "rxe", "tcp1", "ipor-connected", "verbs-rc", 0.7),
    Target("Memory, idle link on rxe", "rxe", "memory", "ipor-auto", "", 16, at_most=True),
    *(Target(f"{title}, {count:,} {work}", "scale", f"{work} {quantity}", "full", "tenth", bound,
             at_most=True)
      for title, quantity, bound in (("Cost per packet", "cost", 1.1), ("Memory", "memory", 10))
      for work, count in SCALES.items()),
]


@dataclass(frozen=True)
class Verdict:
    work: str
    contender: str
    against: str
    value: float | None
    unit: str
    bound: float
    at_most: bool
    outcome: str


def judge(target: Target, results: Results) -> Verdict:
    def verdict(value: float | None, unit: str, outcome: str) -> Verdict:
        return Verdict(target.title, target.contender, target.rival, value, unit, target.bound,
                       target.at_most, outcome)

    medians = []
    for name in filter(None, [target.contender, target.rival]):
        figure = results.find(target.setting, target.workload, name)
        if not figure or not figure.median:
            return verdict(None, "x" if target.rival else " MiB", "failed" if figure else "not run")
        medians.append(figure.median)
    assert figure

    value, unit = medians[0], f" {figure.unit}"
    if target.rival:
        value, unit = value / medians[1], "x"
        if figure.more_is_better == target.at_most:
            value = 1 / value
    met = value <= target.bound if target.at_most else value >= target.bound
    return verdict(value, unit, "met" if met else "missed")


def verdicts(results: Results) -> list[Verdict]:
    return [judge(target, results) for target in TARGETS]
