# SPDX-License-Identifier: GPL-2.0
"""One host with many neighbours, groups, connected peers or links, and with a tenth of them."""

import json
import re
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from ipaddress import IPv4Address
from pathlib import Path

from fabrics import DEFAULT_PKEY, SOFTIB_PKEYS, SUBNET_MANAGER, Port, deafened
from hosts import HERE, Failure, wait_for
from links import NAME, Link, delete_links, wait_for_carrier
from memory import mib_freed_by
from plan import AUTO, DATAGRAM, SCALES, SMALL, End
from results import Run

UNUSED_QPNS = 0x800000  # and up
PACKETS = 10000  # in a run
SETTLE_SECONDS = 3  # for a new link's announcements, and the stack's reports of new groups
LINKS_PER_PARTITION = 200  # since an HCA attaches at most 240 to a broadcast group
TRACING = Path("/sys/kernel/tracing")
CONNECT_THRESHOLD = Path("/sys/module/ipor/parameters/connect_threshold")


def address_of(link: int, host: int) -> str:
    return str(IPv4Address("10.0.0.0") + (link << 8) + host)


def delete_all(port: Port) -> None:
    delete_links(port.host, "group 1")


@dataclass
class Scene:
    """The far hosts own none of the addresses, so their stacks drop every packet."""

    hub: Port
    far: list[Port]
    cleanup: ExitStack
    addresses: list[str] = field(default_factory=list)
    transport: str = "ud"
    populated: list[Port] = field(default_factory=list)

    def add_links(self, port: Port, end: End, pkeys: Sequence[int] = (DEFAULT_PKEY,)) -> list[str]:
        """One for each P_Key. Gives their hardware addresses."""
        links = [Link(port, end, address_of(i, 1 if port == self.hub else 2), f"{NAME}{i}")
                 for i in range(len(pkeys))]
        self.populated.append(port)
        port.owner.ip(*(f"{link.add_command()} pkey {pkey:#x}" for link, pkey in zip(links, pkeys)))
        port.host.ip(*(f"link set {link.name} group 1 addrgenmode none" for link in links),
                     *(line for link in links for line in
                       (link.start_commands() if port == self.hub else [f"link set {link.name} up"])))
        wait_for_carrier(port.host)
        return [link["address"] for link in
                json.loads(port.host.run("ip", "-j", "link", "show", "group", "1")) if link]

    def add_neighbours(self, hardware_addresses: list[str]) -> None:
        self.addresses = [str(IPv4Address("198.19.0.1") + i) for i in range(len(hardware_addresses))]
        self.hub.host.ip(f"route add 198.19.0.0/16 dev {NAME}0",
                         *(f"neighbour add {address} lladdr {hardware} dev {NAME}0"
                           for address, hardware in zip(self.addresses, hardware_addresses)))

    def packets_sent(self) -> int:
        """By the transport. The port counts a lane's probes too, which carry no packet."""
        sent = self.hub.counter(f"tx_{self.transport}")
        counters = self.hub.host.run("ethtool", "--statistics", f"{NAME}0").split()
        return sent - int(counters[counters.index("conn_probes:") + 1])

    def instructions_per_packet(self, rounds: int) -> float | None:
        """None unless every packet left by the transport, and no MAD did."""
        def counts() -> tuple[int, int]:
            return self.packets_sent(), self.hub.counter("tx_mad")

        sent, mads = counts()
        cost = float(self.hub.host.run(HERE / "spray", "send", rounds, *self.addresses))
        return cost if counts() == (sent + rounds * len(self.addresses), mads) else None

    def mib(self) -> float:
        # The peers share this kernel, and must not free their ends meanwhile.
        with deafened(self.far[0]), deafened(self.far[1]):
            self.populated.remove(self.hub)
            return mib_freed_by(lambda: delete_all(self.hub))

    def clear(self) -> None:
        for port in self.populated:
            delete_all(port)


def neighbours(scene: Scene, count: int) -> None:
    scene.add_links(scene.hub, DATAGRAM)
    gid = bytes.fromhex(scene.far[0].read("gids/0").replace(":", ""))
    scene.add_neighbours([((UNUSED_QPNS + i).to_bytes(4, "big") + gid).hex(":")
                          for i in range(count)])


def groups(scene: Scene, count: int) -> None:
    scene.add_links(scene.hub, DATAGRAM)
    scene.addresses = [str(IPv4Address("239.1.0.1") + i) for i in range(count)]
    scene.hub.host.ip(f"route add 239.1.0.0/16 dev {NAME}0")
    scene.cleanup.enter_context(
        scene.hub.host.spawn(HERE / "spray", "join", *scene.addresses, ready="listening"))


def peers(scene: Scene, count: int) -> None:
    # One HCA cannot attach them all to the broadcast group.
    far = [address for port in scene.far
           for address in scene.add_links(port, AUTO, [DEFAULT_PKEY] * (count // 2))]
    scene.add_links(scene.hub, AUTO)
    scene.add_neighbours(far)
    # Small packets would otherwise open no lane.
    scene.cleanup.callback(CONNECT_THRESHOLD.write_text, CONNECT_THRESHOLD.read_text())
    CONNECT_THRESHOLD.write_text("0")
    scene.transport = "rc"


def links(scene: Scene, count: int, end: End = DATAGRAM) -> None:
    far = dict(zip(SOFTIB_PKEYS, scene.add_links(scene.far[0], DATAGRAM, SOFTIB_PKEYS)))
    pkeys = [SOFTIB_PKEYS[i // LINKS_PER_PARTITION] for i in range(count)]
    scene.add_links(scene.hub, end, pkeys)
    scene.addresses = [address_of(i, 2) for i in range(count)]
    scene.hub.host.ip(*(f"neighbour add {scene.addresses[i]} lladdr {far[pkey]} dev {NAME}{i}"
                        for i, pkey in enumerate(pkeys)))


BUILDERS: dict[str, Callable[[Scene, int], None]] = {
    "neighbours": neighbours, "groups": groups, "peers": peers, "links": links,
    "small-links": partial(links, end=SMALL)}


def rejoin(scene: Scene) -> Run:
    """Restart the SM, and time the groups from the first notice to the last answer."""
    def events() -> list[tuple[str, str]]:
        return re.findall(r" ([\d.]+): ipor_join: .* gid=ff12:401b:ffff::f01:\w+ err=(\S+)",
                          (TRACING / "trace").read_text(), re.MULTILINE)

    def all_rejoined() -> bool:
        time.sleep(1)
        return sum(error == "0" for _, error in events()) >= len(scene.addresses)

    mads = scene.hub.counter("tx_mad")
    (TRACING / "trace").write_text("")
    (TRACING / "events/ipor/ipor_join/enable").write_text("1")
    SUBNET_MANAGER.restart()
    wait_for("the rejoins", all_rejoined)
    (TRACING / "events/ipor/ipor_join/enable").write_text("0")
    times = [float(seconds) for seconds, _ in events()]
    return {"rejoin": (times[-1] - times[0]) * 1e3,
            "requests": (scene.hub.counter("tx_mad") - mads) / len(scene.addresses)}


def measure(ports: list[Port], work: str, size: str) -> Run:
    count = SCALES[work] if size == "full" else round(SCALES[work] / 10)
    with ExitStack() as cleanup:
        scene = Scene(ports[1], ports[2:], cleanup)
        cleanup.callback(scene.clear)
        BUILDERS[work](scene, count)

        def is_steady() -> bool:
            time.sleep(SETTLE_SECONDS)
            return bool(scene.instructions_per_packet(1))

        wait_for(f"all {count} {work}", is_steady)
        cost = scene.instructions_per_packet(PACKETS // count)
        if not cost:
            raise Failure("packets were lost, or took another transport")
        run = {"cost": cost} | (rejoin(scene) if work == "groups" else {})
        run["memory"] = scene.mib()
    return run
