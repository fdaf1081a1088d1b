# SPDX-License-Identifier: GPL-2.0
"""A link's memory, taken as what the kernel gets back when the link is deleted."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fabrics import deafened
from hosts import LOCAL, Failure
from links import NAME, Link, Network, delete_links, wait_for_carrier

PEERS = 64
FEW_PEERS, MORE_PEERS = 8, 40
FLOWS_PER_PEER = 4
BUSY_MS_PER_PEER = 40  # for enough bulk, and then for its lanes to open
MESSAGE_BYTES = 128 << 10
SETTLE_SECONDS = 1.5  # for RCU, and for page pools, which retry their release each second


def mib_outside_kernel() -> float:
    Path("/proc/sys/vm/stat_refresh").write_text("1")
    zones = Path("/proc/zoneinfo").read_text()
    # "count:" is the free pages on a CPU's own list.
    pages = re.findall(r"(?:nr_free_pages|count:|nr_file_pages|nr_anon_pages) +(\d+)", zones)
    return sum(map(int, pages)) * os.sysconf("SC_PAGE_SIZE") / 2**20


def mib_freed_by(action: Callable[[], object]) -> float:
    time.sleep(SETTLE_SECONDS)
    before = mib_outside_kernel()
    action()
    time.sleep(SETTLE_SECONDS)
    return mib_outside_kernel() - before


def mib_freed_by_deleting(*links: Link) -> float:
    def delete() -> None:
        for link in links:
            delete_links(link.host, f"dev {link.name}")

    return mib_freed_by(delete)


def mib_when_idle(net: Network) -> float:
    # Deleting one end frees the other's connections too, so take both and halve.
    return mib_freed_by_deleting(net.sender, net.receiver) / 2


def mib_with_driver(net: Network) -> float:
    """Stock's first link on a port goes only with its module, so unload either driver."""
    module = "ipor" if net.receiver.end.kind == "ipor" else "ib_ipoib"
    if net.contender.sender != net.contender.receiver or not net.receiver.host.netns:
        raise Failure("drivers are unloaded only in the lab, and with one of them at both ends")
    return mib_freed_by(lambda: LOCAL.run("rmmod", module)) / 2


@contextmanager
def checking_connections(net: Network, peers: int) -> Iterator[None]:
    """IPoR's first bulk to each peer goes by UD, so a share of the packets would not tell."""
    hub = net.sender
    if hub.end.kind != "ipor" or net.contender.transport == "ud":
        with net.checking_transport(bulk=True):
            yield
        return
    yield
    link, = json.loads(hub.host.run("ipor", "show", "--json", hub.name))
    connected = sum(bool(peer.get("connections")) for peer in link["peers"])
    if connected < peers:
        raise Failure(f"only {connected} of {peers} peers have a connection")


def mib_with_peers(net: Network, count: int = PEERS, busy_ms: int = 2000) -> float:
    hub, far = net.sender, net.receiver
    # A subnet for each peer lets them all share one namespace.
    peers = [Link(far.port, replace(far.end, verbs=True), f"198.19.{i}.2", f"{NAME}{i}")
             for i in range(count)]
    # Flows from every CPU reach every queue, and so open all the lanes that a peer can have.
    asker = replace(hub.host, cpus=tuple(range(os.sysconf("SC_NPROCESSORS_ONLN"))))
    far.host.run("sysctl", "net.ipv4.conf.all.arp_ignore=1")
    far.delete()
    try:
        far.port.owner.ip(*(peer.add_command() for peer in peers))
        far.host.ip(*(line for peer in peers for line in peer.start_commands()),
                    *(f"link set {peer.name} group 1" for peer in peers))
        hub.host.ip(*(f"address add 198.19.{i}.1/24 dev {hub.name}" for i in range(count)))
        wait_for_carrier(hub.host)
        wait_for_carrier(far.host)

        with far.host.spawn(far.host.roundtrip, "serve", MESSAGE_BYTES, "0.0.0.0",
                            ready="listening"):
            addresses = [peer.address for peer in peers] * FLOWS_PER_PEER
            with checking_connections(net, count):
                asker.run(asker.roundtrip, "ask", MESSAGE_BYTES,
                          max(busy_ms, BUSY_MS_PER_PEER * count), 0, *addresses)

        # The peers share this kernel, and must not free their ends meanwhile.
        with deafened(far.port):
            return mib_freed_by_deleting(hub)
    finally:
        delete_links(far.host, "group 1")


def kib_per_peer(net: Network, seconds: float) -> float:
    """Both links have their queues' rings, so the difference is the peers' alone."""
    hub, busy_ms = net.sender, round(seconds * 1000)
    few = mib_with_peers(net, FEW_PEERS, busy_ms)
    hub.port.owner.ip(hub.add_command())
    hub.host.ip(*hub.start_commands())
    return (mib_with_peers(net, MORE_PEERS, busy_ms) - few) * 1024 / (MORE_PEERS - FEW_PEERS)
