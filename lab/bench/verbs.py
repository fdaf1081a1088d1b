# SPDX-License-Identifier: GPL-2.0
"""The bandwidth of bare sends, by perftest, as the yardstick for a device."""

import re

from fabrics import Port
from hosts import LOCAL, Failure, wait_for

TCP_PORT = 18515
MESSAGE_BYTES = {"rc": 65536, "ud": 4096}  # the largest that a link sends on a 4096-byte MTU
BYTES_PER_SECOND = 50e6  # roughly, since perftest cannot both wait for events and watch the time


def gbit_per_second(transport: str, ports: list[Port], seconds: float) -> float:
    size = MESSAGE_BYTES[transport]

    def command(port: Port) -> tuple[object, ...]:
        # Polling would take both CPUs from a software device.
        return ("ib_send_bw", "--ib-dev", port.device, "--gid-index", 0, "--port", TCP_PORT,
                "--connection", transport.upper(), "--size", size, "--report_gbits", "--CPU-freq",
                "--events", "--noPeak", "--rx-depth", 4096,
                "--iters", int(seconds * BYTES_PER_SECOND / size))

    with LOCAL.spawn("timeout", seconds * 10 + 10, *command(ports[1])) as server:
        wait_for("ib_send_bw", lambda: LOCAL.run("ss", "-Hltn", "sport", TCP_PORT))
        LOCAL.run(*command(ports[0]), "127.0.0.1", seconds=seconds)
        output = server.read()
    # The receiver reports only if every message arrived.
    report = re.search(rf"^ *{size} +\d+ +[\d.]+ +[\d.]+\s+([\d.]+)", output, re.MULTILINE)
    if not report:
        raise Failure(f"ib_send_bw gave no figure: {output.strip()}")
    return float(report[1]) * size * 8 / 1e3
