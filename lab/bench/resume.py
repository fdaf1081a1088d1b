# SPDX-License-Identifier: GPL-2.0
"""How soon a busy flow goes on after the wire has lost its last packet."""

import fcntl
import socket
import sys
import termios
import time
from contextlib import ExitStack

from generators import FIRST_PORT, spawn_load
from hosts import DEADLINE, Failure, wait_for
from links import Link
from workloads import Job

MESSAGE_BYTES = 256 << 10
WARM_UP_MESSAGES = 128  # enough for a lane, and for the time that dialling takes
LAST_BYTES = 1000  # one packet on any wire
POLL_SECONDS = 0.001


def unacknowledged(flow: socket.socket) -> int:
    return int.from_bytes(fcntl.ioctl(flow, termios.TIOCOUTQ, bytes(4)), sys.byteorder)


def seconds_to_resume(client: Link, server: Link, cleanup: ExitStack) -> float:
    """From sending a request's last packet, which is lost, to the answer."""
    spawn_load("server", server, server, Job("tcp", MESSAGE_BYTES, 1), 0, 0, cleanup)
    family = socket.AF_INET6 if ":" in server.address else socket.AF_INET
    flow = cleanup.enter_context(client.host.open_socket(family, socket.SOCK_STREAM))
    flow.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    flow.settimeout(DEADLINE)
    flow.connect((server.address, FIRST_PORT))
    for _ in range(WARM_UP_MESSAGES):
        flow.sendall(bytes(MESSAGE_BYTES))
        flow.recv(1)
    flow.sendall(bytes(MESSAGE_BYTES - LAST_BYTES))
    wait_for("the acknowledgment", lambda: not unacknowledged(flow), POLL_SECONDS)

    lost = server.port.model("rx_forced_drop")
    with server.port.losing_all("loss_ppm"):
        start = time.monotonic()
        flow.sendall(bytes(LAST_BYTES))
        wait_for("the loss", lambda: server.port.model("rx_forced_drop") != lost, POLL_SECONDS)
    if not flow.recv(1):
        raise Failure("the flow was closed")
    return time.monotonic() - start
