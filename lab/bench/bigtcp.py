# SPDX-License-Identifier: GPL-2.0
"""BIG TCP: packets above 64 KiB."""

import json
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager

from hosts import Failure
from links import Link

SIZE = 256 << 10
RTM_SETLINK, REQUEST_WITH_ACK = 19, 5
# Each limit's attributes, for IPv6 and for IPv4
LIMITS = {"gso_max_size": (41, 63), "gro_max_size": (58, 64)}


def set_limits(link: Link, index: int, sizes: dict[str, int]) -> None:
    """Debian 12's ip cannot set those for IPv4."""
    body = struct.pack("4xi8x", index) + b"".join(
        struct.pack("HHI", 8, attribute, sizes[name])
        for name, attributes in LIMITS.items() for attribute in attributes)
    with link.host.open_socket(socket.AF_NETLINK, socket.SOCK_RAW) as rtnetlink:
        rtnetlink.send(struct.pack("IHH8x", 16 + len(body), RTM_SETLINK, REQUEST_WITH_ACK) + body)
        error, = struct.unpack_from("16xi", rtnetlink.recv(4096))
    if error:
        raise Failure(f"cannot set gso_max_size {sizes['gso_max_size']}: {os.strerror(-error)}")


@contextmanager
def enabled(link: Link) -> Iterator[None]:
    before, = json.loads(link.host.run("ip", "-j", "-d", "link", "show", link.name))
    # Stock can only receive them.
    set_limits(link, before["ifindex"],
               {"gso_max_size": min(SIZE, before["tso_max_size"]), "gro_max_size": SIZE})
    try:
        yield
    finally:
        set_limits(link, before["ifindex"], before)
