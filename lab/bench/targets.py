# SPDX-License-Identifier: GPL-2.0
"""What IPoR aims for, judged from the medians."""

from dataclasses import dataclass, replace

from plan import CROWDS, GOODPUTS, SCALES, WIRES
from results import Results
from scale import QUANTITIES
from workloads import WORKLOADS


@dataclass(frozen=True)
class Target:
    title: str
    setting: str
    workload: str
    contender: str
    rival: str  # with none, the figure itself is judged
    bound: float
    at_most: bool = False  # judge the cost, not the speed-up
    part: str = ""  # of the figure; by default the whole
    rival_workload: str = ""  # if it differs


def on_connectx(workload: str, rival: str, bound: float, at_most: bool = False) -> Target:
    return Target(WORKLOADS[workload].title, "connectx", workload, "ipor-auto", rival, bound, at_most)


CONNECTX_TARGETS = [
    *(Target(f"TCP, {part or 'both ends'}, MTU {mtu}", setting, "tcp1", "ipor-auto", "enhanced",
             bound, part=part)
      for part, setting, mtu, bound in (("", "connectx", 2044, 2), ("", "connectx-4k", 4092, 1.7),
                                        ("receiver", "connectx", 2044, 2.5),
                                        ("receiver", "connectx-4k", 4092, 2))),
    on_connectx("tcp1", "veth", 1.1, at_most=True),
    replace(on_connectx("bigtcp", "veth", 1, at_most=True), rival_workload="tcp1"),
    *(on_connectx(name, "enhanced", 3) for name in ("vxlan", "ipip")),
    *(on_connectx(name, "", 95) for name in GOODPUTS),
    *(Target(f"Goodput, {mbps / 1000:g} Gbit/s, {micros:,} µs", "wire", name, "ipor-auto",
             "enhanced", 1) for name, (mbps, micros) in WIRES.items()),
    *(on_connectx(name, "enhanced", 1) for name in CROWDS),
    *(Target(f"{WORKLOADS[name].title}: RNR NAKs", "connectx", name, "ipor-auto", "", 0.1,
             at_most=True, part="rnr") for name in CROWDS),
    *(on_connectx(name, "enhanced", 1, at_most=True) for name in ("udp64", "rtt", "rtt-loaded")),
    on_connectx("resume", "", 250, at_most=True),
    on_connectx("dials", "", 0, at_most=True),
    on_connectx("memory-peer", "", 64, at_most=True),
]

TARGETS = [
    *CONNECTX_TARGETS,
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
    Target("Memory, 100 idle small links", "scale", "small-links memory", "tenth", "", 40,
           at_most=True),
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

    if target.rival:
        unit = "x"
    elif target.setting == "scale":
        unit = f" {QUANTITIES[target.workload.split()[-1]]}"
    else:
        unit = " %" if target.part == "rnr" else f" {WORKLOADS[target.workload].unit}"
    medians = []
    workloads = target.workload, target.rival_workload or target.workload
    for name, workload in zip(filter(None, [target.contender, target.rival]), workloads):
        figure = results.find(target.setting, workload, name)
        if figure and target.part:
            figure = figure.part(target.part)
        if not figure or figure.median is None or target.rival and not figure.median:
            return verdict(None, unit, "failed" if figure else "not run")
        medians.append(figure.median)
    assert figure

    value = medians[0]
    if target.rival:
        value /= medians[1]
        if figure.more_is_better == target.at_most:
            value = 1 / value
    met = value <= target.bound if target.at_most else value >= target.bound
    return verdict(value, unit, "met" if met else "missed")


def verdicts(results: Results, targets: list[Target] = TARGETS) -> list[Verdict]:
    return [judge(target, results) for target in targets]
