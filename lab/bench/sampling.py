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

from hosts import LOCAL, Failure
from results import Figure, rounded

PERIOD_NS = 47000  # no divisor of the tick
SHOWN = 40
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


def save_symbols(folder: Path, setting: str) -> None:
    (folder / f"{setting}.kallsyms").write_bytes(Path("/proc/kallsyms").read_bytes())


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
    symbols = Symbols(folder / f"{figure.setting}.kallsyms")
    samples = LOCAL.run("perf", "script", "--force", "--fields", "ip", "--input",
                        path.with_suffix(".perf"), "--time", path.with_suffix(".window").read_text())
    stacks = ([int(ip, 16) for ip in sample.split()] for sample in samples.split("\n\n"))
    by_symbol = Counter(symbols.blame(stack) for stack in stacks if stack)
    # Where CPUs are counted apart, their idle time is no part of the figure.
    if figure.parts:
        by_symbol = Counter({key: n for key, n in by_symbol.items() if "safe_halt" not in key[0]})
    by_module: Counter[str] = Counter()
    for (_, module), count in by_symbol.items():
        by_module[module] += count
    total = by_symbol.total()

    def line(count: int, text: str) -> str:
        cost = "" if figure.more_is_better else rounded(figure.runs[-1] * count / total)
        return f"{count / total:6.1%} {cost:>9}  {text}"

    return "\n".join([
        f"{path.name}: {rounded(figure.runs[-1])} {figure.unit}, shared out by {total} samples",
        *(line(count, f"[{module}]") for module, count in by_module.most_common()), "",
        *(line(count, f"{name} [{module}]")
          for (name, module), count in by_symbol.most_common(SHOWN)), ""])
