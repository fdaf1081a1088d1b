# SPDX-License-Identifier: GPL-2.0
"""Programs that run a job until they are stopped, and say what they did meanwhile."""

import os
import re
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import ExitStack

from hosts import DEADLINE, Failure, Program, wait_for
from links import Link
from results import Run
from workloads import Job

FIRST_PORT = 5200
MIN_OPERATIONS = 30  # in a run, and at least twice as many as are under way
PATIENCE = 0.3  # seconds, after which a run of a slow job ends with fewer
POLL_SECONDS = 0.01
MIN_FOR_P99 = 100
# Debian's packages that the lab unpacks into $LAB_BENCH_PROGRAMS
PACKAGES = "fio nfs-kernel-server redis-server"


def unpacked_programs() -> Mapping[str, str]:
    """Gives the environment in which to run them."""
    root = os.environ.get("LAB_BENCH_PROGRAMS")
    if not root:
        raise Failure("storage and Redis run only in the lab")
    libraries = f"{root}/usr/lib/x86_64-linux-gnu"
    return os.environ | {"LD_LIBRARY_PATH": f"{libraries}:{libraries}/ceph",
                         "PATH": f"{root}/usr/bin:{root}/usr/sbin:{root}/sbin:{os.environ['PATH']}"}


def warm_kernel_up() -> None:
    """A kernel's first TCP connection takes milliseconds, whatever the link."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()


class Generator(ABC):
    """One is made once its work has begun."""

    job: Job

    @abstractmethod
    def operations(self) -> float:
        """How many it has done so far."""

    def await_first_operation(self) -> None:
        wait_for(self.job.kind, lambda: self.operations() >= 1, POLL_SECONDS)
        self.before, self.start = 0.0, time.monotonic()

    def begin_run(self) -> None:
        self.before, self.start = self.operations(), time.monotonic()

    def await_enough(self) -> None:
        enough = max(MIN_OPERATIONS, 2 * self.job.depth * self.job.connections)

        def has_enough() -> bool:
            done = self.operations() - self.before
            return done >= enough or done >= 1 and time.monotonic() - self.start > PATIENCE

        wait_for(self.job.kind, has_enough, POLL_SECONDS)

    def rate(self) -> float:
        return (self.operations() - self.before) / (time.monotonic() - self.start)

    def latencies(self) -> Run:
        """Those of the run. The job may stop for this."""
        return {}


def percentiles(count: int, median_ns: float, p99_ns: float) -> Run:
    run = {"latency": median_ns / 1e3} if count else {}
    return run | {"p99": p99_ns / 1e3} if count >= MIN_FOR_P99 else run


def spawn_load(role: str, link: Link, server: Link, job: Job, number: int, cpu: int,
               cleanup: ExitStack) -> Program:
    options = {key: getattr(job, key) for key in ("request", "response", "depth", "connections",
                                                  "think", "buffers", "segment", "reconnect",
                                                  "nagle")}
    options |= {"udp": job.kind == "udp", "once": bool(job.flow),
                "sendfile": job.send == "sendfile", "zerocopy": job.send == "zerocopy"}
    return cleanup.enter_context(link.host.spawn(
        link.host.load, role, server.address, FIRST_PORT + number,
        *(f"{key}={value:d}" for key, value in options.items()), ready="ready\n", job=cpu))


class Load(Generator):
    """TCP or UDP, by load.c"""

    def __init__(self, job: Job, number: int, clients: list[Link], server: Link,
                 cleanup: ExitStack) -> None:
        self.job = job
        self.counter = spawn_load("server", server, server, job, number, number, cleanup)
        for i, client in enumerate(clients * (job.flow or 1)):
            program = spawn_load("client", client, server, job, number, number + i, cleanup)
            if job.response:
                self.counter = program
                self.await_first_operation()
        self.await_first_operation()

    def ask(self, question: str) -> list[int]:
        self.counter.say(question)
        line = self.counter.read_until("\n")
        if not re.fullmatch(r"[\d ]+", line):
            raise Failure(line)
        return list(map(int, line.split()))

    def operations(self) -> float:
        return self.ask("b")[0] / self.job.size

    def begin_run(self) -> None:
        self.latencies()
        super().begin_run()

    def latencies(self) -> Run:
        return percentiles(*self.ask("l"))


class Redis(Generator):
    """redis-benchmark reports only when it ends, so the server's own count gives the rate."""

    KEY = b"key:__rand_int__"  # the one that redis-benchmark uses

    def __init__(self, job: Job, client: Link, server: Link, cleanup: ExitStack) -> None:
        self.job, env = job, unpacked_programs()
        cleanup.enter_context(server.host.spawn(
            "redis-server", "--bind", server.address, "--protected-mode", "no", "--save", "",
            "--dir", "/run", "--unixsocket", "/run/redis", ready="ready to accept", env=env))
        control = cleanup.enter_context(socket.socket(socket.AF_UNIX))
        control.settimeout(DEADLINE)
        control.connect("/run/redis")
        self.control = cleanup.enter_context(control.makefile("rwb"))
        self.command(b"*3\r\n$3\r\nSET\r\n$%d\r\n%s\r\n$%d\r\n%s"
                     % (len(self.KEY), self.KEY, job.size, b"x" * job.size))
        cleanup.enter_context(client.host.spawn(
            "redis-benchmark", "-h", server.address, "-t", "get" if job.response else "set",
            "-d", job.size, "-c", job.connections, "-P", job.depth, "-n", 10**9, "--csv", env=env))
        self.await_first_operation()

    def command(self, text: bytes) -> bytes:
        self.control.write(text + b"\r\n")
        self.control.flush()
        return self.control.readline()

    def operations(self) -> int:
        stats = self.control.read(int(self.command(b"INFO commandstats")[1:]) + 2)
        # The first was the benchmark's own.
        return sum(map(int, re.findall(rb"cmdstat_[gs]et:calls=(\d+)", stats))) - 1
