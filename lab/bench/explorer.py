# SPDX-License-Identifier: GPL-2.0
"""Draws workloads at random, to find those that IPoR runs worse than stock does."""

import math
from collections.abc import Iterator
from random import Random

import workloads
from plan import DEFAULTS
from results import Figure, Results, speedups
from workloads import KIB, MIB

JUDGED = "rate", "latency", "second rate", "second latency"
SUSPECT = 0.95  # A draw whose worst speed-up is below this runs again,
MORE_RUNS = 2  # this often.
SHOWN = 10
MAX_UNDER_WAY = 16 * MIB  # More would only make a run long.
MAX_UDP_UNDER_WAY = 48 * KIB  # More could overflow a socket, and nothing is asked twice.


def size(random: Random, least: int, most: int) -> int:
    """Each doubling is equally likely."""
    return round(math.exp(random.uniform(math.log(least), math.log(most))))


def sometimes(random: Random, chance: float, **settings: object) -> dict[str, object]:
    return settings if random.random() < chance else {}


def spread(random: Random, largest: int, room: int) -> dict[str, object]:
    depth = random.choice([1, 1, 1, 2, 4, 8, 32])
    connections = random.choice([1, 1, 1, 2, 4, 16, 64])
    depth = max(1, min(depth, room // largest))
    return {"depth": depth, "connections": max(1, min(connections, room // largest // depth, 256 // depth))}


def socket_habits(random: Random) -> dict[str, object]:
    return (sometimes(random, 0.3, think=size(random, 20, 5000))
            | sometimes(random, 0.2, buffers=size(random, 32 * KIB, 4 * MIB))
            | sometimes(random, 0.3, send=random.choice(["sendfile", "zerocopy"])))


def tcp_requests(random: Random) -> tuple[str, dict[str, object]]:
    request, response = size(random, 32, MIB), size(random, 32, MIB)
    settings = spread(random, max(request, response), MAX_UNDER_WAY) | socket_habits(random)
    return "tcp", {"request": request, "response": response} | settings | sometimes(
        random, 0.15, reconnect=1, depth=1)


def tcp_stream(random: Random) -> tuple[str, dict[str, object]]:
    return "tcp", {"request": size(random, 256, MIB), "connections": random.choice([1, 1, 2, 4, 16]),
                   "nagle": random.randrange(2)} | socket_habits(random)


def udp(random: Random) -> tuple[str, dict[str, object]]:
    request, response = size(random, 32, 32 * KIB), size(random, 32, 32 * KIB)
    if random.randrange(2):
        return "udp", {"request": request} | sometimes(random, 0.5, think=size(random, 20, 1000))
    return "udp", {"request": request, "response": response} | spread(
        random, max(request, response, 2 * KIB), MAX_UDP_UNDER_WAY)


def storage(random: Random) -> tuple[str, dict[str, object]]:
    block = 4 * KIB << random.randrange(9)
    return random.choice(["nvme", "nfs"]), {
        random.choice(["request", "response"]): block,
        "depth": min(random.choice([1, 2, 4, 8, 32, 64]), MAX_UNDER_WAY // block)}


def redis(random: Random) -> tuple[str, dict[str, object]]:
    value = size(random, 32, 512 * KIB)
    return "redis", {random.choice(["request", "response"]): value} | spread(
        random, value, MAX_UNDER_WAY)


def in_words(kind: str, settings: dict[str, object]) -> str:
    usual = vars(workloads.Job(kind)) | vars(workloads.Workload())
    return ":".join([kind, *(f"{key}={value}" for key, value in settings.items()
                             if value != usual[key])])


def draw(random: Random) -> tuple[str, str]:
    """Gives a setting and a workload."""
    kind, settings = random.choices([tcp_requests, tcp_stream, udp, storage, redis],
                                    [9, 4, 2, 4, 1])[0](random)
    settings |= (sometimes(random, 0.25, via=random.choice(["ipv6", "vxlan", "ipip"]))
                 | sometimes(random, 0.25, iommu=random.choice(["strict", "lazy"]))
                 | sometimes(random, 0.3, mbps=random.choice([2500, 5600, 20000, 40000]))
                 | sometimes(random, 0.3, rtt=size(random, 2, 2000)))
    jobs = [in_words(kind, settings)]
    if random.random() < 0.25:
        kind, settings = random.choice([tcp_requests, tcp_stream, udp])(random)
        jobs.append(in_words(kind, settings | {"reverse": random.randrange(2)}))
    return random.choice(["connectx", "connectx", "connectx-4k"]), "+".join(jobs)


def draws(seed: int, count: int) -> Iterator[tuple[str, str]]:
    random = Random(seed)
    return (draw(random) for _ in range(count))


def worst(ours: Figure, rival: Figure) -> tuple[float, str]:
    """A failure of IPoR's is the worst of all."""
    if ours.errors or rival.errors:
        return (0, "IPoR failed") if ours.errors else (math.inf, "stock failed")
    return min((ratio, measure) for measure, ratio in speedups(ours, rival).items()
               if measure in JUDGED)


def figures_for(seed: int, count: int) -> list[Figure]:
    return [Figure(setting, workload, contender)
            for setting, workload in dict.fromkeys(draws(seed, count)) for contender in DEFAULTS]


def suspects(results: Results) -> list[Figure]:
    return [figure for pair in results.pairs() if 0 < worst(*pair)[0] < SUSPECT for figure in pair]


def report(results: Results) -> str:
    ranked = sorted((worst(ours, rival), ours.setting, ours.workload)
                    for ours, rival in results.pairs())
    losses = sum(ratio < SUSPECT for (ratio, _), _, _ in ranked)
    return "\n".join([
        f"{losses} of {len(ranked)} draws are below {SUSPECT}x stock. The worst:",
        *(f"{ratio:.2f}x {measure:14} tools/bench/bench -s {setting} -w {workload}"
          for (ratio, measure), setting, workload in ranked[:SHOWN]), ""])
