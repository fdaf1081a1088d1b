# SPDX-License-Identifier: GPL-2.0
"""The table of results, for the manual and, in part, for the README."""

import re

from hosts import HERE, Failure
from plan import CONTENDERS, SETTINGS
from results import Figure, Results, speedups
from workloads import NAMED, title_of

TOP = HERE.parent.parent
COLUMNS = {"rate": "Rate", "latency": "Latency", "p99": "p99", "client": "Client's CPUs",
           "server": "Server's CPUs", "busiest": "Busiest CPU", "weighted": "With real copies",
           "memory": "Memory"}
README_COLUMNS = "rate", "latency", "busiest", "weighted"
README_WORK = ("tcp1", "fanin12", "sendfile-lazy", "vxlan", "from-ethernet", "to-ethernet",
               "nvme-read-4k", "nvme-read-256k", "nvme-write-1m", "nfs-read-1m", "nfs-write-1m",
               "redis-get-100", "redis-get-100k", "rtt", "response-16k", "response-1m", "short-1m",
               "udp64")
README_TABLE = re.compile(r"(?<=\n)\| Work \|.*?\n(?=\n)", re.DOTALL)


def title(ours: Figure, rival: Figure) -> str:
    return ", ".join(filter(None, [title_of(ours.workload), CONTENDERS[ours.contender].remark,
                                   SETTINGS[ours.setting].remark, CONTENDERS[rival.contender].remark]))


def cells(ours: Figure, rival: Figure, measures: list[str]) -> list[str]:
    if ours.errors or rival.errors:
        return ["failed", *[""] * (len(measures) - 1)]
    ratios = speedups(ours, rival)
    return [f"{ratios[measure]:.2f}" if measure in ratios else "" for measure in measures]


def in_order(results: Results) -> list[tuple[Figure, Figure]]:
    places = {name: place for place, name in enumerate(NAMED)}
    return sorted(results.pairs(), key=lambda pair: places.get(pair[0].workload, len(places)))


def render(results: Results) -> str:
    pairs = in_order(results)
    if not pairs:
        return ""
    measures = [measure for measure in COLUMNS
                if measure == "rate" or any(measure in speedups(*pair) for pair in pairs)]
    rows = [["Work", "Name", *(COLUMNS[measure] for measure in measures)],
            *([title(ours, rival), ours.workload if ours.workload in NAMED else "",
               *cells(ours, rival, measures)] for ours, rival in pairs)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    rule = ["=" * width for width in widths]
    return "".join([*(f":{key}: {value}\n" for key, value in results.conditions.items()), "\n",
                    *("  ".join(map(str.ljust, row, widths)).rstrip() + "\n"
                      for row in [rule, rows[0], rule, *rows[1:], rule])])


def readme_table(results: Results) -> str:
    rows = [["Work", *(COLUMNS[measure] for measure in README_COLUMNS)],
            ["---"] * (1 + len(README_COLUMNS)),
            *([title(*pair), *(cell and f"{cell}×" for cell in cells(*pair, list(README_COLUMNS)))]
              for pair in in_order(results)
              if pair[0].workload in README_WORK and title(*pair) == title_of(pair[0].workload))]
    if len(rows) != 2 + len(README_WORK):
        raise Failure("the README's table needs the whole benchmark, so nothing was published")
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def publish(results: Results) -> None:
    readme = TOP / "README.md"
    readme.write_text(README_TABLE.sub(readme_table(results), readme.read_text(), 1))
    (TOP / "Documentation/performance-figures.rst").write_text(
        ".. SPDX-License-Identifier: GPL-2.0\n.. Written by tools/bench/bench --publish\n\n"
        + render(results))
