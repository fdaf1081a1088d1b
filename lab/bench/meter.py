# SPDX-License-Identifier: GPL-2.0
"""Each end's share of the instructions, where the hosts have CPUs of their own.

The lab counts every CPU's instructions outside the guest. A host's programs and
its adapter's interrupts are held to its CPUs, so those counts are the host's.
"""

import os
import struct
import time
from dataclasses import dataclass, replace
from pathlib import Path

from hosts import Host

COUNTS = Path("/sys/firmware/qemu_fw_cfg/by_name/opt/ipor")
# The last CPU of each takes its interrupts, and the others a job each. NVMe/TCP sends from
# the CPU of a queue's number, so the client's come first.
CPUS = {"client": (0, 1, 2), "server": (3, 4, 5), "bench": (6,)}
NR_CPUS = sum(map(len, CPUS.values()))
COPY_WEIGHT = 3  # what a step of "rep movs" or "rep stos" costs a real CPU, in instructions


def end_of(cpu: int) -> str:
    return next(end for end, cpus in CPUS.items() if cpu in cpus)


def place(host: Host, end: str) -> Host:
    return replace(host, program_cpus=CPUS[end][:-1] or CPUS[end], interrupt_cpu=CPUS[end][-1])


def take_own_cpu() -> None:
    os.sched_setaffinity(0, CPUS["bench"])


def steer_interrupts(device: str, host: Host) -> None:
    """mlx5 asks for a vector when it is first used, so this follows the links' start."""
    if host.interrupt_cpu is None:
        return
    for irq in os.listdir(f"/sys/class/infiniband/{device}/device/msi_irqs"):
        if os.path.exists(f"/proc/irq/{irq}"):
            Path(f"/proc/irq/{irq}/smp_affinity_list").write_text(str(host.interrupt_cpu))


@dataclass(frozen=True)
class Reading:
    seconds: float
    instructions: tuple[int, ...]
    copies: tuple[int, ...]


def read() -> Reading:
    instructions, copies = (struct.unpack(f"<{NR_CPUS}Q", (COUNTS / name / "raw").read_bytes())
                            for name in ("instructions", "copies"))
    return Reading(time.monotonic(), instructions, copies)


def per_second(since: Reading, now: Reading) -> dict[str, float]:
    """On hardware the CPUs run at once, and the busiest sets the rate."""
    seconds = now.seconds - since.seconds
    plain = [(new - old) / seconds for new, old in zip(now.instructions, since.instructions)]
    copies = [(new - old) / seconds for new, old in zip(now.copies, since.copies)]
    counted = CPUS["client"] + CPUS["server"]
    return {"client": sum(plain[cpu] for cpu in CPUS["client"]),
            "server": sum(plain[cpu] for cpu in CPUS["server"]),
            "busiest": max(plain[cpu] for cpu in counted),
            "weighted": max(plain[cpu] + (COPY_WEIGHT - 1) * copies[cpu] for cpu in counted)}
