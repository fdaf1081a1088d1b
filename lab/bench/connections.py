# SPDX-License-Identifier: GPL-2.0
"""When connections are made, and how they fare under loss and overload."""

import fcntl
import socket
import sys
import termios
import time
from ipaddress import IPv4Address

from hosts import DEADLINE, HERE, Failure, wait_for
from links import Network

ROUNDTRIP_PORT = 5200
MESSAGE_BYTES = 256 << 10
WARM_UP_MESSAGES = 128  # enough for a lane, and for the time that dialling takes
LAST_BYTES = 1000  # one packet on any wire
POLL_SECONDS = 0.001
PINGED_PEERS = 1000
DIAL_SECONDS = 1
UNUSED_QPNS = 0x800000  # and up


def rc_counts(net: Network) -> tuple[int, int]:
    """The RNR NAKs that the senders have had, and their RC messages."""
    counts = [link.port.model("rc_rnr_nak", "tx_rc") for link in net.senders]
    return sum(naks for naks, _ in counts), sum(messages for _, messages in counts)


def unacknowledged(flow: socket.socket) -> int:
    return int.from_bytes(fcntl.ioctl(flow, termios.TIOCOUTQ, bytes(4)), sys.byteorder)


def ms_to_resume(net: Network) -> float:
    """From sending a request's last packet, which is lost, to the start of the answer."""
    near, far = net.sender, net.receiver

    def counts() -> list[int]:
        return far.port.model("rx_forced_drop") + near.port.model("tx_rc")

    with (far.host.spawn(far.host.roundtrip, "serve", MESSAGE_BYTES, far.address,
                         ready="listening"),
          near.host.open_socket(socket.AF_INET, socket.SOCK_STREAM) as flow,
          flow.makefile("rb") as answers):
        flow.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        flow.settimeout(DEADLINE)
        try:
            flow.connect((far.address, ROUNDTRIP_PORT))
            for _ in range(WARM_UP_MESSAGES):
                flow.sendall(bytes(MESSAGE_BYTES))
                answers.read(MESSAGE_BYTES)
            flow.sendall(bytes(MESSAGE_BYTES - LAST_BYTES))
            wait_for("the acknowledgment", lambda: not unacknowledged(flow), POLL_SECONDS)
            before = counts()
            with far.port.losing_all("loss_ppm"):
                start = time.monotonic()
                flow.sendall(bytes(LAST_BYTES))
                wait_for("the loss", lambda: counts()[0] > before[0], POLL_SECONDS)
            by_connection = counts()[1] > before[1]
            if not answers.read(1):
                raise Failure("the flow was closed")
        except OSError as error:
            raise Failure(f"the flow broke: {error}") from error
        seconds = time.monotonic() - start
    if net.contender.transport != "ud" and not by_connection:
        raise Failure("the packet that was lost was not a connection's")
    return seconds * 1e3


def dials_after_one_packet_each(net: Network) -> float:
    """The peers are queue pair numbers that nobody has, so requests are counted."""
    near = net.sender
    far = bytes.fromhex(net.receiver.hardware_address().replace(":", ""))
    peers = {IPv4Address("198.19.0.1") + i: far[:1] + (UNUSED_QPNS + i).to_bytes(3, "big") + far[4:]
             for i in range(PINGED_PEERS)}
    near.host.ip(f"route add 198.19.0.0/16 dev {near.name}",
                 *(f"neighbour add {address} lladdr {hardware.hex(':')} dev {near.name}"
                   for address, hardware in peers.items()))
    requests, (datagrams,) = int(near.port.read("cm_tx_msgs/req")), near.port.model("tx_ud")
    near.host.run(HERE / "spray", "send", 1, 1, *peers)
    time.sleep(DIAL_SECONDS)
    if near.port.model("tx_ud")[0] - datagrams < PINGED_PEERS:
        raise Failure("some peers were sent nothing")
    return int(near.port.read("cm_tx_msgs/req")) - requests
