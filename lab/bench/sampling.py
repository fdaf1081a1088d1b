# SPDX-License-Identifier: GPL-2.0
"""Profiles by kernel symbol. The meter samples a guest with ConnectX adapters, and perf the rest.

Recording happens where the work does. Reading is left to the lab's host,
where it is many times faster.
"""

import bisect
import json
import shutil
import struct
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import meter
from hosts import LOCAL, Failure
from results import Figure

PERIOD_NS = 47000  # no divisor of the tick
SHOWN = 30
METER_SAMPLES = "meter.samples"  # the file that a guest's meter writes, in its folder
# These say little without their caller. The timer cannot sample while
# interrupts are off, so an unlock also gets the samples of what it ends.
LEAVES = ("_raw_spin_", "memcpy", "__memcpy", "memset", "__memset", "memmove", "rep_movs",
          "copy_user")


def stem(folder: Path, figure: Figure) -> Path:
    return folder / f"{figure.setting}-{figure.workload}-{figure.contender}"


@contextmanager
def recording(path: Path, window: Callable[[], tuple[float, float]]) -> Iterator[None]:
    # Writing to the lab's shared folder would show in the profile.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        # cat answers once perf is sampling, and ends the recording with its input.
        with subprocess.Popen(
                ["perf", "record", "--quiet", "--all-cpus", "--no-bpf-event", "--synth=no",
                 "--no-buildid", "--no-buildid-cache", "--clockid", "monotonic",
                 "--event", f"cpu-clock/period={PERIOD_NS},call-graph=fp,max-stack=3/",
                 "--mmap-pages", "4M", "--output", f"{scratch}/data", "cat"],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as perf:
            assert perf.stdin and perf.stdout
            perf.stdin.write(b"\n")
            if not perf.stdout.read(1):
                raise Failure("perf did not start")
            yield
        shutil.copyfile(f"{scratch}/data", path.with_suffix(".perf"))
    path.with_suffix(".window").write_text("{:.6f},{:.6f}".format(*window()))
    save_symbols(path)


def save_symbols(path: Path) -> None:
    path.with_suffix(".kallsyms").write_bytes(Path("/proc/kallsyms").read_bytes())


def note_metered(path: Path, start: meter.Reading, end: meter.Reading) -> None:
    path.with_suffix(".counts").write_text(json.dumps([start.instructions, end.instructions]))
    save_symbols(path)


def share_metered(folder: Path) -> None:
    """Gives each of a guest's runs a file of its own samples."""
    samples = list(struct.iter_unpack("3Q", (folder / METER_SAMPLES).read_bytes()))
    (folder / METER_SAMPLES).unlink()
    for path in folder.glob("*.counts"):
        start, end = json.loads(path.read_text())
        path.with_suffix(".samples").write_text(json.dumps(
            [(cpu, address) for cpu, count, address in samples if start[cpu] < count <= end[cpu]]))
        path.unlink()


class Symbols:
    def __init__(self, kallsyms: Path) -> None:
        self.table = sorted(
            (int(address, 16), name, module[0].strip("[]") if module else "kernel")
            for address, kind, name, *module in map(str.split, kallsyms.read_text().splitlines())
            if kind in "tTwW" and not name.startswith("__pfx_"))

    def find(self, address: int) -> tuple[str, str]:
        index = bisect.bisect(self.table, address, key=lambda entry: entry[0])
        return self.table[index - 1][1:] if index else ("(user space)", "user")

    def blame(self, stack: list[int]) -> tuple[str, str]:
        name, module = self.find(stack[0])
        if name.startswith(LEAVES) and len(stack) > 1:
            caller, module = self.find(stack[1])
            name += f" < {caller}"
        return name, module


def read_samples(path: Path) -> Iterator[tuple[str, list[int]]]:
    """Gives the end and the stack of each."""
    if path.with_suffix(".samples").exists():
        for cpu, address in json.loads(path.with_suffix(".samples").read_text()):
            yield meter.end_of(cpu), [address]
        return
    samples = LOCAL.run("perf", "script", "--force", "--fields", "cpu,ip", "--input",
                        path.with_suffix(".perf"), "--time", path.with_suffix(".window").read_text())
    for _, *stack in filter(None, map(str.split, samples.split("\n\n"))):
        yield "all CPUs", [int(ip, 16) for ip in stack or ["0"]]


def report(folder: Path, figure: Figure) -> str:
    path = stem(folder, figure)
    symbols = Symbols(path.with_suffix(".kallsyms"))
    by_end: dict[str, Counter[tuple[str, str]]] = {}
    for end, stack in read_samples(path):
        symbol = symbols.blame(stack)
        if "safe_halt" not in symbol[0] and end != "bench":
            by_end.setdefault(end, Counter())[symbol] += 1
    return "\n".join(f"{path.name}, {end}: {share_out(by_symbol)}"
                     for end, by_symbol in sorted(by_end.items()))


def share_out(by_symbol: Counter[tuple[str, str]]) -> str:
    by_module: Counter[str] = Counter()
    for (_, module), count in by_symbol.items():
        by_module[module] += count
    total = by_symbol.total()
    return "\n".join([
        f"{total} samples",
        *(f"{count / total:6.1%}  [{module}]" for module, count in by_module.most_common()), "",
        *(f"{count / total:6.1%}  {name} [{module}]"
          for (name, module), count in by_symbol.most_common(SHOWN)), ""])
