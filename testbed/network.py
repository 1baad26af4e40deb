"""Pairs of hosts that are joined by a relay and by nothing else.

A host is a network namespace without a name, so the kernel removes it with its last user.
"""

import ctypes
import fcntl
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .lab import Lab, Process, call

TUN = Path("/dev/net/tun")
DEVICE = "link0"
# The Record of relay.cc. The head is the start of an IP packet.
PACKET = np.dtype([("time", "f8"), ("head", "V64")])

_CLONE_NEWNET = 0x40000000
_TUNSETIFF = 0x400454CA
_IFF_TUN, _IFF_NO_PI = 0x0001, 0x1000
_RELAY_PRIORITY = 30


@dataclass(frozen=True)
class Link:
    delay_ms: float
    loss: float


def _libc(function: str, *arguments: int) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


@contextmanager
def _returning_home() -> Iterator[None]:
    with Path("/proc/thread-self/ns/net").open("rb") as home:
        try:
            yield
        finally:
            _libc("setns", home.fileno(), _CLONE_NEWNET)


class Host:
    def __init__(self, lab: Lab, address: str) -> None:
        self.lab = lab
        self.address = address
        with _returning_home():
            _libc("unshare", _CLONE_NEWNET)
            self._namespace = lab.enter_context(Path("/proc/thread-self/ns/net").open("rb"))  # noqa: SIM115
            self.tun = lab.enter_context(TUN.open("r+b", buffering=0)).fileno()
            fcntl.ioctl(self.tun, _TUNSETIFF, struct.pack("16sH22x", DEVICE.encode(), _IFF_TUN | _IFF_NO_PI))
        self.ip(
            "link set lo up",
            f"address add {address}/30 dev {DEVICE}",
            f"link set {DEVICE} mtu 1500 txqueuelen 10000 up",
        )

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Sockets and processes that are made in this context belong to the host."""
        with _returning_home():
            _libc("setns", self._namespace.fileno(), _CLONE_NEWNET)
            yield

    def ip(self, *commands: str) -> None:
        with self.entered():
            call("ip", "-batch", "-", stdin="\n".join(commands))

    def open_socket(self, kind: socket.SocketKind, address: str | None = None) -> socket.socket:
        with self.entered():
            opened = self.lab.enter_context(socket.socket(socket.AF_INET, kind))
        opened.setblocking(False)
        opened.bind((address or self.address, 0))
        return opened


class Pair:
    def __init__(self, lab: Lab, link: Link, log: bool = False) -> None:
        self.lab = lab
        self.link = link
        self.alice, self.bob = Host(lab, "192.0.2.1"), Host(lab, "192.0.2.2")
        tuns = self.alice.tun, self.bob.tun
        command = [lab.program("relay"), *tuns, link.delay_ms / 1000, link.loss, "log" if log else "quiet"]
        self._relay: Process = lab.start("The relay", command, _RELAY_PRIORITY, tuns)

    def cut(self) -> NDArray[np.void]:
        """End the link. If it kept a log, return the packets that the hosts sent."""
        return np.fromfile(self._relay.finish(timeout=30), PACKET)
