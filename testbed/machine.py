"""What the testbed needs of this machine, and the versions that its results record."""

import gzip
import os
import platform
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from .lab import COMPILER, MeasurementError
from .network import TUN

_PACKAGES = {"ip": "iproute2", "chrt": "util-linux", "setpriv": "util-linux", "unshare": "util-linux"}


def check() -> None:
    if sys.platform != "linux":
        raise MeasurementError("The testbed needs Linux, for its network namespaces.")
    if os.geteuid() != 0:
        raise MeasurementError("The testbed needs root, to make network namespaces. Run `sudo make testbed`.")
    for program, package in _PACKAGES.items():
        if not shutil.which(program):
            raise MeasurementError(f"`{program}` is missing. Install {package}.")
    if not shutil.which(COMPILER[0]):
        raise MeasurementError(
            f"The C++ compiler {COMPILER[0]} is missing. Install g++, or name one with CXX=."
        )
    if not TUN.exists():
        raise MeasurementError(
            "/dev/net/tun is missing. Run `modprobe tun`, or give the container that device."
        )
    for command, what in (
        ("unshare --net", "make network namespaces"),
        ("chrt --fifo 1", "use real-time priority"),
    ):
        if subprocess.run([*command.split(), "true"], capture_output=True).returncode:
            raise MeasurementError(
                f"Root may not {what} here: `{command} true` fails. In a container, use --privileged."
            )


def check_congestion_control(name: str) -> None:
    with socket.socket() as probe:
        try:
            probe.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, name.encode())
        except OSError:
            known = Path("/proc/sys/net/ipv4/tcp_available_congestion_control").read_text().split()
            raise MeasurementError(
                f'This kernel lacks the congestion control "{name}". Run `modprobe tcp_{name}`, '
                f"or give --congestion-control one of {', '.join(known)}."
            ) from None


def versions() -> dict[str, str]:
    hertz = re.search(r"^CONFIG_HZ=(\d+)$", _kernel_config(), re.MULTILINE)
    return {"kernel": platform.release(), "configHz": hertz[1] if hertz else ""}


def _kernel_config() -> str:
    running, installed = Path("/proc/config.gz"), Path(f"/boot/config-{platform.release()}")
    if running.exists():
        return gzip.decompress(running.read_bytes()).decode()
    return installed.read_text() if installed.exists() else ""
