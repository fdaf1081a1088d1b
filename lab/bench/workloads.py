# SPDX-License-Identifier: GPL-2.0
"""The measurements. Each gives one figure for one contender."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import bigtcp
import connections
import drop
import iperf
import memory
import meter
from hosts import HERE, Failure
from iperf import Flow
from links import Network, crowd
from overlays import overlay
from plan import GOODPUTS, USUAL_WIRE, WIRES

UDP_BYTES = 64
GROUP = "239.18.0.1"
WARM_UP_ROUND_TRIPS = 40  # for TCP's window to open
LOADED_PAUSE_US = 1000  # back to back, the quick round trips would outnumber the slow
LOADED_FLOWS = 4  # in turn; any one may happen to avoid the bulk flow's queue
CROWD = 16  # senders


def idle_seconds() -> float:
    return float(Path("/proc/uptime").read_text().split()[1])


@dataclass
class Trial:
    net: Network
    seconds: float
    icount: bool
    window: tuple[float, float] = (0, 0)  # on CLOCK_MONOTONIC
    idle_cpus: float = 0
    round_trip: float = 0  # seconds, where the wire makes it long
    instructions: dict[str, float] = field(default_factory=dict)  # per second, by end
    parts: dict[str, float] = field(default_factory=dict)  # of the cost, or "idle" or "rnr" in %

    @property
    def warm_up(self) -> float:
        return max(self.seconds / 4, iperf.INTERVAL, WARM_UP_ROUND_TRIPS * self.round_trip)

    @contextmanager
    def timing(self) -> Iterator[None]:
        start, idle = time.monotonic(), idle_seconds()
        reading = meter.read() if self.net.sender.host.cpus else None
        yield
        if reading:
            self.instructions = meter.per_second(reading)
        self.window = start, time.monotonic()
        self.idle_cpus = (idle_seconds() - idle) / (self.window[1] - start)

    @contextmanager
    def measuring(self, bulk: bool) -> Iterator[None]:
        with self.net.checking_transport(bulk), self.timing():
            yield

    def flow(self, streams: int = 1, reverse: bool = False, flags: tuple[str, ...] = ()) -> Flow:
        return Flow(self.net.sender, self.net.receiver, streams, reverse, flags)

    def bytes_per_second(self, flows: list[Flow], bulk: bool) -> float:
        with iperf.running(flows, self.warm_up) as meters, self.measuring(bulk):
            return iperf.total_rate(meters, self.seconds) / 8

    def cost(self, rate: float) -> float:
        """Instructions of both ends for each unit of work, at that many a second."""
        if not self.instructions:
            return 1e9 / rate
        self.parts = {end: count / rate for end, count in self.instructions.items()}
        return self.parts["sender"] + self.parts["receiver"]

    def tcp(self, *flows: Flow) -> float:
        rate = self.bytes_per_second(list(flows), bulk=True)
        return self.cost(rate) if self.icount else rate * 8 / 1e9

    def round_trips_us(self, seconds: float, pause_us: int, flows: int = 1) -> list[float]:
        near, far = self.net.sender.host, self.net.receiver
        with far.host.spawn(far.host.roundtrip, "serve", 1, far.address, ready="listening"):
            ask = (near.roundtrip, "ask", 1)
            near.run(*ask, round(seconds * 250), pause_us, far.address, seconds=seconds)
            with self.timing():
                outputs = [near.run(*ask, round(seconds * 1000 / flows), pause_us, far.address,
                                    seconds=seconds) for _ in range(flows)]
        return [int(ns) / 1e3 for output in outputs for ns in output.split()]


def udp(trial: Trial) -> float:
    flow = trial.flow(flags=("--udp", "--bitrate", "0", "--length", str(UDP_BYTES)))
    rate = trial.bytes_per_second([flow], bulk=False) / UDP_BYTES
    return trial.cost(rate) if trial.icount else rate / 1e3


def multicast(trial: Trial) -> float:
    sender, receiver = trial.net.sender, trial.net.receiver
    for link in sender, receiver:
        link.host.ip(f"route replace {GROUP} dev {link.name}")
    with (receiver.host.spawn(HERE / "spray", "read", GROUP, ready="listening") as output,
          sender.host.spawn(HERE / "spray", "send", 10**9, 1, GROUP)):
        reports = iperf.Meter(output, 1)
        reports.start()
        reports.rate(0, trial.warm_up)
        with trial.measuring(bulk=False):
            rate = iperf.total_rate([reports], trial.seconds) / 8 / UDP_BYTES
    time.sleep(iperf.INTERVAL)
    return trial.cost(rate) if trial.icount else rate / 1e3


def dropping(trial: Trial, xdp: bool) -> float:
    if not trial.icount:
        raise Failure("drops are measured only by instructions")
    return drop.instructions_per_packet(trial.net, xdp and trial.net.receiver.end.kind == "ipor")


def fan_in(trial: Trial, streams: int = 1) -> float:
    return trial.tcp(*(Flow(sender, trial.net.receiver, streams) for sender in trial.net.senders))


@contextmanager
def counting_rnr_naks(trial: Trial) -> Iterator[None]:
    before = connections.rc_counts(trial.net)
    yield
    naks, messages = (new - old for new, old in zip(connections.rc_counts(trial.net), before))
    trial.parts["rnr"] = 100 * naks / max(messages, 1)


def crowd_tcp(trial: Trial) -> float:
    """A rate, since a cost would not show the time that senders are stalled."""
    with crowd(trial.net, CROWD) as senders, counting_rnr_naks(trial):
        flows = [Flow(sender, trial.net.receiver) for sender in senders]
        return trial.bytes_per_second(flows, bulk=True) * 8 / 1e9


def crowd_udp(trial: Trial) -> float:
    """iperf3 opens a UDP flow with one datagram, which the others' flood could drown."""
    far = trial.net.receiver
    with crowd(trial.net, CROWD) as senders, counting_rnr_naks(trial), ExitStack() as running:
        for _ in senders:
            running.enter_context(
                far.host.spawn(HERE / "spray", "read", far.address, ready="listening"))
        for link in senders:
            running.enter_context(link.host.spawn(HERE / "spray", "send", 10**9, 1, far.address))
        time.sleep(trial.warm_up)
        # A program would wait its turn on the receiver's busy CPUs, and blur the window.
        counter = replace(far.host, cpus=())
        with trial.measuring(bulk=False):
            read, start = counter.nstat("UdpInDatagrams"), time.monotonic()
            time.sleep(trial.seconds)
            rate = (counter.nstat("UdpInDatagrams") - read) / (time.monotonic() - start)
    return rate / 1e3


def big_tcp(trial: Trial) -> float:
    with bigtcp.enabled(trial.net.sender), bigtcp.enabled(trial.net.receiver):
        return trial.tcp(trial.flow(flags=("--length", str(bigtcp.SIZE))))


def tcp_through(kind: str, trial: Trial) -> float:
    with overlay(kind, trial.net) as (sender, receiver):
        return trial.tcp(Flow(sender, receiver))


def set_wire(net: Network, mbps: int, round_trip_us: int) -> None:
    """A round trip crosses each host's cable twice."""
    for link in net.sender, net.receiver:
        link.port.model(f"rate_mbps={mbps}", f"delay_ns={round_trip_us * 1000 // 4}")


def share_of_wire(mbps: int, round_trip_us: int, trial: Trial, streams: int = 1,
                  ways: int = 1) -> float:
    flows = [trial.flow(streams, reverse=bool(way)) for way in range(ways)]
    set_wire(trial.net, mbps, round_trip_us)
    trial.round_trip = round_trip_us / 1e6
    try:
        return 100 * trial.bytes_per_second(flows, bulk=True) * 8 / (mbps * 1e6 * ways)
    finally:
        set_wire(trial.net, *USUAL_WIRE)


def goodput(mbps: int, streams: int, ways: int, trial: Trial) -> float:
    share = share_of_wire(mbps, USUAL_WIRE[1], trial, streams, ways)
    # The CPUs take turns, and together run an instruction each nanosecond.
    trial.parts["idle"] = 100 - (trial.instructions["sender"] + trial.instructions["receiver"]) / 1e7
    return share


def idle_round_trip(trial: Trial) -> float:
    with trial.net.checking_transport(bulk=False):
        return statistics.median(trial.round_trips_us(trial.seconds / 2, 0))


def loaded_round_trip(trial: Trial) -> float:
    with iperf.running([trial.flow()], trial.warm_up) as meters:
        # The two kinds of flow may take different transports, so check the bulk one alone.
        with trial.net.checking_transport(bulk=True):
            meters[0].rate(len(meters[0].intervals), iperf.INTERVAL)
        times = sorted(trial.round_trips_us(trial.seconds * 2, LOADED_PAUSE_US, LOADED_FLOWS))
        if meters[0].ended:
            raise Failure("the bulk flow ended early")
    return times[len(times) * 99 // 100]


@dataclass(frozen=True)
class Workload:
    title: str
    measure: Callable[[Trial], float]
    unit: str
    icount_unit: str
    senders: int = 1
    consumes_links: bool = False


TCP_UNITS = "Gbit/s", "instr/byte"
WORKLOADS = {
    "tcp1": Workload("TCP, 1 stream", lambda t: t.tcp(t.flow()), *TCP_UNITS),
    "tcp8": Workload("TCP, 8 streams", lambda t: t.tcp(t.flow(streams=8)), *TCP_UNITS),
    "bidir": Workload("TCP, both ways", lambda t: t.tcp(t.flow(), t.flow(reverse=True)),
                      *TCP_UNITS),
    "fanin": Workload("TCP, 3 hosts to 1", fan_in, *TCP_UNITS, senders=3),
    "fanin12": Workload("TCP, 3 hosts with 4 streams each to 1", partial(fan_in, streams=4),
                        *TCP_UNITS, senders=3),
    "crowd-tcp": Workload(f"TCP, {CROWD} senders to 1", crowd_tcp, "Gbit/s", "Gbit/s", senders=3),
    "crowd-udp": Workload(f"UDP, 64 bytes, {CROWD} senders to 1", crowd_udp,
                          "kpacket/s", "kpacket/s", senders=3),
    # A link that has carried bulk would replace its buffers in the middle of the run.
    "bigtcp": Workload("TCP, 256 KiB messages", big_tcp, *TCP_UNITS, consumes_links=True),
    "ipv6": Workload("TCP over IPv6", partial(tcp_through, "ipv6"), *TCP_UNITS),
    "vxlan": Workload("TCP in VXLAN", partial(tcp_through, "vxlan"), *TCP_UNITS),
    "ipip": Workload("TCP in ipip", partial(tcp_through, "ipip"), *TCP_UNITS),
    **{name: Workload("Goodput", partial(share_of_wire, *wire), "%", "%")
       for name, wire in WIRES.items()},
    **{name: Workload(f"Goodput, {title}", partial(goodput, *load), "%", "%")
       for name, (title, load) in GOODPUTS.items()},
    "udp64": Workload("UDP, 64 bytes", udp, "kpacket/s", "instr/packet"),
    "multicast": Workload("Multicast, 64 bytes", multicast, "kpacket/s", "instr/packet"),
    "drop": Workload("Drop by XDP, or else tc", lambda t: dropping(t, xdp=True),
                     "instr/packet", "instr/packet", consumes_links=True),
    "drop-tc": Workload("Drop by tc", lambda t: dropping(t, xdp=False),
                        "instr/packet", "instr/packet", consumes_links=True),
    "rtt": Workload("Round trip, idle", idle_round_trip, "µs", "µs"),
    "rtt-loaded": Workload("Round trip beside TCP, p99", loaded_round_trip, "µs", "µs"),
    "resume": Workload("Resuming after the last packet is lost",
                       lambda t: connections.ms_to_resume(t.net), "ms", "ms"),
    "dials": Workload(f"One packet to each of {connections.PINGED_PEERS:,} peers",
                      lambda t: connections.dials_after_one_packet_each(t.net),
                      "dials", "dials", consumes_links=True),
    "memory": Workload("Memory, idle link", lambda t: memory.mib_when_idle(t.net),
                       "MiB", "MiB", consumes_links=True),
    "memory-driver": Workload("Memory, idle link and half its driver",
                              lambda t: memory.mib_with_driver(t.net),
                              "MiB", "MiB", consumes_links=True),
    "memory-peers": Workload(f"Memory, {memory.PEERS} peers",
                             lambda t: memory.mib_with_peers(t.net),
                             "MiB", "MiB", consumes_links=True),
    "memory-peer": Workload("Memory for each busy peer",
                            lambda t: memory.kib_per_peer(t.net, t.seconds),
                            "KiB", "KiB", consumes_links=True),
}
