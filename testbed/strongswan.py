"""strongSwan: how much of a stream arrives while its child SA is rekeyed, and what the rekeying costs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from . import charon, estimates, wire
from .charon import Charon, Gateway, Message
from .lab import Lab
from .network import Link, Pair
from .results import Row
from .traffic import Flow, Sockets, Traffic, connect_udp

LINKS = (Link(15, 0), Link(15, 0.05))
PAYLOAD_BYTES = 100
# The stream goes on for this long after the last packet that counts, so that none is still on its way.
TAIL_SECONDS = 2
# Without loss the daemons rekey far more often, and two runs of each case take most of a core.
LOSSLESS_RUNS_AT_ONCE = 2


@dataclass(frozen=True)
class Case:
    name: str
    limits: str
    packets_per_second: int
    both_rekey: bool = False
    both_send: bool = False
    under_loss: bool = True


CASES = (
    Case("10-packets-both", "rekey_packets=10", 100, both_rekey=True, both_send=True),
    Case("10-packets-one", "rekey_packets=10 rand_packets=0", 100),
    Case("10s-defaults", "rekey_time=10s", 50, both_rekey=True),
    Case("1s-defaults", "rekey_time=1s", 50, both_rekey=True, under_loss=False),
    Case("1s-no-expiry", "rekey_time=1s life_time=1000s rand_time=0s", 50),
    Case("2s-expiry-3s", "rekey_time=2s life_time=3s rand_time=0s", 50),
    Case("fastest", "rekey_packets=1 life_packets=0 rand_packets=0", 100),
)


@dataclass(frozen=True)
class Outcome:
    figures: dict[str, float]
    round_trips: estimates.Floats
    messages: Counter[Message]


class Run:
    """A tunnel between a pair of its own, whose stream starts as soon as the tunnel is up."""

    def __init__(self, lab: Lab, case: Case, link: Link, seconds: int) -> None:
        self._seconds = seconds
        self._keep = seconds * case.packets_per_second
        self._pair = Pair(lab, link, log=True)
        alice = Gateway("alice", self._pair.alice, "198.51.100.1")
        bob = Gateway("bob", self._pair.bob, "198.51.100.2")
        directions = [_inner_sockets(alice, bob)] + ([_inner_sockets(bob, alice)] if case.both_send else [])
        flows = [Flow("datagrams", ends, PAYLOAD_BYTES, 1 / case.packets_per_second) for ends in directions]
        initiator, responder = self._daemons = Charon(alice.host), Charon(bob.host)
        initiator.configure(alice, bob, case.limits)
        responder.configure(bob, alice, case.limits if case.both_rekey else "")
        initiator.initiate()
        self._traffic = Traffic(self._pair, flows, seconds + TAIL_SECONDS)

    def finish(self) -> Outcome:
        flows, round_trips = self._traffic.finish()
        messages = Counter(m for daemon in self._daemons for m in charon.received_messages(daemon.stop()))
        packets = self._pair.cut()
        start = flows[0]["sent"][0]
        end = start + self._seconds
        heads = packets["head"][(start <= packets["time"]) & (packets["time"] < end)]
        counts = wire.count(heads.tolist(), self._pair.alice.address)
        arrived = np.concatenate([np.isfinite(flow["delivered"][: self._keep]) for flow in flows])
        delay = self._pair.link.delay_ms / 1000
        figures = {
            "delivered": 100 * float(arrived.mean()),
            "rekeys": counts.rekeys / self._seconds,
            "exchanges": counts.child_exchanges / self._seconds,
            "control": 8 * counts.control_bytes / 1000 / self._seconds,
            "gap": max(estimates.longest_gap(flow["delivered"] - delay, start, end) for flow in flows),
        }
        return Outcome(figures, round_trips, messages)


def _inner_sockets(sender: Gateway, receiver: Gateway) -> Sockets:
    """Connecting needs a route. Afterwards only the tunnel gives one, so nothing passes in the clear."""
    ends = (sender, receiver), (receiver, sender)
    for own, other in ends:
        own.host.ip(
            f"address replace {own.inner_address}/32 dev lo", f"route add {other.inner_address} dev lo"
        )
    sockets = connect_udp(sender.host, receiver.host, (sender.inner_address, receiver.inner_address))
    for own, other in ends:
        own.host.ip(f"route delete {other.inner_address} dev lo")
    return sockets


def measure(link: Link, seconds: int, runs: int) -> tuple[list[Row], list[Row]]:
    """Return a row for each case, and one for each kind of IKE message in each case."""
    outcomes: dict[Case, list[Outcome]] = {case: [] for case in CASES if case.under_loss or link.loss == 0}
    at_once = runs if link.loss else LOSSLESS_RUNS_AT_ONCE
    for done in range(0, runs, at_once):
        with Lab() as lab:
            batch = list(outcomes) * min(at_once, runs - done)
            for case, run in [(case, Run(lab, case, link, seconds)) for case in batch]:
                outcomes[case].append(run.finish())
    version = {"strongSwan": charon.version()}
    return (
        [_row(case, link, seconds, found) | version for case, found in outcomes.items()],
        [row | version for case, found in outcomes.items() for row in _message_rows(case, link, found)],
    )


def _message_rows(case: Case, link: Link, outcomes: Sequence[Outcome]) -> Iterator[Row]:
    for message, count in sorted(sum((outcome.messages for outcome in outcomes), Counter[Message]()).items()):
        yield {
            "case": case.name,
            "loss": link.loss,
            "exchange": message.exchange,
            "kind": message.kind,
            "payloads": message.payloads,
            "bytes": message.size,
            "received": count,
        }


def _row(case: Case, link: Link, seconds: int, outcomes: Sequence[Outcome]) -> Row:
    runs = {name: np.array([outcome.figures[name] for outcome in outcomes]) for name in outcomes[0].figures}
    mean = {name: float(values.mean()) for name, values in runs.items()}
    half = {name: estimates.half_width(values) for name, values in runs.items()}
    return {
        "case": case.name,
        "loss": link.loss,
        "runs": len(outcomes),
        "deliveredPercent": round(mean["delivered"], 1),
        "deliveredHalfWidth": round(half["delivered"], 1),
        "rekeysPerSecond": round(mean["rekeys"], 3),
        "controlKbps": round(mean["control"], 2),
        "longestGapSeconds": round(mean["gap"], 2),
        "rekeysHalfWidth": round(half["rekeys"], 3),
        "controlHalfWidth": round(half["control"], 2),
        "longestGapHalfWidth": round(half["gap"], 2),
        "exchangesPerSecond": round(mean["exchanges"], 3),
        "exchangesHalfWidth": round(half["exchanges"], 3),
        "delayMs": link.delay_ms,
        "seconds": seconds,
        **estimates.round_trip_columns(np.concatenate([outcome.round_trips for outcome in outcomes])),
    }
