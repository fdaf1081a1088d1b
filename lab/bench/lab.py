# SPDX-License-Identifier: GPL-2.0
"""Shares figures out among guests, and measures them there. A guest runs this file."""

import json
import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from itertools import groupby
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

import explorer
import fabrics
import generators
import meter
import sampling
import workloads
from hosts import HERE, LOCAL, Failure
from plan import SETTINGS
from results import Figure, Results
from session import Session

LAB = HERE.parent.parent / "tools/lab"
# These only shorten the boot. The rest of the kernel is as Debian sets it up.
NO_SELF_TESTS = "cryptomgr.notests initcall_blacklist=jent_mod_init"
RUNS_PER_GUEST = 100  # about; more would leave one guest to finish alone


@dataclass(frozen=True)
class Method:
    kernel: str
    repeats: int
    seconds: float | None
    profile: bool
    exploring: bool


def machine_for(figure: Figure) -> tuple[str, int, str]:
    """Gives the setting, the number of adapters and the kind of IOMMU."""
    if figure.setting == "scale":
        return figure.setting, 0, "none"
    workload = workloads.parse(figure.workload)
    if SETTINGS[figure.setting].fabric == "connectx":
        return figure.setting, workload.adapters, workload.iommu
    if workload.iommu != "none":
        raise Failure("only the emulated ConnectX has an IOMMU")
    return figure.setting, 0, "none"


def share_out(figures: list[Figure], repeats: int) -> list[list[Figure]]:
    """A workload's contenders stay together. The fullest guests come first."""
    guests = []
    for _, group in groupby(sorted(figures, key=machine_for), machine_for):
        alike = list(group)
        names = list(dict.fromkeys(figure.workload for figure in alike))
        each = ceil(len(names) / ceil(len(alike) * repeats / RUNS_PER_GUEST))
        guests += [[figure for figure in alike if figure.workload in names[first:first + each]]
                   for first in range(0, len(names), each)]
    return sorted(guests, key=len, reverse=True)


def run_guest(figures: list[Figure], method: Method, out: Path, env: dict[str, str]) -> Results:
    _, adapters, iommu = machine_for(figures[0])
    options = ["--kernel", method.kernel, "--no-build", "--icount", "--memory", "3072"]
    if adapters:
        options += ["--connectx", str(adapters), "--cpus", str(meter.NR_CPUS)]
    if iommu != "none":
        options += ["--iommu"]
    env = env | {"LAB_KERNEL_ARGS": f"{NO_SELF_TESTS} iommu.strict={iommu == 'strict':d} "
                                    + env.get("LAB_KERNEL_ARGS", "")}

    results = Results(figures=figures)
    with TemporaryDirectory(dir=out, prefix="guest-") as folder:
        results.save(Path(folder, "results.json"))
        if method.profile and adapters:
            env["LAB_SAMPLES"] = f"{folder}/{sampling.METER_SAMPLES}"
        lab = subprocess.run([LAB, *options, "python3", __file__, json.dumps(asdict(method))],
                             stdin=subprocess.DEVNULL, env=env | {"LAB_OUT": folder})
        results.load(Path(folder, "results.json"))
        Path(folder, "results.json").unlink()
        if "LAB_SAMPLES" in env and not lab.returncode:
            sampling.share_metered(Path(folder))
        for path in Path(folder).iterdir():
            if lab.returncode or path.name != "console.log":
                path.rename(out / path.name)
    if lab.returncode:
        for figure in results.figures:
            figure.errors.append(f"its guest failed; see {out}/console.log")
    return results


def measure(figures: list[Figure], method: Method, out: Path) -> Results:
    """The guests count instructions, so several can run at once without disturbing each other."""
    guests = share_out(figures, method.repeats)
    if subprocess.run([LAB, "--kernel", method.kernel, "--connectx", "2", "--build"]).returncode:
        raise Failure("the lab could not build the checkout")
    unpack = subprocess.run([LAB, "--unpack", generators.PACKAGES], stdout=subprocess.PIPE, text=True)
    if unpack.returncode:
        raise Failure(f"the lab could not unpack {generators.PACKAGES}")
    # A guest cannot keep what it compiles, and would take long over it.
    LOCAL.run("/usr/bin/python3", "-m", "compileall", "-q", HERE)
    env = os.environ | {"LAB_BENCH_PROGRAMS": unpack.stdout.strip()}

    results = Results(figures=figures)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for part in pool.map(lambda guest: run_guest(guest, method, out, env), guests):
            results.conditions |= part.conditions
            results.add(part.figures)
    return results


def measure_in_guest(method: Method, out: Path) -> None:
    results = Results({"Kernel": platform.release(), "Runs": str(method.repeats)})
    results.load(out / "results.json")
    setting = SETTINGS[results.figures[0].setting]
    if setting.fabric == "connectx":
        meter.take_own_cpu()
        ports = fabrics.connectx(setting.mtu)
        # The meter makes the CPUs take short turns once it has been read.
        meter.read()
    else:
        ports = fabrics.softib()
    generators.warm_kernel_up()
    session = Session(ports, method.seconds or setting.seconds, out if method.profile else None)
    session.run(results.figures, method.repeats)
    if method.exploring:
        session.run(explorer.suspects(results), explorer.MORE_RUNS)
    if setting.fabric == "connectx":
        fabrics.check_adapters()
    results.save(out / "results.json")


if __name__ == "__main__":
    measure_in_guest(Method(**json.loads(sys.argv[1])), Path(os.environ["LAB_OUT"]))
