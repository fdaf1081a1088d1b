# SPDX-License-Identifier: GPL-2.0
"""What it costs a receiver to drop a small UDP packet, by XDP or by tc."""

from hosts import HERE, Failure
from links import Link, Network

XDP_OBJECT = HERE.parent.parent / "selftests/xdp.bpf.o"
PORT = 7001  # that spray sends to, and that program drops
BURST = 64  # packets that arrive together, as in a flood
BURSTS = 200
UNUSED_QPN = "00:7f:ff:ff"


def attach(link: Link, xdp: bool) -> None:
    if xdp:
        link.host.run("ip", "link", "set", link.name, "xdpdrv", "object", XDP_OBJECT,
                      "program", "frags")
    else:
        link.host.run("tc", "qdisc", "add", "dev", link.name, "clsact")
        link.host.run("tc", "filter", "add", "dev", link.name, "ingress", "protocol", "ip", "u32",
                      "match", "ip", "dport", PORT, "0xffff", "action", "drop")


def cost_of_sending(net: Network, hardware_address: str) -> float:
    sender, address = net.sender, net.receiver.address
    sender.host.ip(f"neighbour replace {address} lladdr {hardware_address} dev {sender.name}")
    for bursts in 1, BURSTS:  # the first finds the path
        cost = sender.host.run(HERE / "spray", "send", bursts, BURST, address)
    return float(cost)


def instructions_per_packet(net: Network, xdp: bool) -> float:
    """Both hosts share the CPU, so take away what sending to nobody costs."""
    receiver = net.receiver
    if not receiver.port.is_softib or net.contender.transport != "ud":
        raise Failure("drops are measured on softib, in datagram mode")
    attach(receiver, xdp)
    address = receiver.hardware_address()
    arrived, passed = receiver.port.counter("rx_ud"), receiver.host.nstat("IpInReceives")
    both = cost_of_sending(net, address)
    arrived = receiver.port.counter("rx_ud") - arrived
    if arrived < BURSTS * BURST or receiver.host.nstat("IpInReceives") != passed:
        raise Failure("packets were lost on the way, or got past the filter")
    return both - cost_of_sending(net, UNUSED_QPN + address[len(UNUSED_QPN):])
