# SPDX-License-Identifier: GPL-2.0
"""iperf3 flows, read from their receivers' reports while they run.

iperf3 cannot stop after less than a second, which is long in a guest that
counts instructions, and it cannot line up the windows of several flows.
"""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO

from hosts import DEADLINE, Failure, expect
from links import Link

FIRST_PORT = 5201
INTERVAL = 0.1  # seconds; the least that iperf3 allows
REPORT = re.compile(r"\[ *(\w+)\] +([\d.]+)-([\d.]+) +sec .* ([\d.]+) Kbits/sec")


@dataclass(frozen=True)
class Flow:
    client: Link
    server: Link
    streams: int = 1
    reverse: bool = False
    flags: tuple[str, ...] = ()


class Meter(threading.Thread):
    """Collects what one receiver reports."""

    def __init__(self, output: IO[str], streams: int) -> None:
        super().__init__(daemon=True)
        self.output = output
        self.streams = streams
        self.intervals: list[tuple[float, float]] = []  # seconds, bit/s
        self.last_line = ""
        self.ended = False
        self.changed = threading.Condition()

    def run(self) -> None:
        try:
            for line in self.output:
                self.take(line)
        except ValueError:  # the flow was stopped, and its pipe closed
            pass
        with self.changed:
            self.ended = True
            self.changed.notify()

    def take(self, line: str) -> None:
        self.last_line = line.strip()
        report = REPORT.match(line)
        if report and (self.streams == 1 or report[1] == "SUM"):
            with self.changed:
                self.intervals.append((float(report[3]) - float(report[2]), float(report[4]) * 1e3))
                self.changed.notify()

    def rate(self, first: int, seconds: float) -> float:
        """Wait for that much time from an interval on, and give its bit/s."""
        def covered() -> float:
            return sum(length for length, _ in self.intervals[first:])

        with self.changed:
            self.changed.wait_for(lambda: self.ended or covered() > seconds - INTERVAL / 2,
                                  DEADLINE + seconds)
            if self.ended or covered() <= seconds - INTERVAL / 2:
                raise Failure(f"iperf3 stopped after: {self.last_line}")
            return sum(length * rate for length, rate in self.intervals[first:]) / covered()


def total_rate(meters: list[Meter], seconds: float) -> float:
    """The bits delivered per second, from the end of the intervals now under way."""
    firsts = [len(meter.intervals) + 1 for meter in meters]
    rate = sum(meter.rate(first, seconds) for meter, first in zip(meters, firsts))
    if not rate:
        raise Failure("nothing arrived")
    return rate


@contextmanager
def running(flows: list[Flow], warm_up: float) -> Iterator[list[Meter]]:
    with ExitStack() as processes:
        common = ("iperf3", "--forceflush", "--format", "k", "--interval", INTERVAL)
        # Programs start slowly beside traffic, so the servers go first and the clients together.
        servers = [processes.enter_context(flow.server.host.spawn(
            *common, "--port", port, "--server", "--one-off", "--bind", flow.server.address,
            ready="listening")) for port, flow in enumerate(flows, FIRST_PORT)]
        clients = [processes.enter_context(flow.client.host.spawn(
            *common, "--port", port, "--client", flow.server.address, "--time", 0,
            "--parallel", flow.streams, *["--reverse"] * flow.reverse, *flow.flags))
            for port, flow in enumerate(flows, FIRST_PORT)]
        meters = []
        for flow, server, client in zip(flows, servers, clients):
            expect(client, "connected")
            # The sender's reports must be read too, or it would stall.
            ends = Meter(server, flow.streams), Meter(client, flow.streams)
            for meter in ends:
                meter.start()
            meters.append(ends[flow.reverse])
        for meter in meters:
            meter.rate(0, warm_up)
        yield meters
    # Let the queues drain before anything else is measured.
    time.sleep(INTERVAL)
