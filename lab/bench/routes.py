# SPDX-License-Identifier: GPL-2.0
"""The ways from a client to the server: by IPv4 or IPv6, a tunnel, a group or a gateway."""

from contextlib import ExitStack
from dataclasses import replace

from links import ETHERNET_SUBNET, SUBNET, Link, Network

GROUP = "239.18.0.1"
TUNNEL = "iportunnel"
TUNNELS = {"vxlan": "vxlan id 1 dstport 4789 udpcsum", "ipip": "ipip"}


def add_ipv6(link: Link) -> Link:
    address = link.address.replace(f"{SUBNET}.", "2001:2::")
    link.host.ip(f"address add {address}/64 dev {link.name} nodad")
    return replace(link, address=address)


def add_tunnel(kind: str, link: Link, far: Link, cleanup: ExitStack) -> Link:
    address = link.address.replace(SUBNET, "198.19.0")
    link.host.ip(f"link add {TUNNEL} type {TUNNELS[kind]} local {link.address} "
                 f"remote {far.address} dev {link.name}",
                 f"link set {TUNNEL} addrgenmode none up",
                 f"address add {address}/24 dev {TUNNEL}")
    cleanup.callback(link.host.ip, f"link del {TUNNEL}")
    return replace(link, address=address)


def add_group(link: Link) -> Link:
    link.host.ip(f"route add {GROUP} dev {link.name}")
    return replace(link, address=GROUP)


def route_through_gateway(net: Network) -> Link:
    gateway, far = net.ethernet
    gateway.host.write("/proc/sys/net/ipv4/ip_forward", 1)
    # All the links are in one broadcast group.
    gateway.host.write("/proc/sys/net/ipv4/conf/all/arp_ignore", 1)
    far.host.ip(f"route add {SUBNET}.0/24 via {gateway.address}")
    net.server.host.ip(f"route add {ETHERNET_SUBNET}.0/24 via {net.clients[0].address}")
    return far


def ends(via: str, net: Network, cleanup: ExitStack) -> tuple[list[Link], Link]:
    """Gives the clients and the server, with the addresses that lead that way."""
    client, server = net.clients[0], net.server
    if via in TUNNELS:
        return [add_tunnel(via, client, server, cleanup)], add_tunnel(via, server, client, cleanup)
    if via == "ipv6":
        return [add_ipv6(client)], add_ipv6(server)
    if via == "multicast":
        return [add_group(client)], add_group(server)
    if via == "gateway":
        return [route_through_gateway(net)], server
    return net.clients, server
