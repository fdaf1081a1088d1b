# SPDX-License-Identifier: GPL-2.0
"""Other ways to address the same two links: by IPv6, or through a tunnel."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from links import Link, Network

TUNNEL = "iportunnel"
TUNNELS = {"vxlan": "vxlan id 1 dstport 4789 udpcsum", "ipip": "ipip"}


def add_ipv6(link: Link) -> Link:
    address = "2001:2:" + link.address.removeprefix("198.18.").replace(".", "::")
    link.host.ip(f"address replace {address}/64 dev {link.name} nodad")
    return replace(link, address=address)


def add_tunnel(kind: str, link: Link, far: Link) -> Link:
    address = link.address.replace("198.18.", "198.19.")
    link.host.ip(f"link add {TUNNEL} type {TUNNELS[kind]} local {link.address} "
                 f"remote {far.address} dev {link.name}",
                 f"link set {TUNNEL} addrgenmode none up",
                 f"address add {address}/24 dev {TUNNEL}")
    return replace(link, address=address)


@contextmanager
def overlay(kind: str, net: Network) -> Iterator[tuple[Link, Link]]:
    """Gives the sender and the receiver, with their addresses of that kind."""
    with ExitStack() as cleanup:
        ends = []
        for link, far in (net.sender, net.receiver), (net.receiver, net.sender):
            if kind == "ipv6":
                ends.append(add_ipv6(link))
            else:
                ends.append(add_tunnel(kind, link, far))
                cleanup.callback(link.host.ip, f"link del {TUNNEL}")
        ends[0].ping(ends[1])
        yield ends[0], ends[1]
