# SPDX-License-Identifier: GPL-2.0
"""Who is measured, doing what, and where."""

from dataclasses import dataclass

from workloads import NAMED

CONNECTED_MTU = 65520


@dataclass(frozen=True)
class End:
    kind: str  # of link
    mode: str = ""
    mtu: int = 0  # by default the fabric's
    verbs: bool = False  # though the adapter has a datapath of its own
    small: bool = False  # in its footprint
    unmoderated: bool = False


@dataclass(frozen=True)
class Contender:
    client: End
    server: End
    remark: str = ""  # for its rows of the table

    @property
    def is_rival(self) -> bool:
        return "ipor" not in (self.client.kind, self.server.kind)


AUTO = End("ipor", "auto")
DATAGRAM = End("ipor", "datagram")
CONNECTED = End("ipor", "connected", CONNECTED_MTU)
SMALL = End("ipor", "auto", verbs=True, small=True)
STOCK_DATAGRAM = End("ipoib", "datagram")
STOCK_CONNECTED = End("ipoib", "connected", CONNECTED_MTU)
ENHANCED = End("enhanced")
UNMODERATED = End("enhanced", unmoderated=True)

CONTENDERS = {
    "ipor-auto": Contender(AUTO, AUTO),
    "ipor-datagram": Contender(DATAGRAM, DATAGRAM, "in datagram mode"),
    "ipor-connected": Contender(CONNECTED, CONNECTED, "in connected mode"),
    "ipor-to-enhanced": Contender(AUTO, ENHANCED, "to a stock peer"),
    "enhanced-to-ipor": Contender(ENHANCED, AUTO, "from a stock peer"),
    "enhanced-to-verbs": Contender(ENHANCED, End("ipor", "auto", verbs=True),
                                   "from a stock peer, on verbs"),
    "enhanced": Contender(ENHANCED, ENHANCED),
    "enhanced-prompt": Contender(UNMODERATED, UNMODERATED, "against stock without moderation"),
    "stock-datagram": Contender(STOCK_DATAGRAM, STOCK_DATAGRAM, "against datagram mode"),
    "stock-connected": Contender(STOCK_CONNECTED, STOCK_CONNECTED, "against connected mode"),
}

# The workloads of the setting "scale", and their full sizes
SCALES = {"neighbours": 10000, "groups": 1000, "peers": 256, "links": 100, "small-links": 1000}
SIZES = ["tenth", "full"]


@dataclass(frozen=True)
class Setting:
    fabric: str
    usual: list[str]  # contenders
    work: dict[str, list[str]]  # what it runs by default, with any further contenders
    remark: str = ""
    mtu: int = 2048
    seconds: float = 0.05  # of a run, at least


def plain(*names: str) -> dict[str, list[str]]:
    return {name: [] for name in names}


DEFAULTS = ["ipor-auto", "enhanced"]
MIXED = ["ipor-to-enhanced", "enhanced-to-ipor"]

SETTINGS = {
    "connectx": Setting("connectx", DEFAULTS, plain(*NAMED) | {
        "tcp1": [*MIXED, "enhanced-to-verbs"], "udp64": MIXED,
        "rtt": ["enhanced-prompt"], "response-1k": ["enhanced-prompt"]}),
    "connectx-4k": Setting(
        "connectx", DEFAULTS,
        plain("tcp1", "vxlan", "nvme-read-16k", "nvme-read-256k", "nfs-read-1m", "response-128k"),
        "IB MTU 4096", mtu=4096),
    "count": Setting("softib", ["ipor-auto", "stock-connected"], plain("tcp1"), "on softib"),
    "scale": Setting("softib", SIZES, plain(*SCALES)),
    "hardware": Setting(
        "hardware", ["ipor-auto", "stock-datagram"],
        plain("tcp1", "tcp8", "bidir", "sendfile", "rtt", "rtt-loaded", "response-16k",
              "response-128k", "response-1m", "many", "short-1m", "udp64", "udp1400"), seconds=5),
}
PUBLISHED = ["connectx", "connectx-4k", "count"]


def select(name: str, workloads: list[str], contenders: list[str]) -> dict[str, list[str]]:
    """Gives each workload's contenders."""
    setting = SETTINGS[name]
    if name == "scale":
        return {work: SIZES for work in workloads or SCALES if work in SCALES}
    return {work: contenders or setting.usual + setting.work.get(work, [])
            for work in workloads or setting.work if work not in SCALES}
