# SPDX-License-Identifier: GPL-2.0
"""A link's memory, taken as what the kernel gets back when the link is deleted."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from hosts import LOCAL, Failure
from links import Network

SETTLE_SECONDS = 1.5  # for RCU, and for page pools, which retry their release each second


def mib_outside_kernel() -> float:
    Path("/proc/sys/vm/stat_refresh").write_text("1")
    zones = Path("/proc/zoneinfo").read_text()
    # "count:" is the free pages on a CPU's own list.
    pages = re.findall(r"(?:nr_free_pages|count:|nr_file_pages|nr_anon_pages) +(\d+)", zones)
    return sum(map(int, pages)) * os.sysconf("SC_PAGE_SIZE") / 2**20


def mib_freed_by(action: Callable[[], object]) -> float:
    time.sleep(SETTLE_SECONDS)
    before = mib_outside_kernel()
    action()
    time.sleep(SETTLE_SECONDS)
    return mib_outside_kernel() - before


def mib_with_driver(net: Network) -> float:
    """Stock's first link on a port goes only with its module, so unload either driver."""
    module = "ipor" if net.server.end.kind == "ipor" else "ib_ipoib"
    if net.contender.client != net.contender.server or not net.server.host.netns:
        raise Failure("drivers are unloaded only in the lab, and with one of them at both ends")
    return mib_freed_by(lambda: LOCAL.run("rmmod", module)) / 2
