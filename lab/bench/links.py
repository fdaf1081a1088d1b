# SPDX-License-Identifier: GPL-2.0
"""A contender's links."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace

import meter
from fabrics import SERVER_PORT, Port
from hosts import Failure, Host, wait_for
from plan import ENHANCED, Contender, End
from workloads import Workload

NAME = "iporbench"
SUBNET, ETHERNET_SUBNET = "198.18.0", "198.18.1"
ETHERNET_MTU = 1500
ENHANCED_OFFLOADS = ["rx-checksumming", "tx-checksum-ipv4", "tx-checksum-ipv6", "scatter-gather",
                     "tx-tcp-segmentation", "tx-tcp6-segmentation", "generic-receive-offload",
                     "receive-hashing"]


def stock_parent(port: Port) -> str:
    """Stock's own link on the port."""
    port.owner.run("modprobe", "ib_ipoib")
    guid = port.read("gids/0").replace(":", "")[16:]
    for link in json.loads(port.owner.run("ip", "-j", "link", "show", "type", "ipoib")):
        if link.get("address", "").replace(":", "").endswith(guid) and not link.get("link"):
            return str(link["ifname"])
    raise Failure(f"ib_ipoib has no link on {port.device}/{port.number}")


def is_enhanced(host: Host, name: str) -> bool:
    return "mlx5_core" in host.run("ethtool", "-i", name)


def add_stock_child(link: "Link", cleanup: ExitStack) -> None:
    """Measuring on a child leaves the parent's settings as they are."""
    owner, parent = link.port.owner, stock_parent(link.port)
    enhanced = is_enhanced(owner, parent)
    if enhanced and link.end.mode == "connected":
        raise Failure("stock has no connected mode on mlx5's datapath")
    # mlx5's child receives through its parent's queues.
    if enhanced and not owner.run("ip", "link", "show", parent, "up"):
        owner.ip(f"link set {parent} up")
        cleanup.callback(owner.ip, f"link set {parent} down")
    # mlx5 looks for the parent in the namespace where the child is made.
    owner.ip(f"link add {NAME} link {parent} type ipoib mode {link.end.mode}",
             *[f"link set {NAME} netns {link.host.netns}"] * bool(link.host.netns))
    cleanup.callback(link.delete)


def borrow_enhanced_link(link: "Link", cleanup: ExitStack) -> None:
    """Enhanced stock runs on the parent itself, which only the lab can spare."""
    owner, parent = link.port.owner, stock_parent(link.port)
    if not link.port.is_emulated_connectx or not is_enhanced(owner, parent):
        raise Failure("that contender needs an emulated ConnectX")
    owner.ip(f"link set {parent} netns {link.host.netns} name {link.name}")
    features = link.host.run("ethtool", "--show-features", link.name)
    for feature in ENHANCED_OFFLOADS:
        if f"{feature}: on" not in features:
            raise Failure(f"stock has no {feature}")


def stop_moderation(link: "Link") -> None:
    # mlx5 ignores values that come with a change of adaptivity.
    link.host.run("ethtool", "--coalesce", link.name, "adaptive-rx", "off", "adaptive-tx", "off")
    link.host.run("ethtool", "--coalesce", link.name, "rx-usecs", 0, "rx-frames", 1,
                  "tx-usecs", 256, "tx-frames", 128)


def delete_links(host: Host, which: str) -> None:
    # Stock closes connections in the background, and leaks a CQ if deleted meanwhile.
    host.ip(f"link set {which} down")
    time.sleep(0.3)
    host.ip(f"link del {which}")


@dataclass(frozen=True)
class Link:
    port: Port
    end: End
    address: str
    name: str = NAME

    @property
    def host(self) -> Host:
        return self.port.host

    def add_command(self) -> str:
        add = f"link add {self.name}" + (f" netns {self.host.netns}" if self.host.netns else "")
        datapath = ""
        if self.port.is_emulated_connectx:
            datapath = " datapath " + ("verbs" if self.end.verbs else "vendor")
        return (f"{add} parentdev {self.port.device} type ipor port {self.port.number} "
                f"mode {self.end.mode}{datapath}" + (" footprint small" if self.end.small else ""))

    def start_commands(self) -> list[str]:
        mtu = f"mtu {self.end.mtu}" if self.end.mtu else ""
        return [f"link set {self.name} addrgenmode none {mtu}",
                f"address add {self.address}/24 dev {self.name}",
                f"link set {self.name} up"]

    def ping(self, far: "Link") -> None:
        # -U asks for no timestamps. They patch the running kernel, which QEMU may not survive.
        self.host.run("ping", "-nqU", "-c", 1, "-i", 0.05, "-w", 30, far.address)

    def delete(self) -> None:
        with suppress(Failure):  # A workload may have unloaded the driver.
            delete_links(self.host, f"dev {self.name}")


def wait_for_carrier(host: Host) -> None:
    def all_running() -> bool:
        links = json.loads(host.run("ip", "-j", "link", "show", "up"))
        return all(link["operstate"] == "UP" for link in links
                   if link.get("ifname", "").startswith(NAME))

    wait_for("a carrier", all_running)


@dataclass(frozen=True)
class Network:
    contender: Contender
    clients: list[Link]
    server: Link
    ethernet: list[Link]  # the first client's, as a gateway, and a far host's

    @property
    def links(self) -> list[Link]:
        return [*self.clients, self.server, *self.ethernet]

    def start(self) -> None:
        """No lane, neighbour, path or moderation outlasts this."""
        for link in self.links:
            link.host.ip(f"link set {link.name} down", f"address flush dev {link.name}",
                         *["tcp_metrics flush"] * bool(link.host.netns), *link.start_commands())
        for host in {link.host for link in self.links}:
            wait_for_carrier(host)
        for link in self.links:
            meter.steer_interrupts(link.port.device, link.host)


def add(link: Link, cleanup: ExitStack) -> None:
    if link.end.kind == "enhanced":
        borrow_enhanced_link(link, cleanup)
    elif link.end.kind == "ipoib":
        add_stock_child(link, cleanup)
    else:
        link.port.owner.ip(link.add_command())
        cleanup.callback(link.delete)
    if link.end.unmoderated:
        stop_moderation(link)


def client_links(end: End, ports: list[Port], count: int, cleanup: ExitStack) -> list[Link]:
    """An adapter for each client would be too slow to emulate, so many share a few.

    A server by UD cannot tell hosts from flows, so stock's clients share their links too.
    """
    links = [Link(port, end, f"{SUBNET}.{10 + i}") for i, port in enumerate(ports[:count])]
    for i in range(len(links), count if end.kind == "ipor" else 0):
        port, netns = ports[i % len(ports)], f"client{i}"
        port.owner.ip(f"netns add {netns}")
        cleanup.callback(port.owner.ip, f"netns del {netns}")
        links.append(Link(replace(port, host=replace(port.host, netns=netns)),
                          replace(end, verbs=True), f"{SUBNET}.{10 + i}"))
    return links


def ethernet_links(gateway: Host, ports: list[Port]) -> list[Link]:
    """Enhanced stock at Ethernet's MTU stands for Ethernet, since it has mlx5's own GRO."""
    hosts = gateway, meter.place(ports[1].host, "bench")
    return [Link(replace(port, host=host), replace(ENHANCED, mtu=ETHERNET_MTU),
                 f"{ETHERNET_SUBNET}.{i + 1}", f"{NAME}-eth")
            for i, (port, host) in enumerate(zip(ports, hosts))]


@contextmanager
def network(contender: Contender, ports: list[Port], workload: Workload) -> Iterator[Network]:
    """The links are still down."""
    server = Link(ports[SERVER_PORT], contender.server, f"{SUBNET}.1")
    others = [port for port in ports if port is not server.port]
    is_emulated = server.port.is_emulated_connectx
    if workload.adapters > len(ports) or workload.via == "gateway" and not is_emulated:
        raise Failure("that needs more adapters, on the emulated ConnectX")

    with ExitStack() as cleanup:
        net = Network(contender, client_links(contender.client, others, workload.clients, cleanup),
                      server,
                      ethernet_links(others[0].host, others[1:]) if workload.via == "gateway" else [])
        # An adapter's datapath goes to the first driver that asks for it.
        if is_emulated:
            cleanup.callback(server.port.owner.run, "modprobe", "-r", "ib_ipoib")
        for link in sorted(net.links, key=lambda link: link.end.kind != "ipor"):
            add(link, cleanup)
        yield net
