# SPDX-License-Identifier: GPL-2.0
"""The ways from a client to the server: by IPv4 or IPv6, a tunnel, a group, a gateway, an
Ethernet segment or two rails. The last two are set up as Documentation/segments.rst says.
"""

from contextlib import ExitStack
from dataclasses import replace

import links
import meter
from hosts import HERE, LOCAL, Failure
from links import ETHERNET_MTU, ETHERNET_SUBNET, NAME, SUBNET, Link, Network
from workloads import Workload

GROUP = "239.18.0.1"
TUNNEL = "iportunnel"
INNER_SUBNET, RAIL_SUBNET = "198.19.0", "198.18.2"
TUNNELS = {"vxlan": "vxlan id 1 dstport 4789 udpcsum", "ipip": "ipip"}


def add_ipv6(link: Link) -> Link:
    address = link.address.replace(f"{SUBNET}.", "2001:2::")
    link.host.ip(f"address add {address}/64 dev {link.name} nodad")
    return replace(link, address=address)


def inner_address(link: Link) -> str:
    return link.address.replace(SUBNET, INNER_SUBNET)


def add_tunnel(kind: str, link: Link, far: Link, cleanup: ExitStack) -> Link:
    address = inner_address(link)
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


def add_segment(link: Link, number: int, master: str, cleanup: ExitStack) -> None:
    link.host.ip(f"link add iporseg{number} mtu {ETHERNET_MTU} master {master} type vxlan "
                 f"id {number} group 239.18.1.{number} dev {link.name} dstport 4789",
                 f"link set iporseg{number} up")
    cleanup.callback(link.host.ip, f"link del iporseg{number}")


def add_pod(via: str, link: Link, cleanup: ExitStack) -> Link:
    """A pod runs on its host's CPUs. So does a tap's hypervisor, on the second job's."""
    host = link.host
    if not host.netns:
        raise Failure("pods and taps run only in the lab")
    pod = replace(host, netns=f"{host.netns}-pod")
    LOCAL.ip(f"netns add {pod.netns}")
    cleanup.callback(LOCAL.ip, f"netns del {pod.netns}")
    host.ip("link add br0 up type bridge")
    cleanup.callback(host.ip, "link del br0")
    add_segment(link, 1, "br0", cleanup)
    if via == "taps":
        LOCAL.run("modprobe", "tun")
        cleanup.enter_context(host.spawn(HERE / "tapwire", "pod", pod.netns, ready="ready", job=1))
    else:
        host.ip(f"link add pod type veth peer name eth0 netns {pod.netns}")
        cleanup.callback(host.ip, "link del pod")
    host.ip("link set pod master br0 up")
    pod.ip(f"address add {inner_address(link)}/24 dev eth0", "link set eth0 up")
    return replace(link, port=replace(link.port, host=pod), address=inner_address(link))


def set_wire(link: Link, workload: Workload) -> None:
    """A round trip crosses each host's cable twice."""
    link.port.model(f"rate_mbps={workload.mbps}", f"delay_ns={workload.rtt * 1000 // 4}")


def add_rail(link: Link, adapter: int, workload: Workload, cleanup: ExitStack) -> Link:
    """Gives the host a second link like that one, on a spare adapter."""
    rail = Link(replace(link.port, device=f"mlx5_{adapter}"), link.end,
                link.address.replace(SUBNET, RAIL_SUBNET), f"{NAME}{adapter}")
    set_wire(rail, workload)
    cleanup.callback(set_wire, rail, Workload())
    links.add(rail, cleanup)
    if rail.end.kind == "enhanced":
        cleanup.callback(rail.host.ip, f"link set {rail.name} down",
                         f"link set {rail.name} netns 1")
    # Both rails are in one broadcast group.
    rail.host.write("/proc/sys/net/ipv4/conf/all/arp_ignore", 1)
    rail.host.ip(*rail.start_commands())
    links.wait_for_carrier(rail.host)
    meter.steer_interrupts(rail.port.device, rail.host)
    return rail


def add_bond(rails: list[Link], far: list[Link], cleanup: ExitStack) -> None:
    host = rails[0].host
    host.ip("link add iporbond type bond mode balance-xor xmit_hash_policy layer3+4 "
            f"arp_interval 100 arp_ip_target {inner_address(far[0])}")
    cleanup.callback(host.ip, "link del iporbond")
    for number, rail in enumerate(rails, 1):
        add_segment(rail, number, "iporbond", cleanup)
    host.ip(f"address add {inner_address(rails[0])}/24 dev iporbond", "link set iporbond up")


def add_multipath(rails: list[Link], far: list[Link]) -> None:
    """This is the route that BIRD would make. It goes with the links' addresses."""
    host, address = rails[0].host, inner_address(rails[0])
    host.write("/proc/sys/net/ipv4/fib_multipath_hash_policy", 1)
    host.ip(f"address add {address}/32 dev {rails[0].name}",
            f"route add {inner_address(far[0])} src {address} "
            + " ".join(f"nexthop via {rail.address}" for rail in far))


def join_rails(workload: Workload, net: Network, cleanup: ExitStack) -> list[Link]:
    hosts = [[link, add_rail(link, adapter, workload, cleanup)]
             for adapter, link in enumerate((net.clients[0], net.server), 2)]
    for rails, far in hosts, hosts[::-1]:
        if workload.via == "bond":
            add_bond(rails, far, cleanup)
        else:
            add_multipath(rails, far)
    return [replace(rails[0], address=inner_address(rails[0])) for rails in hosts]


def ends(workload: Workload, net: Network, cleanup: ExitStack) -> tuple[list[Link], Link]:
    """Gives the clients and the server, with the addresses that lead that way."""
    via, client, server = workload.via, net.clients[0], net.server
    if via in ("pods", "taps"):
        return [add_pod(via, client, cleanup)], add_pod(via, server, cleanup)
    if via in ("bond", "multipath"):
        client, server = join_rails(workload, net, cleanup)
        return [client], server
    if via in TUNNELS:
        return [add_tunnel(via, client, server, cleanup)], add_tunnel(via, server, client, cleanup)
    if via == "ipv6":
        return [add_ipv6(client)], add_ipv6(server)
    if via == "multicast":
        return [add_group(client)], add_group(server)
    if via == "gateway":
        return [route_through_gateway(net)], server
    return net.clients, server
