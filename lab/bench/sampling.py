# SPDX-License-Identifier: GPL-2.0
"""Profiles by kernel symbol. perf samples a clock, which may count instructions.

Recording happens where the work does. Reading is left to the lab's host,
where it is many times faster.
"""

import bisect
import shutil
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
    path.with_suffix(".kallsyms").write_bytes(Path("/proc/kallsyms").read_bytes())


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


def report(folder: Path, figure: Figure) -> str:
    path = stem(folder, figure)
    symbols = Symbols(path.with_suffix(".kallsyms"))
    samples = LOCAL.run("perf", "script", "--force", "--fields", "cpu,ip", "--input",
                        path.with_suffix(".perf"), "--time", path.with_suffix(".window").read_text())
    by_end: dict[str, Counter[tuple[str, str]]] = {}
    for cpu, *stack in filter(None, map(str.split, samples.split("\n\n"))):
        symbol = symbols.blame([int(ip, 16) for ip in stack or ["0"]])
        end = meter.end_of(int(cpu.strip("[]"))) if "busiest" in figure.runs[0] else "all CPUs"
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
