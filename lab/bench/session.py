# SPDX-License-Identifier: GPL-2.0
"""Measures figures on one fabric, with the contenders taking turns."""

import sys
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import sampling
import scale
import workloads
from fabrics import Port
from hosts import Failure
from links import Network, network
from plan import CONTENDERS
from results import Figure, Run, describe
from trial import Trial


def links_needed(figure: Figure) -> tuple[str, int, bool, bool]:
    """Figures that agree in this can share their links."""
    if figure.setting == "scale":
        return figure.contender, 0, False, False
    workload = workloads.parse(figure.workload)
    return (figure.contender, workload.clients, workload.via == "gateway",
            workload.jobs[0].kind == "memory")


@dataclass
class Session:
    ports: list[Port]
    seconds: float
    profiles: Path | None

    def run(self, figures: list[Figure], repeats: int) -> None:
        for _, group in groupby(sorted(figures, key=links_needed), links_needed):
            self.take_turn([figure for figure in group for _ in range(repeats)])

    def take_turn(self, figures: list[Figure]) -> None:
        with ExitStack() as links:
            net = None
            for figure in (figure for figure in figures if not figure.errors):
                try:
                    if figure.setting == "scale":
                        run = scale.measure(self.ports, figure.workload, figure.contender)
                    else:
                        net = net or links.enter_context(network(
                            CONTENDERS[figure.contender], self.ports, workloads.parse(figure.workload)))
                        run = self.measure(figure, net)
                    figure.runs.append(run)
                    outcome = describe(run)
                except (Failure, OSError) as failure:
                    figure.errors.append(str(failure))
                    outcome = f"FAILED: {failure}"
                print(*figure.key, outcome, sep="  ", file=sys.stderr)
                # Measuring memory unloads the driver.
                if figure.errors or "memory" in run:
                    net = None
                    links.close()

    def measure(self, figure: Figure, net: Network) -> Run:
        trial = Trial(net, workloads.parse(figure.workload), self.seconds)
        run = trial.run()
        if self.profiles and trial.readings:
            sampling.note_metered(sampling.stem(self.profiles, figure), *trial.readings)
        elif self.profiles and "rate" in run:
            # perf has a cost, so it gets a run of its own.
            with sampling.recording(sampling.stem(self.profiles, figure), lambda: trial.window):
                trial.run()
        return run
