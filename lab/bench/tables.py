# SPDX-License-Identifier: GPL-2.0
"""The results as reST, which reads as well on a terminal."""

from collections.abc import Callable

from headline import cost_beside_stock, speed_up
from plan import (CONTENDERS, CROWDS, GOODPUTS, IPOR, MIXED_BY_VERBS, MIXED_ENHANCED, MIXED_PROMPT,
                  SCALES, SETTINGS, WIRES)
from results import Figure, Results, rounded
from scale import QUANTITIES, sizes
from targets import CONNECTX_TARGETS, TARGETS, Target, verdicts
from workloads import WORKLOADS

NO_SPEEDS = "MiB", "KiB", "dials", "ms", "%"  # units that the headline leaves out


def table(title: str, rows: list[list[str]]) -> str:
    """The first row is the heading. A table with no other is left out."""
    if len(rows) < 2:
        return ""
    widths = [max(map(len, column)) for column in zip(*rows)]
    rule = ["=" * width for width in widths]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip()
             for row in [rule, rows[0], rule, *rows[1:], rule])
    return f"**{title}**\n\n" + "\n".join(lines) + "\n"


def cell(figure: Figure | None) -> str:
    if not figure:
        return ""
    if figure.median is None:
        return "failed"
    return rounded(figure.median) + ("" if figure.spread is None else f" ±{figure.spread:.0%}")


def setting_table(results: Results, setting: str) -> str:
    figures = [f for f in results.figures if f.setting == setting]
    units = {f.workload: f.unit for f in figures}
    columns = [workload for workload in WORKLOADS if workload in units]
    rows = [["Contender", *(f"{workload}, {units[workload]}" for workload in columns)]]
    rows += ([name, *(cell(results.find(setting, workload, name)) for workload in columns)]
             for name in CONTENDERS if any(f.contender == name for f in figures))
    return table(f"{setting}: {SETTINGS[setting].title}", rows)


def ends_table(results: Results, setting: str) -> str:
    rows = [["Work", "Contender", "Sender", "Receiver", "Busiest CPU", "Both ends"]]
    for workload in WORKLOADS:
        for name in CONTENDERS:
            figure = results.find(setting, workload, name)
            if figure and workload not in [*WIRES, *GOODPUTS, *CROWDS]:
                parts = (cell(figure.part(part)) if figure.parts else ""
                         for part in ("sender", "receiver", "busiest"))
                rows.append([f"{workload}, {figure.unit}", name, *parts, cell(figure)])
    return table(f"{setting}: {SETTINGS[setting].title}", rows)


def rates_table(results: Results, setting: str) -> str:
    rows = [["Work", "Contender", "Delivered", "CPU idle, %", "RNR NAKs, % of messages"]]
    rows += ([f"{workload}, {figure.unit}", name, cell(figure),
              *(cell(figure.part(part)) if part in figure.parts else "" for part in ("idle", "rnr"))]
             for workload in (*GOODPUTS, *CROWDS) for name in CONTENDERS
             if (figure := results.find(setting, workload, name)))
    return table(f"{setting}: goodput as a share of the wire, and many senders to one host", rows)


def wire_table(results: Results, setting: str) -> str:
    names = [name for name in CONTENDERS if any(results.find(setting, wire, name) for wire in WIRES)]
    rows = [["Rate, Gbit/s", "Round trip, µs", *(f"{name}, %" for name in names)]]
    for wire, (mbps, micros) in WIRES.items():
        cells = [cell(results.find(setting, wire, name)) for name in names]
        if any(cells):
            rows.append([f"{mbps / 1000:g}", f"{micros:,}", *cells])
    return table(f"{setting}: goodput as a share of the wire; {SETTINGS[setting].title}", rows)


def ratio_table(title: str, results: Results, contenders: list[str],
                ratio_of: Callable[[Results, str, str, str], float | None]) -> str:
    settings = "connectx", "connectx-4k"
    rows = [["Work", "Contender", *(f"IB MTU {SETTINGS[name].mtu}" for name in settings)]]
    for workload, work in WORKLOADS.items():
        for name in contenders:
            ratios = [ratio_of(results, setting, workload, name) for setting in settings]
            if any(ratios) and work.unit not in NO_SPEEDS:
                rows.append([work.title, name,
                             *(f"{ratio:.2f}x" if ratio else "" for ratio in ratios)])
    return table(title, rows)


def headline_tables(results: Results) -> list[str]:
    return [ratio_table("Speed-up over enhanced stock at its best, by the busiest CPU",
                        results, IPOR, speed_up),
            ratio_table("With a stock peer: the cost of IPoR's end, against stock's at that end",
                        results, MIXED_ENHANCED + MIXED_PROMPT + MIXED_BY_VERBS,
                        cost_beside_stock)]


def setting_tables(results: Results, setting: str) -> list[str]:
    if SETTINGS[setting].fabric == "connectx":
        return [make(results, setting) for make in (ends_table, rates_table, wire_table)]
    return [scale_table(results) if setting == "scale" else setting_table(results, setting)]


def median(results: Results, *key: str) -> float | None:
    figure = results.find(*key)
    return figure.median if figure else None


def verbs_table(results: Results) -> str:
    rows = [["Contender", "iperf3, Gbit/s", "Raw verbs", "Raw, Gbit/s", "Ratio"]]
    for name in IPOR:
        rival = "verbs-ud" if CONTENDERS[name].transport == "ud" else "verbs-rc"
        ours, raw = (median(results, "rxe", "tcp1", who) for who in (name, rival))
        if ours and raw:
            rows.append([name, rounded(ours), rival, rounded(raw), f"{ours / raw:.0%}"])
    return table("TCP beside raw verbs on rxe", rows)


def scale_table(results: Results) -> str:
    rows = [["Work", "Size", *(f"{name}, {unit}" for name, unit in QUANTITIES.items())]]
    for work in SCALES:
        for size, count in sizes(work).items():
            cells = [cell(results.find("scale", f"{work} {name}", size)) for name in QUANTITIES]
            if any(cells):
                rows.append([work, f"{count:,}", *cells])
    return table(f"scale: {SETTINGS['scale'].title}", rows)


def target_table(results: Results, complete: bool, targets: list[Target] = TARGETS) -> str:
    rows = [["Work", "Contender", "Against", "Measured", "Target", "Outcome"]]
    for v in verdicts(results, targets):
        if complete or v.outcome != "not run":
            rows.append([v.work, v.contender, v.against,
                         "" if v.value is None else rounded(v.value) + v.unit,
                         f"{'≤' if v.at_most else '≥'} {v.bound:g}{v.unit}", v.outcome])
    return table("Targets (≥: the speed-up; ≤: the cost)", rows)


def render(results: Results, with_targets: bool = False) -> str:
    parts = ["".join(f":{key}: {value}\n" for key, value in results.conditions.items()),
             *headline_tables(results),
             target_table(results, False, CONNECTX_TARGETS) if with_targets else "",
             *(text for setting in SETTINGS for text in setting_tables(results, setting)),
             verbs_table(results)]
    return "\n".join(filter(None, parts))
