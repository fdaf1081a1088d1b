# SPDX-License-Identifier: GPL-2.0
"""Running commands here, in a network namespace, or on another machine."""

import ctypes
import os
import select
import shlex
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

HERE = Path(__file__).resolve().parent
DEADLINE = 90  # seconds, for anything that should be prompt
CLONE_NEWNET = 0x40000000


class Failure(Exception):
    """A figure cannot be had, or cannot be trusted."""


def enter(netns: IO[str]) -> None:
    if ctypes.CDLL(None).setns(netns.fileno(), CLONE_NEWNET):
        raise Failure(f"cannot enter {netns.name}")


@dataclass
class Program:
    """One that runs beside the benchmark, and talks to it in lines."""

    process: subprocess.Popen[bytes]
    unread: bytes = b""

    def say(self, line: object) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError):  # The next read shows its last words.
            self.process.stdin.write(f"{line}\n".encode())

    def read_until(self, end: str) -> str:
        """Gives what the program prints before that."""
        assert self.process.stdout
        while end.encode() not in self.unread:
            if not select.select([self.process.stdout], [], [], DEADLINE)[0]:
                raise Failure(f"no progress for {DEADLINE} s: {self.process.args!r}")
            more = self.process.stdout.read(1 << 16)
            if not more:
                raise Failure(f"{self.process.args!r} ended: {self.unread.decode().strip()}")
            self.unread += more
        text, _, self.unread = self.unread.partition(end.encode())
        return text.decode()


@dataclass(frozen=True)
class Host:
    netns: str = ""
    ssh: str = ""
    load: str = str(HERE / "load")
    program_cpus: tuple[int, ...] = ()  # in the lab, one for each job
    interrupt_cpu: int | None = None

    def argv(self, command: tuple[object, ...]) -> list[str]:
        words = [str(word) for word in command]
        return ["ssh", "-T", "--", self.ssh, shlex.join(words)] if self.ssh else words

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Under emulation this is much faster than "ip netns exec"."""
        if not self.netns:
            yield
            return
        with open("/proc/thread-self/ns/net") as home, open(f"/run/netns/{self.netns}") as there:
            enter(there)
            try:
                yield
            finally:
                enter(home)

    def run(self, *command: object, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
        argv = self.argv(command)
        try:
            with self.entered():
                done = subprocess.run(argv, input=stdin, text=True, capture_output=True,
                                      timeout=DEADLINE, env=env)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failure(error) from error
        if done.returncode:
            raise Failure(f"{shlex.join(argv[:12])}: {(done.stderr or done.stdout).strip()}")
        return done.stdout

    def ip(self, *lines: str) -> None:
        self.run("ip", "-batch", "-", stdin="\n".join(lines) + "\n")

    def read(self, path: str) -> str:
        return (self.run("cat", path) if self.ssh else Path(path).read_text()).strip()

    def write(self, path: str | Path, value: object) -> None:
        """In the lab only. The kernel may take the namespace from the writer."""
        with self.entered():
            Path(path).write_text(str(value))

    def open_socket(self, family: int, kind: int) -> socket.socket:
        if not self.netns:
            raise Failure("that runs only in the lab")
        with self.entered():
            return socket.socket(family, kind)

    @contextmanager
    def spawn(self, *command: object, ready: str = "", job: int = 0,
              env: Mapping[str, str] | None = None) -> Iterator[Program]:
        """Runs a command on that job's CPU while the context lasts."""
        own_cpus = os.sched_getaffinity(0)
        if self.program_cpus:
            os.sched_setaffinity(0, {self.program_cpus[job % len(self.program_cpus)]})
        try:
            with self.entered():
                process = subprocess.Popen(self.argv(command), bufsize=0, stdin=subprocess.PIPE,
                                           stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                           env=env)
        finally:
            os.sched_setaffinity(0, own_cpus)
        with process:
            try:
                program = Program(process)
                if ready:
                    program.read_until(ready)
                yield program
            finally:
                process.terminate()


LOCAL = Host()


def wait_for(what: str, condition: Callable[[], object], pause: float = 0.1) -> None:
    end = time.monotonic() + DEADLINE
    while not condition():
        if time.monotonic() > end:
            raise Failure(f"gave up waiting for {what}")
        time.sleep(pause)
