# SPDX-License-Identifier: GPL-2.0
"""One run of one workload, on links that have just been started."""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import cycle, islice

import bigtcp
import memory
import meter
import resume
import routes
from generators import Generator, Load, Redis
from links import Link, Network
from results import Run
from storage import Fio
from workloads import LOAD_KINDS, Job, Workload

WARM_UP_ROUND_TRIPS = 40  # for TCP's window to open
SECONDS_PER_DIAL = 0.015  # The firmware opens one connection at a time.
LANES_PER_PEER = 4
USUAL = Workload()


def set_wire(net: Network, workload: Workload) -> None:
    for link in {link.port.device: link for link in (*net.clients, net.server)}.values():
        routes.set_wire(link, workload)


@dataclass
class Trial:
    net: Network
    workload: Workload
    seconds: float
    window: tuple[float, float] = (0, 0)  # on CLOCK_MONOTONIC
    readings: tuple[meter.Reading, meter.Reading] | None = None  # at its ends

    @property
    def warm_up(self) -> float:
        flows = sum(job.connections for job in self.workload.jobs)
        lanes = self.workload.clients * min(flows, LANES_PER_PEER)
        return min(self.least_seconds, 1) + SECONDS_PER_DIAL * (lanes - 1)

    @property
    def least_seconds(self) -> float:
        return max(self.seconds, WARM_UP_ROUND_TRIPS * self.workload.rtt / 1e6)

    def prepare(self, cleanup: ExitStack) -> tuple[list[Link], Link]:
        net, workload = self.net, self.workload
        if workload.big != "none":
            for link in net.links if workload.big == "both" else [net.server]:
                cleanup.enter_context(bigtcp.enabled(link))
        net.start()
        if (workload.mbps, workload.rtt) != (USUAL.mbps, USUAL.rtt):
            set_wire(net, workload)
            cleanup.callback(set_wire, net, USUAL)
        clients, server = routes.ends(workload, net, cleanup)
        if not workload.jobs[0].flow and workload.via != "multicast":
            for client in clients:
                client.ping(server)
        return list(islice(cycle(clients), workload.clients)), server

    def start(self, job: Job, number: int, clients: list[Link], server: Link,
              cleanup: ExitStack) -> Generator:
        if job.reverse:
            clients, server = [server], clients[0]
        if job.kind in LOAD_KINDS:
            return Load(job, number, clients, server, cleanup)
        if job.kind == "redis":
            return Redis(job, clients[0], server, cleanup)
        return Fio(job, clients[0], server, self.warm_up, cleanup)

    def time_jobs(self, generators: list[Generator]) -> Run:
        is_metered = self.net.server.host.program_cpus
        time.sleep(self.warm_up)
        for generator in generators:
            generator.await_enough()
        for generator in generators:
            generator.begin_run()
        start, reading = time.monotonic(), meter.read() if is_metered else None
        time.sleep(self.least_seconds)
        for generator in generators:
            generator.await_enough()
        self.readings = (reading, meter.read()) if reading else None
        instructions = meter.per_second(*self.readings) if self.readings and not generators[1:] else {}
        self.window = start, time.monotonic()
        rates = [generator.rate() for generator in generators]
        run, *others = [{"rate": rate} | generator.latencies()
                        for rate, generator in zip(rates, generators)]
        if instructions and self.workload.jobs[0].reverse:
            instructions |= {"client": instructions["server"], "server": instructions["client"]}
        return (run | {end: count / run["rate"] for end, count in instructions.items()}
                | {f"second {measure}": value for other in others for measure, value in other.items()})

    def measure(self, clients: list[Link], server: Link, cleanup: ExitStack) -> Run:
        first = self.workload.jobs[0]
        if first.kind == "memory":
            return {"memory": memory.mib_with_driver(self.net)}
        if first.kind == "resume":
            return {"latency": resume.seconds_to_resume(clients[0], server, cleanup) * 1e6}
        generators = [self.start(job, number, clients, server, cleanup)
                      for number, job in enumerate(self.workload.jobs)]
        if first.flow:
            return generators[0].latencies()
        return self.time_jobs(generators)

    def run(self) -> Run:
        with ExitStack() as cleanup:
            run = self.measure(*self.prepare(cleanup), cleanup)
        return run
