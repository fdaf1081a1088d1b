# SPDX-License-Identifier: GPL-2.0
"""What is measured, in words that a command line can carry.

A workload is a job, or two that run beside each other and are joined by "+". A job is a
kind or a name from NAMED, with any number of ":KEY=VALUE". The keys are the fields of Job
and of Workload.
"""

import re
from dataclasses import dataclass, field, fields, replace
from typing import Any

KIB, MIB = 1 << 10, 1 << 20
MAX_DATAGRAM = 65507
MAX_JOBS = 2
LOAD_KINDS = "tcp", "udp"
KINDS = *LOAD_KINDS, "nvme", "nfs", "redis", "resume", "memory"


def number(default: int, most: int, least: int = 0) -> Any:
    return field(default=default, metadata={"range": range(least, most + 1)})


def choice(*words: str) -> Any:
    return field(default=words[0], metadata={"words": words})


@dataclass(frozen=True)
class Job:
    kind: str
    request: int = number(0, 1024 * MIB)  # bytes; for storage and Redis, those of a write
    response: int = number(0, 1024 * MIB)  # bytes, or those of a read; 0 makes a stream
    depth: int = number(1, 256, 1)  # requests under way on each connection
    connections: int = number(1, 512, 1)
    think: int = number(0, 10**6)  # µs before each further message
    buffers: int = number(0, 1024 * MIB)  # of the sockets; 0 leaves them to the kernel
    send: str = choice("write", "sendfile", "zerocopy")
    nagle: int = number(0, 1)
    segment: int = number(0, MAX_DATAGRAM)  # bytes of each datagram, for UDP GSO
    reconnect: int = number(0, 1)  # for each request
    flow: int = number(0, 100)  # to time only the first request of the Nth flow to a new peer
    reverse: int = number(0, 1)  # to swap the job's hosts

    @property
    def size(self) -> int:
        """The bytes that count as one operation."""
        return self.response or self.request

    def check(self) -> None:
        given = {name for name, value in vars(self).items() if value != vars(Job(self.kind))[name]}
        stream = {"request", "connections", "think", "buffers", "send", "reverse"}
        usable = {"tcp": stream | {"nagle"}, "udp": stream - {"send"} | {"segment"},
                  "nvme": {"request", "response", "depth"}, "nfs": {"request", "response", "depth"},
                  "redis": {"request", "response", "depth", "connections"}}.get(self.kind, set())
        if self.kind in LOAD_KINDS and self.response:
            usable |= {"response", "depth"} - {"depth" if self.reconnect or self.flow else ""}
            usable = usable | {"reconnect", "flow"} if self.kind == "tcp" else usable - {"segment"}
        if given - usable:
            raise ValueError(f"this {self.kind} job takes no {', '.join(sorted(given - usable))}")
        if self.kind in LOAD_KINDS and not self.request:
            raise ValueError(f"{self.kind} needs request=BYTES")
        if self.kind not in LOAD_KINDS and usable and bool(self.request) == bool(self.response):
            raise ValueError(f"{self.kind} needs request=BYTES to write, or response=BYTES to read")
        if self.kind == "udp" and max(self.request, self.response) > MAX_DATAGRAM:
            raise ValueError(f"UDP carries at most {MAX_DATAGRAM} bytes")


@dataclass(frozen=True)
class Workload:
    jobs: tuple[Job, ...] = ()
    via: str = choice("ipv4", "ipv6", "vxlan", "ipip", "multicast", "gateway", "pods", "taps",
                      "bond", "multipath")
    clients: int = number(1, 64, 1)  # hosts that run each job, if it is a stream
    big: str = choice("none", "server", "both")  # who has BIG TCP
    iommu: str = choice("none", "strict", "lazy")
    # A guest's CPU is a tenth as fast as a server's, and so is the wire.
    mbps: int = number(10000, 400000, 1)
    rtt: int = number(20, 10**6, 1)  # µs

    @property
    def adapters(self) -> int:
        return 4 if self.clients > 1 or self.via in ("gateway", "bond", "multipath") else 2

    def check(self) -> None:
        for job in self.jobs:
            job.check()
            is_stream = job.kind in LOAD_KINDS and not job.response
            if self.clients > 1 and (not is_stream or job.reverse or self.via != "ipv4"):
                raise ValueError("several clients can only send streams to the server, by IPv4")
            if self.via == "multicast" and (job.kind != "udp" or not is_stream):
                raise ValueError("only streams of UDP go by multicast")
            if len(self.jobs) > 1 and (job.flow or job.kind in ("resume", "memory")):
                raise ValueError("flow=N, resume and memory run alone")
        if len(self.jobs) > MAX_JOBS:
            raise ValueError(f"at most {MAX_JOBS} jobs run together")
        if any(job.kind not in LOAD_KINDS for job in self.jobs[1:]):
            raise ValueError("a second job is tcp or udp")


def parse_value(owner: Job | Workload, key: str, text: str) -> Any:
    limits = owner.__dataclass_fields__[key].metadata
    if "words" in limits:
        if text not in limits["words"]:
            raise ValueError(f"{key} is one of {', '.join(limits['words'])}, not '{text}'")
        return text
    match = re.fullmatch(r"([0-9]{1,12})([KM]?)", text.upper())
    value = int(match[1]) * {"": 1, "K": KIB, "M": MIB}[match[2]] if match else -1
    if value not in limits["range"]:
        raise ValueError(f"{key} is a number from {limits['range'][0]} to {limits['range'][-1]}, "
                         f"not '{text}'")
    return value


def expand(text: str) -> str:
    names = (part.partition(":") for part in text.split("+"))
    return "+".join((expand(NAMED[name][1]) if name in NAMED and name not in KINDS else name)
                    + colon + rest for name, colon, rest in names)


def parse(text: str) -> Workload:
    job_keys, workload_keys = ([spec.name for spec in specs if spec.metadata]
                               for specs in (fields(Job), fields(Workload)))
    workload = Workload()
    for part in expand(text).split("+"):
        kind, *settings = part.split(":")
        if kind not in KINDS:
            raise ValueError(f"'{kind}' is not one of {', '.join({**dict.fromkeys(KINDS), **NAMED})}")
        job = Job(kind)
        for key, _, value in (setting.partition("=") for setting in settings):
            if key in job_keys:
                job = replace(job, **{key: parse_value(job, key, value)})
            elif key in workload_keys:
                workload = replace(workload, **{key: parse_value(workload, key, value)})
            else:
                raise ValueError(f"'{key}' is not one of {', '.join(job_keys + workload_keys)}")
        workload = replace(workload, jobs=(*workload.jobs, job))
    workload.check()
    return workload


def title_of(text: str) -> str:
    return NAMED[text][0] if text in NAMED else text


# Each name's title and meaning, in the order of the table
NAMED = {
    "tcp1": ("TCP, one stream", "tcp:request=128K:nagle=1"),
    "tcp8": ("TCP, 8 streams", "tcp1:connections=8"),
    "bidir": ("TCP, both ways", "tcp1+tcp1:reverse=1"),
    "fanin12": ("TCP, 12 streams from 3 hosts", "tcp1:clients=3:connections=4"),
    "crowd-tcp": ("TCP from 16 hosts", "tcp1:clients=16"),
    "ipv6": ("TCP over IPv6", "tcp1:via=ipv6"),
    "bigtcp": ("BIG TCP at both ends", "tcp1:request=256K:big=both"),
    "big-server": ("BIG TCP at the receiver only", "tcp1:big=server"),
    "long-wire": ("TCP, round trip of 1 ms", "tcp1:rtt=1000"),
    "small-writes": ("TCP, writes of 512 bytes without delay", "tcp:request=512"),
    "sendfile": ("sendfile", "tcp1:request=1M:send=sendfile"),
    "zerocopy": ("MSG_ZEROCOPY", "tcp1:send=zerocopy"),
    "tcp1-strict": ("TCP, strict IOMMU", "tcp1:iommu=strict"),
    "sendfile-strict": ("sendfile, strict IOMMU", "sendfile:iommu=strict"),
    "zerocopy-strict": ("MSG_ZEROCOPY, strict IOMMU", "zerocopy:iommu=strict"),
    "tcp1-lazy": ("TCP, lazy IOMMU", "tcp1:iommu=lazy"),
    "sendfile-lazy": ("sendfile, lazy IOMMU", "sendfile:iommu=lazy"),
    "vxlan": ("TCP in VXLAN", "tcp1:via=vxlan"),
    "ipip": ("TCP in ipip", "tcp1:via=ipip"),
    "pods": ("TCP from pod to pod", "tcp1:via=pods"),
    "taps": ("TCP from tap to tap", "tcp1:via=taps"),
    "rails-bond": ("TCP on two slow rails, by a bond", "tcp1:connections=12:mbps=1000:via=bond"),
    "rails-multipath": ("TCP on two slow rails, by routes", "rails-bond:via=multipath"),
    "from-ethernet": ("Gateway from Ethernet", "tcp1:via=gateway"),
    "to-ethernet": ("Gateway to Ethernet", "tcp1:via=gateway:reverse=1"),
    "nvme-read-4k-1": ("NVMe/TCP, reads of 4 KiB, depth 1", "nvme:response=4K"),
    "nvme-read-4k": ("NVMe/TCP, reads of 4 KiB, depth 32", "nvme:response=4K:depth=32"),
    "nvme-read-16k": ("NVMe/TCP, reads of 16 KiB, depth 32", "nvme:response=16K:depth=32"),
    "nvme-read-256k": ("NVMe/TCP, reads of 256 KiB, depth 8", "nvme:response=256K:depth=8"),
    "nvme-read-1m-1": ("NVMe/TCP, reads of 1 MiB, depth 1", "nvme:response=1M"),
    "nvme-write-4k-1": ("NVMe/TCP, writes of 4 KiB, depth 1", "nvme:request=4K"),
    "nvme-write-4k": ("NVMe/TCP, writes of 4 KiB, depth 32", "nvme:request=4K:depth=32"),
    "nvme-write-1m": ("NVMe/TCP, writes of 1 MiB, depth 4", "nvme:request=1M:depth=4"),
    "nfs-read-4k-1": ("NFS, reads of 4 KiB, depth 1", "nfs:response=4K"),
    "nfs-read-64k": ("NFS, reads of 64 KiB, depth 16", "nfs:response=64K:depth=16"),
    "nfs-read-1m": ("NFS, reads of 1 MiB, depth 4", "nfs:response=1M:depth=4"),
    "nfs-write-4k": ("NFS, writes of 4 KiB, depth 16", "nfs:request=4K:depth=16"),
    "nfs-write-1m": ("NFS, writes of 1 MiB, depth 4", "nfs:request=1M:depth=4"),
    "redis-get-100": ("Redis, GET of 100 bytes, 50 clients", "redis:response=100:connections=50"),
    "redis-get-100k": ("Redis, GET of 100 KiB, 10 clients", "redis:response=100K:connections=10"),
    "redis-set-100k": ("Redis, SET of 100 KiB, 10 clients", "redis:request=100K:connections=10"),
    "rtt": ("Round trip of one byte", "tcp:request=1:response=1"),
    "rtt-loaded": ("Round trip beside a stream", "rtt:think=200+tcp1"),
    "response-1k": ("Responses of 1 KiB", "tcp:request=1K:response=1K"),
    "response-16k": ("Responses of 16 KiB", "tcp:request=1K:response=16K"),
    "response-128k": ("Responses of 128 KiB", "tcp:request=4K:response=128K"),
    "response-1m": ("Responses of 1 MiB", "tcp:request=1K:response=1M"),
    "request-16k": ("Requests of 16 KiB", "tcp:request=16K:response=1K"),
    "request-1m": ("Requests of 1 MiB", "tcp:request=1M:response=1K"),
    "many": ("Responses of 16 KiB on 64 connections", "response-16k:connections=64"),
    "short-10k": ("Connections that carry 10 KiB", "tcp:request=128:response=10K:reconnect=1"),
    "short-1m": ("Connections that carry 1 MiB", "tcp:request=128:response=1M:reconnect=1"),
    "cold": ("First byte from a new peer", "rtt:flow=1"),
    "cold-16m": ("First 16 MiB from a new peer", "tcp:request=128:response=16M:flow=1"),
    "second-16m": ("A second flow's first 16 MiB", "cold-16m:flow=2"),
    "resume": ("Resuming after the last packet is lost", "resume"),
    "udp64": ("UDP, 64 bytes", "udp:request=64"),
    "udp1400": ("UDP, 1400 bytes", "udp:request=1400"),
    "udp8k": ("UDP, 8 KiB", "udp:request=8K"),
    "udp-gso": ("UDP GSO, 40 of 1400 bytes", "udp:request=56000:segment=1400"),
    "multicast": ("Multicast, 64 bytes", "udp64:via=multicast"),
    "memory": ("Memory of an idle link", "memory"),
}
