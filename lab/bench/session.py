# SPDX-License-Identifier: GPL-2.0
"""Measures one setting, with the contenders taking turns."""

import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import sampling
import verbs
from fabrics import Port
from hosts import Failure
from links import Network, network
from plan import CONTENDERS, SETTINGS, VERBS
from results import Figure, rounded
from workloads import WORKLOADS, Trial

IDLE_WORTH_A_WORD = 0.05
STEADY_UNITS = "MiB", "KiB", "dials"  # These hardly vary, and are slow to measure.


@dataclass
class Session:
    setting: str
    ports: list[Port]
    seconds: float
    profiles: Path | None

    def run(self, work: dict[str, list[str]], repeats: int) -> list[Figure]:
        icount = SETTINGS[self.setting].icount
        figures = [Figure(self.setting, workload, contender,
                          WORKLOADS[workload].icount_unit if icount else WORKLOADS[workload].unit)
                   for workload, contenders in work.items() for contender in contenders]
        for repeat in range(repeats):
            due = [f for f in figures if not f.errors and not (repeat and f.unit in STEADY_UNITS)]
            for contender in CONTENDERS:
                self.take_turn([f for f in due if f.contender == contender])
        return figures

    def take_turn(self, figures: list[Figure]) -> None:
        """Measure one contender, keeping its links for as long as they suit."""
        with ExitStack() as links:
            net = None
            for figure in figures:
                workload = WORKLOADS[figure.workload]
                if net and (workload.consumes_links or len(net.senders) != workload.senders):
                    net = None
                try:
                    if CONTENDERS[figure.contender].sender == VERBS:
                        outcome = self.measure_verbs(figure)
                    else:
                        if not net:
                            links.close()
                            net = links.enter_context(
                                network(figure.contender, self.ports, workload.senders))
                        outcome = self.measure(figure, net)
                except Failure as failure:
                    figure.errors.append(str(failure))
                    outcome = f"FAILED: {failure}"
                if figure.errors or workload.consumes_links:
                    net = None
                print(f"{self.setting:8} {figure.workload:12} {figure.contender:16} {outcome}",
                      file=sys.stderr)

    def measure_verbs(self, figure: Figure) -> str:
        if (self.setting, figure.workload) != ("rxe", "tcp1"):
            raise Failure("raw verbs run only beside tcp1 on rxe")
        transport = CONTENDERS[figure.contender].transport
        figure.runs.append(verbs.gbit_per_second(transport, self.ports, self.seconds))
        return f"{rounded(figure.runs[-1])} {figure.unit}"

    def measure(self, figure: Figure, net: Network) -> str:
        trial = Trial(net, self.seconds, SETTINGS[self.setting].icount)
        workload = WORKLOADS[figure.workload]
        figure.runs.append(workload.measure(trial))
        parts = trial.parts
        for name, cost in parts.items():
            figure.parts.setdefault(name, []).append(cost)
        # Sampling has a cost, so it gets a run of its own.
        if self.profiles and not workload.consumes_links:
            with sampling.recording(sampling.stem(self.profiles, figure), lambda: trial.window):
                workload.measure(trial)
        outcome = f"{rounded(figure.runs[-1])} {figure.unit}"
        if parts:
            outcome += " (" + ", ".join(f"{end} {rounded(parts[end])}" for end in parts) + ")"
        elif figure.unit.startswith("instr") and trial.idle_cpus > IDLE_WORTH_A_WORD:
            outcome += f" (of which {trial.idle_cpus:.0%} is idle time)"
        return outcome
