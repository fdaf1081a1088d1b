# SPDX-License-Identifier: GPL-2.0
"""Who is measured, doing what, and where."""

from dataclasses import dataclass
from itertools import product


@dataclass(frozen=True)
class End:
    kind: str  # of link
    mode: str = ""
    verbs: bool = False  # though the adapter has a datapath of its own
    small: bool = False  # in its footprint
    coalescing: str = ""  # a key of COALESCING; by default the moderation adapts


@dataclass(frozen=True)
class Contender:
    sender: End
    receiver: End
    transport: str  # that its bulk packets must take

    def transport_for(self, bulk: bool) -> str:
        """IPoR keeps flows of small packets off its connections."""
        return self.transport if bulk or self.sender.kind != "ipor" else "ud"


AUTO = End("ipor", "auto")
AUTO_BY_VERBS = End("ipor", "auto", verbs=True)
AUTO_PROMPT = End("ipor", "auto", coalescing="prompt")
DATAGRAM = End("ipor", "datagram")
CONNECTED = End("ipor", "connected")
SMALL = End("ipor", "auto", verbs=True, small=True)
STOCK_DATAGRAM = End("ipoib", "datagram")
STOCK_CONNECTED = End("ipoib", "connected")
ENHANCED = End("enhanced")
ENHANCED_BULK = End("enhanced", coalescing="bulk")
ENHANCED_PROMPT = End("enhanced", coalescing="prompt")
VETH = End("veth")
VERBS = End("verbs")

# What "ethtool --coalesce" sets on mlx5's datapath
COALESCING = {
    "bulk": "rx-usecs 1000 rx-frames 256 tx-usecs 1000 tx-frames 256",
    "prompt": "rx-usecs 0 rx-frames 1 tx-usecs 256 tx-frames 128",
}

CONTENDERS = {
    "ipor-auto": Contender(AUTO, AUTO, "lane"),
    "ipor-datagram": Contender(DATAGRAM, DATAGRAM, "ud"),
    "ipor-connected": Contender(CONNECTED, CONNECTED, "lane"),
    "ipor-to-stock": Contender(CONNECTED, STOCK_CONNECTED, "rc"),
    "stock-to-ipor": Contender(STOCK_CONNECTED, CONNECTED, "rc"),
    "stock-datagram": Contender(STOCK_DATAGRAM, STOCK_DATAGRAM, "ud"),
    "stock-connected": Contender(STOCK_CONNECTED, STOCK_CONNECTED, "rc"),
    "ipor-to-enhanced": Contender(AUTO, ENHANCED, "ud"),
    "enhanced-to-ipor": Contender(ENHANCED, AUTO, "ud"),
    "ipor-to-prompt": Contender(AUTO_PROMPT, ENHANCED_PROMPT, "ud"),
    "verbs-to-enhanced": Contender(AUTO_BY_VERBS, ENHANCED, "ud"),
    "enhanced-to-verbs": Contender(ENHANCED, AUTO_BY_VERBS, "ud"),
    "enhanced": Contender(ENHANCED, ENHANCED, "ud"),
    "enhanced-bulk": Contender(ENHANCED_BULK, ENHANCED_BULK, "ud"),
    "enhanced-prompt": Contender(ENHANCED_PROMPT, ENHANCED_PROMPT, "ud"),
    "veth": Contender(VETH, VETH, ""),
    "verbs-rc": Contender(VERBS, VERBS, "rc"),
    "verbs-ud": Contender(VERBS, VERBS, "ud"),
}

IPOR = ["ipor-auto", "ipor-datagram", "ipor-connected"]
STOCK = ["stock-datagram", "stock-connected"]
MIXED = ["ipor-to-stock", "stock-to-ipor"]
ENHANCED_STOCK = ["enhanced", "enhanced-bulk", "enhanced-prompt"]
RIVALS = ["enhanced", "enhanced-bulk"]  # for throughput
MIXED_ENHANCED = ["ipor-to-enhanced", "enhanced-to-ipor"]
MIXED_BY_VERBS = ["verbs-to-enhanced", "enhanced-to-verbs"]
MIXED_PROMPT = ["ipor-to-prompt"]
OLDER = ["ipor-auto", "ipor-connected", "stock-connected"]

# A wire's rate in Mbit/s, and a round trip on it in µs. The guest's CPU is a tenth
# as fast as a server's, so these stand for ten times the rate and a tenth of the time.
USUAL_WIRE = 10000, 20
WIRES = {f"wire-{mbps}-{micros}": (mbps, micros) for mbps, micros in
         sorted([(10000, 2), *product((2500, 5600, 10000), (20, 1000, 10000))])}
# Mbit/s at which lanes leave the CPUs about a fifth idle, streams, and directions
GOODPUTS = {"goodput1": ("1 stream", (6400, 1, 1)),
            "goodput8": ("8 streams", (5000, 8, 1)),
            "goodput-bidir": ("both ways", (2400, 1, 2))}
CROWDS = ["crowd-tcp", "crowd-udp"]

# The workloads of the setting "scale", and their full sizes
SCALES = {"neighbours": 10000, "groups": 1000, "peers": 256, "links": 100, "small-links": 1000}


@dataclass(frozen=True)
class Setting:
    title: str
    fabric: str
    seconds: float  # of one measurement
    work: dict[str, list[str]]  # each workload's contenders
    icount: bool = False
    offload: bool = False
    mtu: int = 2048
    by_default: bool = True


CONNECTX_WORK = {
    **{name: ["ipor-auto", *MIXED_ENHANCED, *RIVALS] for name in ("tcp1", "ipv6", "udp64")},
    **{name: ["ipor-auto", *RIVALS] for name in ("vxlan", "ipip")},
    "fanin12": ["ipor-auto", "enhanced-to-ipor", *RIVALS],
    "multicast": [*MIXED_ENHANCED, "enhanced"],
    "rtt": ["ipor-auto", "ipor-to-prompt", "enhanced", "enhanced-prompt"],
    "memory-driver": ["ipor-auto", "ipor-datagram", "enhanced"],
}

SETTINGS = {
    "connectx": Setting(
        "emulated ConnectX, IB MTU 2048, by instructions", "connectx", 0.2, icount=True,
        work=CONNECTX_WORK | {
            "tcp1": [*CONNECTX_WORK["tcp1"], *MIXED_BY_VERBS, "veth"],
            "ipv6": [*CONNECTX_WORK["ipv6"], "verbs-to-enhanced"],
            "fanin12": [*CONNECTX_WORK["fanin12"], "enhanced-to-verbs"],
            **{name: ["ipor-auto", "enhanced"] for name in (*GOODPUTS, *CROWDS, "resume")},
            **{name: ["ipor-auto"] for name in ("bigtcp", "dials", "memory-peer")},
            "rtt-loaded": ["ipor-auto", "enhanced", "enhanced-prompt"],
        }),
    "connectx-4k": Setting(
        "emulated ConnectX, IB MTU 4096, by instructions", "connectx", 0.2, icount=True, mtu=4096,
        work=CONNECTX_WORK),
    "wire": Setting(
        "emulated ConnectX, IB MTU 4096, one TCP stream", "connectx", 0.2, icount=True, mtu=4096,
        work={name: ["ipor-auto", "enhanced"] for name in WIRES}),
    "count": Setting(
        "softib, one CPU, by instructions", "softib", 0.2, icount=True,
        work={
            "tcp1": OLDER + MIXED + ["veth"],
            "udp64": OLDER + ["veth"],
            "rtt": OLDER + ["veth"],
            "drop": ["ipor-datagram", "stock-datagram"],
            "drop-tc": ["ipor-datagram"],
        }),
    "offload": Setting(
        "softib with offloads, one CPU, by instructions", "softib", 0.2, icount=True, offload=True,
        by_default=False, work={"tcp1": ["ipor-datagram", "stock-datagram"]}),
    "wall": Setting(
        "softib, two CPUs, by the wall clock", "softib", 1.0,
        work={
            "tcp1": OLDER + ["veth"],
            "tcp8": OLDER + ["veth"],
            "bidir": OLDER + ["veth"],
            "fanin": OLDER,
            "rtt-loaded": OLDER + ["veth"],
            "memory": IPOR + ["stock-connected"],
            **{name: ["ipor-auto", "stock-connected"] for name in ("memory-peers", "memory-peer")},
        }),
    "rxe": Setting(
        "rxe, two CPUs, by the wall clock", "rxe", 2.0,
        work={"tcp1": IPOR + ["verbs-rc", "verbs-ud"], "memory": IPOR}),
    "scale": Setting(
        "softib, one CPU, by instructions", "softib", 0, icount=True,
        work={name: ["ipor-auto"] for name in SCALES}),
    "hardware": Setting(
        "two hosts, by the wall clock", "hardware", 5.0,
        work={
            "tcp1": IPOR + MIXED + STOCK,
            "tcp8": IPOR + STOCK,
            "bidir": IPOR + STOCK,
            "udp64": IPOR + STOCK,
            "rtt": IPOR + STOCK,
            "rtt-loaded": IPOR + STOCK,
            "memory": IPOR + STOCK,
        }),
}


def select(setting: Setting, workloads: list[str], contenders: list[str],
           beyond: bool) -> dict[str, list[str]]:
    """Narrow a setting's work. With beyond, allow what it does not run by default."""
    work = {}
    for workload in workloads or setting.work:
        if (workload in SCALES) != (setting is SETTINGS["scale"]):
            continue
        usual = setting.work.get(workload) or (next(iter(setting.work.values())) if beyond else [])
        work[workload] = [name for name in contenders if beyond or name in usual] \
            if contenders else usual
    return {workload: names for workload, names in work.items() if names}
