# SPDX-License-Identifier: GPL-2.0
"""Who is measured, doing what, and where."""

from dataclasses import dataclass


@dataclass(frozen=True)
class End:
    kind: str  # of link
    mode: str = ""


@dataclass(frozen=True)
class Contender:
    sender: End
    receiver: End
    transport: str  # that its packets must take


AUTO = End("ipor", "auto")
DATAGRAM = End("ipor", "datagram")
CONNECTED = End("ipor", "connected")
STOCK_DATAGRAM = End("ipoib", "datagram")
STOCK_CONNECTED = End("ipoib", "connected")
VETH = End("veth")
VERBS = End("verbs")

CONTENDERS = {
    "ipor-auto": Contender(AUTO, AUTO, "lane"),
    "ipor-datagram": Contender(DATAGRAM, DATAGRAM, "ud"),
    "ipor-connected": Contender(CONNECTED, CONNECTED, "lane"),
    "ipor-to-stock": Contender(CONNECTED, STOCK_CONNECTED, "rc"),
    "stock-to-ipor": Contender(STOCK_CONNECTED, CONNECTED, "rc"),
    "stock-datagram": Contender(STOCK_DATAGRAM, STOCK_DATAGRAM, "ud"),
    "stock-connected": Contender(STOCK_CONNECTED, STOCK_CONNECTED, "rc"),
    "veth": Contender(VETH, VETH, ""),
    "verbs-rc": Contender(VERBS, VERBS, "rc"),
    "verbs-ud": Contender(VERBS, VERBS, "ud"),
}

IPOR = ["ipor-auto", "ipor-datagram", "ipor-connected"]
STOCK = ["stock-datagram", "stock-connected"]
MIXED = ["ipor-to-stock", "stock-to-ipor"]

# The workloads of the setting "scale", and their full sizes
SCALES = {"neighbours": 10000, "groups": 1000, "peers": 256, "links": 100}


@dataclass(frozen=True)
class Setting:
    title: str
    fabric: str
    seconds: float  # of one measurement
    work: dict[str, list[str]]  # each workload's contenders
    icount: bool = False
    offload: bool = False


SETTINGS = {
    "count": Setting(
        "softib, one CPU, by instructions", "softib", 0.2, icount=True,
        work={
            "tcp1": IPOR + MIXED + STOCK + ["veth"],
            "udp64": IPOR + STOCK + ["veth"],
            "rtt": IPOR + STOCK + ["veth"],
            "drop": ["ipor-datagram", "stock-datagram"],
            "drop-tc": ["ipor-datagram"],
        }),
    "offload": Setting(
        "softib with offloads, one CPU, by instructions", "softib", 0.2, icount=True, offload=True,
        work={"tcp1": ["ipor-datagram", "stock-datagram"]}),
    "wall": Setting(
        "softib, two CPUs, by the wall clock", "softib", 1.0,
        work={
            "tcp1": IPOR + STOCK + ["veth"],
            "tcp8": IPOR + STOCK + ["veth"],
            "bidir": IPOR + STOCK + ["veth"],
            "fanin": IPOR + STOCK,
            "rtt-loaded": IPOR + STOCK + ["veth"],
            "memory": IPOR + STOCK,
            "memory-peers": ["ipor-auto", "stock-connected"],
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
        usual = setting.work.get(workload) or (setting.work["tcp1"] if beyond else [])
        work[workload] = [name for name in contenders if beyond or name in usual] \
            if contenders else usual
    return {workload: names for workload, names in work.items() if names}
