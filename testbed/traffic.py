"""Flows between the hosts of a pair, and the probe that measures the round trip beside them."""

import random
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .lab import MeasurementError
from .network import Host, Pair

# The Record of endpoints.cc. Times are seconds on the monotonic clock, and infinite for "never".
MESSAGE = np.dtype(
    [("flow", "u8"), ("bytesDelivered", "u8"), ("sent", "f8"), ("delivered", "f8"), ("answered", "f8")]
)
Messages = NDArray[np.void]
Sockets = tuple[socket.socket, socket.socket]

_CONNECT_SECONDS = 150
_PROBE_INTERVAL = 0.1
_PRIORITY = 20


@dataclass(frozen=True)
class Flow:
    """`requests` are answered over TCP and `echoes` over UDP. `bulk` and `datagrams` go one way."""

    kind: Literal["requests", "bulk", "datagrams", "echoes"]
    sockets: Sockets
    size: int
    interval: float


def connect_tcp(pair: Pair, congestion_control: str, nagle: Sequence[bool]) -> list[Sockets]:
    """One connection from Alice to Bob for each entry of `nagle`. The options hold at both ends."""
    opening = []
    for enabled in nagle:
        client, listener = (host.open_socket(socket.SOCK_STREAM) for host in (pair.alice, pair.bob))
        # Before the handshake: a socket that has started with BBR goes on pacing.
        for end in client, listener:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, congestion_control.encode())
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, not enabled)
        listener.listen()
        listener.settimeout(_CONNECT_SECONDS)
        client.connect_ex(listener.getsockname())
        opening.append((client, listener))
    return [(client, _accept(pair, listener)) for client, listener in opening]


def _accept(pair: Pair, listener: socket.socket) -> socket.socket:
    try:
        server = pair.lab.enter_context(listener.accept()[0])
    except TimeoutError:
        raise MeasurementError(
            f"TCP did not connect within {_CONNECT_SECONDS} s at a loss of {pair.link.loss}. Lower the loss."
        ) from None
    server.setblocking(False)
    return server


def connect_udp(sender: Host, receiver: Host, addresses: tuple[str, str] | None = None) -> Sockets:
    source, destination = addresses or (sender.address, receiver.address)
    near = sender.open_socket(socket.SOCK_DGRAM, source)
    far = receiver.open_socket(socket.SOCK_DGRAM, destination)
    near.connect(far.getsockname())
    far.connect(near.getsockname())
    return near, far


class Traffic:
    """Runs flows for a time. Each starts at a random point of its first interval."""

    def __init__(self, pair: Pair, flows: Sequence[Flow], seconds: float) -> None:
        self._flows = [*flows, Flow("echoes", connect_udp(pair.alice, pair.bob), 8, _PROBE_INTERVAL)]
        self._seconds = seconds
        command: list[object] = [pair.lab.program("endpoints"), seconds]
        for flow in self._flows:
            command += [flow.kind, *(end.fileno() for end in flow.sockets), flow.size]
            command += [flow.interval, random.uniform(0, flow.interval)]
        fds = [end.fileno() for flow in self._flows for end in flow.sockets]
        self._process = pair.lab.start("The traffic", command, _PRIORITY, fds)

    def finish(self) -> tuple[list[Messages], NDArray[np.float64]]:
        """Wait for the end. Return each flow's messages, and the probe's round trips in seconds."""
        records = np.fromfile(self._process.finish(timeout=self._seconds + 60), MESSAGE)
        *flows, probe = (records[records["flow"] == index] for index in range(len(self._flows)))
        round_trips = probe["answered"] - probe["sent"]
        return flows, round_trips[np.isfinite(round_trips)]
