# SPDX-License-Identifier: GPL-2.0
"""Running commands here, in a network namespace, or on another machine."""

import ctypes
import shlex
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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


@dataclass(frozen=True)
class Host:
    netns: str = ""
    ssh: str = ""
    roundtrip: str = str(HERE / "roundtrip")
    cpus: tuple[int, ...] = ()  # its own, if it has any

    def argv(self, command: tuple[object, ...], hang_up: bool = False) -> list[str]:
        words = [str(word) for word in command]
        if self.ssh:
            # With a terminal, the remote command ends when ssh does.
            return ["ssh", "-tt" if hang_up else "-T", "--", self.ssh, shlex.join(words)]
        if self.cpus:
            words = ["taskset", "--cpu-list", ",".join(map(str, self.cpus)), *words]
        return ["ip", "netns", "exec", self.netns, *words] if self.netns else words

    def run(self, *command: object, stdin: str = "", seconds: float = 0) -> str:
        argv = self.argv(command)
        try:
            done = subprocess.run(argv, input=stdin, text=True, capture_output=True,
                                  timeout=DEADLINE + seconds)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failure(error) from error
        if done.returncode:
            raise Failure(f"{shlex.join(argv[:12])}: {(done.stderr or done.stdout).strip()}")
        return done.stdout

    def ip(self, *lines: str) -> None:
        self.run("ip", "-batch", "-", stdin="\n".join(lines) + "\n")

    def read(self, path: str) -> str:
        return self.run("cat", path).strip()

    def open_socket(self, family: int, kind: int) -> socket.socket:
        if not self.netns:
            raise Failure("that runs only in the lab")
        with open("/proc/thread-self/ns/net") as home, open(f"/run/netns/{self.netns}") as there:
            enter(there)
            try:
                return socket.socket(family, kind)
            finally:
                enter(home)

    def nstat(self, counter: str) -> int:
        return int(self.run("nstat", "-asz", counter).split()[-2])

    @contextmanager
    def spawn(self, *command: object, ready: str = "") -> Iterator[IO[str]]:
        """Run a command while the context lasts, and give its output once it says ready."""
        with subprocess.Popen(self.argv(command, hang_up=True), text=True, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            assert process.stdout
            watchdog = threading.Timer(DEADLINE, process.terminate)
            try:
                if ready:
                    watchdog.start()
                    expect(process.stdout, ready)
                    watchdog.cancel()
                yield process.stdout
            finally:
                watchdog.cancel()
                process.terminate()


LOCAL = Host()


def expect(output: IO[str], text: str) -> None:
    seen = ""
    for line in output:
        if text in line:
            return
        seen += line
    raise Failure(f"expected '{text}', got: {seen.strip()}")


def wait_for(what: str, condition: Callable[[], object], pause: float = 0.1) -> None:
    end = time.monotonic() + DEADLINE
    while not condition():
        if time.monotonic() > end:
            raise Failure(f"gave up waiting for {what}")
        time.sleep(pause)
