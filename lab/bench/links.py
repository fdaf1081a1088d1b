# SPDX-License-Identifier: GPL-2.0
"""A contender's links, and the proof that they use the transport it claims."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace

import meter
from fabrics import Port
from hosts import Failure, Host, wait_for
from plan import COALESCING, CONTENDERS, VETH, Contender, End

NAME = "iporbench"
CONNECTED_MTU = 65520
VETH_MTU = 2044
LARGEST_DATAGRAM = 10240
ENHANCED_OFFLOADS = ["rx-checksumming", "tx-checksum-ipv4", "tx-checksum-ipv6", "scatter-gather",
                     "tx-tcp-segmentation", "tx-tcp6-segmentation", "generic-receive-offload",
                     "receive-hashing"]
MIN_SHARE = 0.95  # of packets on the claimed transport
ACKS_PER_MESSAGE = 2  # one when it arrives, and one when reading it opens the window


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
    # mlx5's child receives through its parent's queues.
    if is_enhanced(owner, parent) and not owner.run("ip", "link", "show", parent, "up"):
        owner.ip(f"link set {parent} up")
        cleanup.callback(owner.ip, f"link set {parent} down")
    # mlx5 looks for the parent in the namespace where the child is made.
    owner.ip(f"link add {NAME} link {parent} type ipoib mode {link.end.mode}",
             *[f"link set {NAME} netns {link.host.netns}"] * bool(link.host.netns))
    cleanup.callback(link.delete)


def borrow_enhanced_link(link: "Link", cleanup: ExitStack) -> None:
    """Stock at its best runs on the parent itself, which only the lab can spare."""
    owner, parent = link.port.owner, stock_parent(link.port)
    if not link.port.is_emulated_connectx or not is_enhanced(owner, parent):
        raise Failure("that contender needs an emulated ConnectX")
    owner.ip(f"link set {parent} netns {link.host.netns} name {NAME}")
    features = link.host.run("ethtool", "--show-features", NAME)
    for feature in ENHANCED_OFFLOADS:
        if f"{feature}: on" not in features:
            raise Failure(f"stock has no {feature}")


def fix_coalescing(link: "Link") -> None:
    # mlx5 ignores values that come with a change of adaptivity.
    link.host.run("ethtool", "--coalesce", NAME, "adaptive-rx", "off", "adaptive-tx", "off")
    link.host.run("ethtool", "--coalesce", NAME, *COALESCING[link.end.coalescing].split())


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
        if self.end.kind == "ipoib":
            return f"{add} link {stock_parent(self.port)} type ipoib mode {self.end.mode}"
        datapath = ""
        if self.port.is_emulated_connectx:
            datapath = " datapath " + ("verbs" if self.end.verbs else "vendor")
        return (f"{add} parentdev {self.port.device} type ipor port {self.port.number} "
                f"mode {self.end.mode}{datapath}" + (" footprint small" if self.end.small else ""))

    def start_commands(self) -> list[str]:
        mtu = f"mtu {CONNECTED_MTU}" if self.end.mode == "connected" else ""
        return [f"link set {self.name} addrgenmode none {mtu}",
                f"address add {self.address}/24 dev {self.name}",
                f"link set {self.name} up"]

    def ping(self, far: "Link") -> None:
        # -U asks for no timestamps. They patch the running kernel, which QEMU may not survive.
        self.host.run("ping", "-nqU", "-c", 3, "-i", 0.02, "-w", 30, far.address)

    def hardware_address(self) -> str:
        return self.host.read(f"/sys/class/net/{self.name}/address")

    def delete(self) -> None:
        with suppress(Failure):  # a veth goes with its peer, and a workload may have done it
            delete_links(self.host, f"dev {self.name}")

    def sent(self) -> dict[str, int]:
        """Packets by transport where they are so counted, else the link's statistics."""
        if self.end.kind == "ipor":
            counts = re.findall(r"^\s*tx_(ud|rc|lane)_packets: (\d+)$",
                                self.host.run("ethtool", "-S", self.name), re.MULTILINE)
            return {transport: int(count) for transport, count in counts}
        if self.end.kind == "ipoib" and self.port.is_softib:
            return {transport: self.port.counter(f"tx_{transport}") for transport in ("ud", "rc")}
        link, = json.loads(self.host.run("ip", "-j", "-s", "link", "show", self.name))
        return dict(link["stats64"]["tx"])

    def received(self, transport: str) -> int:
        counts = self.host.run("ethtool", "-S", self.name)
        return sum(map(int, re.findall(rf"rx_{transport}_packets: (\d+)", counts)))


def wait_for_carrier(host: Host) -> None:
    def all_running() -> bool:
        links = json.loads(host.run("ip", "-j", "link", "show", "up"))
        return all(link["operstate"] == "UP" for link in links
                   if link.get("ifname", "").startswith(NAME))

    wait_for("a carrier", all_running)


@dataclass(frozen=True)
class Network:
    contender: Contender
    senders: list[Link]
    receiver: Link

    @property
    def sender(self) -> Link:
        return self.senders[0]

    @contextmanager
    def checking_transport(self, bulk: bool) -> Iterator[None]:
        claimed = self.contender.transport_for(bulk)
        # Acknowledgments may go by UD beside a connection.
        spare_acks = self.sender.end.kind == "ipor" and claimed != "ud"
        received = self.sender.received(claimed) if spare_acks else 0
        before = self.sender.sent()
        yield
        sent = {key: count - before[key] for key, count in self.sender.sent().items()}
        if spare_acks:
            received = self.sender.received(claimed) - received
            sent["ud"] = max(0, sent["ud"] - ACKS_PER_MESSAGE * received)
        if "bytes" not in sent:
            if sent.get(claimed, 0) <= MIN_SHARE * sum(sent.values()):
                raise Failure(f"expected packets by {claimed}, but counted {sent}")
        # Adapters do not count by transport, but only RC carries such packets.
        elif claimed == "rc" and bulk and sent["bytes"] <= LARGEST_DATAGRAM * sent["packets"]:
            raise Failure(f"expected packets too large for UD, but counted {sent}")


def add(link: Link, receiver: Link, cleanup: ExitStack) -> None:
    if link.end.kind == "enhanced":
        borrow_enhanced_link(link, cleanup)
    elif link.end.kind == "ipoib":
        add_stock_child(link, cleanup)
    else:
        if link.end != VETH:
            link.port.owner.ip(link.add_command())
        elif link is not receiver:
            link.host.ip(f"link add {NAME} mtu {VETH_MTU} type veth "
                         f"peer name {NAME} mtu {VETH_MTU} netns {receiver.host.netns}")
        cleanup.callback(link.delete)


@contextmanager
def network(name: str, ports: list[Port], senders: int) -> Iterator[Network]:
    """The receiver is on the second port, and the senders are on the others."""
    contender = CONTENDERS[name]
    if senders >= len(ports) or senders > 1 and contender.sender == VETH:
        raise Failure(f"there are no ports for {senders} senders")
    # With a subnet each, none inherits another's TCP metrics or path MTU.
    subnet = f"198.18.{list(CONTENDERS).index(name)}"
    ports = ports[:senders + 1]
    if ports[0].is_emulated_connectx:
        ports = meter.place(ports)
    links = [Link(port, contender.receiver if i == 1 else contender.sender, f"{subnet}.{i + 1}")
             for i, port in enumerate(ports)]
    receiver = links[1]

    with ExitStack() as cleanup:
        # An adapter's datapath goes to the first driver that asks for it.
        if ports[0].is_emulated_connectx:
            cleanup.callback(ports[0].owner.run, "modprobe", "-r", "ib_ipoib")
        for link in sorted(links, key=lambda link: link.end.kind != "ipor"):
            add(link, receiver, cleanup)
            if link.end.coalescing:
                fix_coalescing(link)
            link.host.ip(*link.start_commands())
        for link in links:
            wait_for_carrier(link.host)
        for link in links:
            if link is not receiver:
                link.ping(receiver)
        for port in ports:
            if port.host.cpus:
                meter.steer_interrupts(port)
        links.remove(receiver)
        yield Network(contender, links, receiver)


@contextmanager
def crowd(net: Network, count: int) -> Iterator[list[Link]]:
    """That many senders on the network's adapters, since one each is too slow to emulate.

    A receiver by UD cannot tell hosts from flows, so those senders share their links too.
    """
    senders = [net.senders[i % len(net.senders)] for i in range(count)]
    with ExitStack() as cleanup:
        if net.contender.transport != "ud":
            for i in range(len(net.senders), count):
                port, netns = senders[i].port, f"crowd{i}"
                port.owner.ip(f"netns add {netns}")
                cleanup.callback(port.owner.ip, f"netns del {netns}")
                senders[i] = link = Link(replace(port, host=replace(port.host, netns=netns)),
                                         replace(senders[i].end, verbs=True),
                                         net.receiver.address.rpartition(".")[0] + f".{100 + i}")
                add(link, net.receiver, cleanup)
                link.host.ip(*link.start_commands())
            for link in senders:
                wait_for_carrier(link.host)
                link.ping(net.receiver)
            for link in net.senders:
                if link.host.cpus:
                    meter.steer_interrupts(link.port)
        yield senders
