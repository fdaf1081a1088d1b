# SPDX-License-Identifier: GPL-2.0
"""Each end's share of the instructions, where the hosts have CPUs of their own.

The lab counts every CPU's instructions outside the guest. A host's programs and
its adapter's interrupts are held to its CPUs, so those counts are the host's.
"""

import os
import struct
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from fabrics import Port

COUNTS = Path("/sys/firmware/qemu_fw_cfg/by_name/opt/ipor/instructions/raw")
FAN_IN_RECEIVER_CPUS = 4


def cpus_for(senders: int) -> int:
    """The last is for the benchmark itself and OpenSM. Each CPU slows the emulation."""
    return (FAN_IN_RECEIVER_CPUS if senders > 1 else 1) + senders + 1


@dataclass(frozen=True)
class Layout:
    receiver: tuple[int, ...]
    senders: tuple[int, ...]
    own: int


@cache
def layout() -> Layout:
    own = os.sysconf("SC_NPROCESSORS_ONLN") - 1
    first_sender = FAN_IN_RECEIVER_CPUS if own >= cpus_for(1) else 1
    return Layout(tuple(range(first_sender)), tuple(range(first_sender, own)), own)


def take_own_cpu() -> None:
    os.sched_setaffinity(0, {layout().own})


def place(ports: list[Port]) -> list[Port]:
    """The receiver is on the second port."""
    cpus: list[tuple[int, ...]] = [(cpu,) for cpu in layout().senders]
    cpus.insert(1, layout().receiver)
    return [replace(port, host=replace(port.host, cpus=own)) for port, own in zip(ports, cpus)]


def steer_interrupts(port: Port) -> None:
    """mlx5 asks for a vector when it is first used, so this follows the links' start."""
    vectors = Path(f"/sys/class/infiniband/{port.device}/device/msi_irqs").iterdir()
    folders = [Path(f"/proc/irq/{irq}") for irq in sorted(int(path.name) for path in vectors)]
    for i, folder in enumerate(filter(Path.exists, folders)):
        cpus = port.host.cpus
        (folder / "smp_affinity_list").write_text(str(cpus[i % len(cpus)]))


@dataclass(frozen=True)
class Reading:
    seconds: float
    instructions: tuple[int, ...]


def read() -> Reading:
    return Reading(time.monotonic(), struct.unpack_from(f"<{layout().own}Q", COUNTS.read_bytes()))


def per_second(since: Reading) -> dict[str, float]:
    """On hardware the ends run at once, and the busiest CPU sets the rate."""
    now = read()
    rates = [(new - old) / (now.seconds - since.seconds)
             for new, old in zip(now.instructions, since.instructions)]
    return {"sender": sum(rates[cpu] for cpu in layout().senders),
            "receiver": sum(rates[cpu] for cpu in layout().receiver),
            "busiest": max(rates)}
