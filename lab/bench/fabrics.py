# SPDX-License-Identifier: GPL-2.0
"""RDMA ports to measure on. The software fabrics live and die with their guest."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import meter
from hosts import LOCAL, Failure, Host, wait_for

MTU_CODES = {2048: 4, 4096: 5}
SERVER_PORT = 1  # of a fabric; the others are for clients
DEFAULT_PKEY = 0x7fff
SOFTIB_PKEYS = [DEFAULT_PKEY, 1, 2, 3, 4]


@dataclass(frozen=True)
class Port:
    device: str
    number: int
    host: Host  # where its links are used

    @property
    def owner(self) -> Host:
        """Where the device is, and so where its links are made."""
        return LOCAL if self.host.netns else self.host

    @property
    def is_emulated_connectx(self) -> bool:
        return self.device.startswith("mlx5_") and bool(self.host.netns)

    def model(self, *words: str) -> list[int]:
        """Change the model's settings, or read its counters."""
        if not self.is_emulated_connectx:
            raise Failure("that needs an emulated ConnectX")
        output = LOCAL.run("connectx", self.device.removeprefix("mlx5_"), *words)
        return [int(count) for count in output.split()]

    @contextmanager
    def losing_all(self, setting: str) -> Iterator[None]:
        self.model(f"{setting}=1000000")
        try:
            yield
        finally:
            self.model(f"{setting}=0")

    def read(self, attribute: str) -> str:
        return self.owner.read(
            f"/sys/class/infiniband/{self.device}/ports/{self.number}/{attribute}")

    def counter(self, name: str) -> int:
        return int(self.read(f"hw_counters/{name}"))


def namespace_ports(prefix: str, count: int) -> list[Port]:
    LOCAL.ip(*(f"netns add host{i}" for i in range(count)))
    return [Port(f"{prefix}{i}", 1, Host(netns=f"host{i}")) for i in range(count)]


class SubnetManager:
    """OpenSM, on the first port."""

    process: subprocess.Popen[bytes] | None = None
    partitions = Path("/run/partitions.conf")

    def start(self, ports: list[Port], mtu: int, pkeys: list[int]) -> None:
        LOCAL.run("modprobe", "ib_umad")
        self.partitions.write_text("".join(
            f"Partition{pkey}={pkey:#x},ipoib,mtu={MTU_CODES[mtu]}:ALL=full;\n" for pkey in pkeys))
        self.restart()
        wait_for("OpenSM", lambda: all("ACTIVE" in port.read("state") for port in ports))

    def restart(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
        # Without periodic sweeps it takes no time from a measurement.
        self.process = subprocess.Popen(
            ["opensm", "--sweep", "0", "--log_file", "/run/opensm.log",
             "--Pconfig", self.partitions], stdout=subprocess.DEVNULL,
            env=os.environ | {"OSM_CACHE_DIR": "/run", "OSM_TMP_DIR": "/run"})


SUBNET_MANAGER = SubnetManager()


def softib() -> list[Port]:
    ports = namespace_ports("softib", 4)
    LOCAL.run("modprobe", "softib", f"hcas={len(ports)}")
    SUBNET_MANAGER.start(ports, 2048, SOFTIB_PKEYS)
    return ports


def connectx(mtu: int) -> list[Port]:
    ports = namespace_ports("mlx5_", int(os.environ["LAB_CONNECTX"]))
    LOCAL.run("modprobe", "-a", "mlx5_ib", "qemu_fw_cfg")
    SUBNET_MANAGER.start(ports, mtu, [DEFAULT_PKEY])
    return [replace(port, host=meter.place(port.host, "server" if i == SERVER_PORT else "client"))
            for i, port in enumerate(ports)]


def check_adapters() -> None:
    for adapter in range(int(os.environ["LAB_CONNECTX"])):
        if int(LOCAL.run("connectx", adapter, "errors")):
            raise Failure(f"adapter {adapter} has met what firmware would refuse")


@contextmanager
def deafened(port: Port) -> Iterator[None]:
    """Keeps a port of softib from hearing that its connections are closed."""
    switch = Path(f"/sys/kernel/debug/softib/{port.device}/{port.number}/drop_mads")
    switch.write_text("100")
    try:
        yield
    finally:
        switch.write_text("0")


@contextmanager
def hardware(peer: str, local_port: str, peer_port: str) -> Iterator[list[Port]]:
    def port(name: str, host: Host) -> Port:
        device, _, number = name.partition("/")
        found = Port(device, int(number or 1), host)
        if "ACTIVE" not in found.read("state"):
            raise Failure(f"{name} on {host.ssh or 'this host'} is not active")
        return found

    login = Host(ssh=peer)
    load = login.run("mktemp", "-t", "load.XXXXXX").strip()
    try:
        with open(LOCAL.load, "rb") as program:
            subprocess.run(login.argv(("sh", "-c", 'cat >"$0" && chmod +x "$0"', load)),
                           stdin=program, check=True)
        yield [port(local_port, LOCAL), port(peer_port, Host(ssh=peer, load=load))]
    finally:
        login.run("rm", load)
