# SPDX-License-Identifier: GPL-2.0
"""The kernel's NVMe/TCP and NFS, driven by fio. Their servers live and die with the guest."""

import json
import os
import re
import signal
import subprocess
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from generators import Generator, percentiles, unpacked_programs
from hosts import LOCAL, Failure, Host, wait_for
from links import Link
from results import Run
from workloads import MIB, Job

NVMET = Path("/sys/kernel/config/nvmet")
NVME_PORT = 4420
EXPORT, MOUNT = Path("/run/export"), Path("/run/nfs")
FILE_BYTES = 16 * MIB
NFS_THREADS = 8
MOUNTD_PORT = 20048
WORKQUEUE_CPUS = Path("/sys/devices/virtual/workqueue/cpumask")


@cache
def start_nvme_target() -> None:
    """The disk is null_blk, which copies no more than an SSD makes the CPU copy."""
    LOCAL.run("modprobe", "-a", "null_blk", "nvmet-tcp", "nvme-tcp")
    LOCAL.run("mount", "-t", "configfs", "configfs", NVMET.parent)
    subsystem = NVMET / "subsystems/bench"
    for folder in subsystem, subsystem / "namespaces/1", NVMET / "ports/1":
        folder.mkdir()
    (subsystem / "attr_allow_any_host").write_text("1")
    (subsystem / "namespaces/1/device_path").write_text("/dev/nullb0")
    (subsystem / "namespaces/1/enable").write_text("1")


def connect_nvme(client: Link, server: Link, cleanup: ExitStack) -> Path:
    start_nvme_target()
    port = NVMET / "ports/1"
    for key, value in {"trtype": "tcp", "adrfam": "ipv6" if ":" in server.address else "ipv4",
                       "traddr": server.address, "trsvcid": str(NVME_PORT)}.items():
        (port / f"addr_{key}").write_text(value)
    with server.host.entered():
        (port / "subsystems/bench").symlink_to(NVMET / "subsystems/bench")
    cleanup.callback((port / "subsystems/bench").unlink)
    client.host.write("/dev/nvme-fabrics",
                      f"transport=tcp,traddr={server.address},trsvcid={NVME_PORT},nqn=bench")
    controller, = Path("/sys/class/nvme").iterdir()
    cleanup.callback((controller / "delete_controller").write_text, "1")
    wait_for("the NVMe disk", lambda: any(Path("/dev").glob("nvme*n1")), 0.01)
    return next(Path("/dev").glob("nvme*n1"))


@cache
def start_nfs_server(host: Host) -> None:
    env = unpacked_programs()
    LOCAL.run("modprobe", "-a", "nfsd", "nfsv3")
    for folder in EXPORT, MOUNT, Path("/var/lib/nfs"):
        folder.mkdir(exist_ok=True)
        LOCAL.run("mount", "-t", "tmpfs", "tmpfs", folder)
    for name in "etab", "rmtab":
        Path("/var/lib/nfs", name).touch()
    (EXPORT / "file").write_bytes(b"x" * FILE_BYTES)
    with open("/etc/passwd", "a") as users:
        users.write("_rpc:x:65533:65534::/:/bin/false\n")

    host.run("mount", "-t", "nfsd", "nfsd", "/proc/fs/nfsd")
    host.run("exportfs", "-io", "rw,async,insecure,no_root_squash,no_subtree_check,fsid=1",
             f"*:{EXPORT}", env=env)
    with host.entered():
        for daemon in ["rpcbind"], ["rpc.mountd", "--port", str(MOUNTD_PORT)]:
            subprocess.run(daemon, env=env, check=True)
    host.run("rpc.nfsd", "--no-nfs-version", 4, NFS_THREADS, env=env)
    for comm in Path("/proc").glob("[0-9]*/comm"):
        if host.program_cpus and comm.read_text() == "nfsd\n":
            os.sched_setaffinity(int(comm.parent.name), host.program_cpus)


def mount_nfs(client: Link, server: Link, cleanup: ExitStack) -> Path:
    start_nfs_server(server.host)
    # NFS's client does much of its work on unbound workqueues.
    cleanup.callback(WORKQUEUE_CPUS.write_text, WORKQUEUE_CPUS.read_text())
    if client.host.program_cpus:
        WORKQUEUE_CPUS.write_text(f"{sum(1 << cpu for cpu in client.host.program_cpus):x}")
    protocol = "tcp6" if ":" in server.address else "tcp"
    client.host.run("mount", "--internal-only", "-t", "nfs", "-o",
                    f"vers=3,nolock,proto={protocol},addr={server.address}", f"server:{EXPORT}", MOUNT)
    cleanup.callback(LOCAL.run, "umount", "--internal-only", MOUNT)
    return MOUNT / "file"


def bytes_moved(kind: str) -> int:
    if kind == "nvme":
        stat, = Path("/sys/class/nvme").glob("*/nvme*n1/stat")
        return 512 * sum(map(int, stat.read_text().split()[2:7:4]))  # sectors read and written
    counts, = re.findall(r"\tbytes:(.*)", Path("/proc/self/mountstats").read_text())
    return sum(map(int, counts.split()[4:6]))  # from and to the server


class Fio(Generator):
    """The kernel's counts give the rate. fio times requests from the end of its ramp."""

    def __init__(self, job: Job, client: Link, server: Link, warm_up: float,
                 cleanup: ExitStack) -> None:
        self.job, env = job, unpacked_programs()
        self.direction = "read" if job.response else "write"
        file = (connect_nvme if job.kind == "nvme" else mount_nfs)(client, server, cleanup)
        self.program = cleanup.enter_context(client.host.spawn(
            "fio", "--output-format=json", "--eta=never", "--alloc-size=1024", "--name=job",
            "--thread", f"--filename={file}", f"--size={FILE_BYTES}", "--ioengine=libaio",
            "--direct=1", f"--rw=rand{self.direction}", "--norandommap", f"--bs={job.size}",
            f"--iodepth={job.depth}", "--time_based", "--runtime=3600", "--disk_util=0",
            f"--ramp_time={warm_up * 1000:.0f}ms", "--exec_prerun=echo begun; cd /run; true",
            ready="begun\n", env=env))
        self.begin_run()

    def operations(self) -> float:
        return bytes_moved(self.job.kind) / self.job.size

    def latencies(self) -> Run:
        self.program.process.send_signal(signal.SIGINT)
        text = self.program.read_until("\n}\n")
        job, = json.loads(re.sub(r"(?s)^.*?(?=^\{$)", "", text, 1, re.MULTILINE) + "}")["jobs"]
        done = job[self.direction]
        if job["error"] or not done["total_ios"]:
            raise Failure(f"fio did {done['total_ios']} operations: {os.strerror(job['error'])}")
        times = done["clat_ns"]["percentile"]
        return percentiles(done["total_ios"], times["50.000000"], times["99.000000"])
