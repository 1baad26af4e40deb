"""The sending directions of a run with ``*.metrics.perTunnel``, and what users call them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

#: The attribute that marks a scalar as that of one direction, and the column that names the direction.
TUNNEL = "tunnel"
NO_TUNNEL = "(no tunnel)"

_ATTRIBUTE = re.compile(rf"(.+?)->(?:(.+)#([0-9]{{1,9}})|{re.escape(NO_TUNNEL)})")


@dataclass(frozen=True)
class Tunnel:
    """One direction of a tunnel. Without a peer, the packets of a node that no tunnel covers."""

    #: The paths of the two nodes, without the network's name.
    sender: str
    peer: str | None
    index: int = 0

    @classmethod
    def parse(cls, attribute: str) -> Self | None:
        """None for what another model may have recorded under the same attribute."""
        match = _ATTRIBUTE.fullmatch(attribute)
        return cls(match[1], match[2], int(match[3] or 0)) if match else None


def label_tunnels(tunnels: Iterable[Tunnel]) -> dict[Tunnel, str]:
    """In natural order. The index shows where two nodes have several tunnels."""
    ordered = sorted(set(tunnels), key=lambda t: (_natural(t.sender), not t.peer, _natural(t.peer), t.index))
    several = {(tunnel.sender, tunnel.peer) for tunnel in ordered if tunnel.index}
    return {
        t: f"{t.sender}->{t.peer or NO_TUNNEL}" + f"#{t.index}" * ((t.sender, t.peer) in several)
        for t in ordered
    }


def _natural(name: str | None) -> list[tuple[int, str]]:
    """``spoke[2]`` comes before ``spoke[10]``."""
    return [(len(part) * (i % 2), part) for i, part in enumerate(re.split("([0-9]+)", name or ""))]
