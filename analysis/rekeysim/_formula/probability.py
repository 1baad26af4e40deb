"""The formula itself."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from rekeysim._errors import RekeysimError

Numbers = float | NDArray[np.float64]
#: By the names in `METRICS`.
Losses = dict[str, Numbers]

METRICS = ("outOfSyncRatio", "rekeyingLossRatio")
#: The most key intervals that the delays of one link may span.
MAX_SPREAD = 10_000
_MAX_SAS = 100_000
_NODES = 2048
# The range of the simulation's times. Beyond it the arithmetic overflows.
_SHORTEST, _LONGEST = 1e-12, 1e7


@dataclass(frozen=True)
class Protocol:
    installed_sas: int
    key_interval: float
    max_catch_up: int
    retry_interval: float

    @property
    def ahead(self) -> int:
        return self.installed_sas // 2

    @property
    def behind(self) -> int:
        return self.installed_sas - 1 - self.ahead


def out_of_sync_probability(
    installed_sas: int,
    key_interval: float,
    drop_probability: float,
    delay: float | tuple[float, float] = 0.0,
    *,
    max_catch_up: int | None = None,
    retry_interval: float = 1.0,
) -> float:
    """Return the expected `outOfSyncRatio` of Rapid Rekeying with control over UDP, from a formula.

    This is the chance that a data packet arrives when the receiver lacks its security association (SA). All
    times are in seconds.

    - `installed_sas` is the number of SAs that the receiver keeps installed.
    - `key_interval` is the time between key changes.
    - `drop_probability` is the chance that the link loses a packet.
    - `delay` is the one-way delay. A pair `(least, most)` is a delay that is drawn uniformly for each packet,
      so that packets overtake each other.
    - `max_catch_up` is the most keys that the receiver moves on by for one request, by default
      `installed_sas`.
    - `retry_interval` is the wait before a handshake message is repeated.

    The formula assumes independent losses, plentiful keys, no queueing and no keepalive timeout. It does not
    hold for control over TCP, or with `advanceOnData`.
    """
    losses = _losses(installed_sas, key_interval, drop_probability, delay, max_catch_up, retry_interval)
    return float(losses["outOfSyncRatio"])


def rekeying_loss_probability(
    installed_sas: int,
    key_interval: float,
    drop_probability: float,
    delay: float | tuple[float, float] = 0.0,
    *,
    max_catch_up: int | None = None,
    retry_interval: float = 1.0,
) -> float:
    """Return the expected `rekeyingLossRatio` of Rapid Rekeying with control over UDP, from a formula.

    This is the share of data packets that are out of sync, or are held back during a reset. The arguments and
    assumptions are those of `out_of_sync_probability`.
    """
    losses = _losses(installed_sas, key_interval, drop_probability, delay, max_catch_up, retry_interval)
    return float(losses["rekeyingLossRatio"])


def _losses(
    installed_sas: int,
    key_interval: float,
    drop_probability: float,
    delay: float | tuple[float, float],
    max_catch_up: int | None,
    retry_interval: float,
) -> Losses:
    catch_up = installed_sas if max_catch_up is None else max_catch_up
    delays = np.asarray(delay, dtype=object)
    least, most = delays.tolist() if delays.shape == (2,) else [delays.tolist()] * 2
    for name, given in (
        ("installed_sas", installed_sas),
        ("key_interval", key_interval),
        ("drop_probability", drop_probability),
        ("delay", least),
        ("delay", most),
        ("max_catch_up", catch_up),
        ("retry_interval", retry_interval),
    ):
        if not isinstance(given, Real):
            raise RekeysimError(
                f"{name} must be one number, not {given!r:.80}. Write 15ms as 0.015, and 5% as 0.05."
            )
    for name, count in (("installed_sas", installed_sas), ("max_catch_up", catch_up)):
        if not (1 <= count <= _MAX_SAS and count == int(count)):
            raise RekeysimError(f"{name} must be a whole number from 1 to {_MAX_SAS}, not {count}.")
    if catch_up < installed_sas // 2:
        raise RekeysimError(
            f"the formula needs a max_catch_up of at least half the window, {installed_sas // 2}. "
            "Simulate a smaller one."
        )
    for name, period in (("key_interval", key_interval), ("retry_interval", retry_interval)):
        if not _SHORTEST <= period <= _LONGEST:
            raise RekeysimError(f"{name} must be {_SHORTEST:g} to {_LONGEST:g} seconds, not {period}.")
    if not 0 <= drop_probability < 1:
        raise RekeysimError(
            f"drop_probability must be at least 0 and below 1, not {drop_probability}. Write 5% as 0.05."
        )
    if not 0 <= least <= most <= _LONGEST:
        raise RekeysimError(
            f"delay must be 0 to {_LONGEST:g} seconds, or (least, most) in that order, not {delay}."
        )
    if most - least > MAX_SPREAD * key_interval:
        raise RekeysimError(f"the delays span more than {MAX_SPREAD} key intervals. Give both in seconds.")

    protocol = Protocol(int(installed_sas), key_interval, int(catch_up), retry_interval)
    if most - least < _SHORTEST:
        return in_order(protocol, drop_probability, drop_probability, 2 * least)
    return reordered(protocol, drop_probability, least, most)


def in_order(protocol: Protocol, drop: Numbers, return_drop: Numbers, round_trip: Numbers) -> Losses:
    """For a link that keeps the order of packets. Arrays give a probability for each element."""
    resets = (1 - drop) * drop**protocol.max_catch_up
    return _with_resets(protocol, drop ** (protocol.ahead + 1), resets, drop, return_drop, round_trip)


def reordered(protocol: Protocol, drop: float, least: float, most: float) -> Losses:
    """For delays that are uniform from `least` to `most`, and drawn for each packet."""
    # Time is in key intervals, and 0 is the earliest arrival of the request for the packet's own key.
    spread = (most - least) / protocol.key_interval
    nodes = (np.arange(_NODES) + 0.5) / _NODES

    def log_absent(times: NDArray[np.float64], first: int) -> NDArray[np.float64]:
        """The chance that no request from number `first` on has arrived, as a log to keep small ones."""
        due = max(-math.ceil(spread), first)
        total = np.full_like(times, _log_power(drop, due - first))
        with np.errstate(divide="ignore"):
            for request in range(due, math.ceil(spread) + 1):
                total += np.log1p(-(1 - drop) * np.clip((times - request) / spread, 0, 1))
        return total

    # The packet's arrival is its phase in the interval plus its delay, so its density is a trapezium.
    # Each side has its own nodes, as a side may be far narrower than the top.
    side, top = min(spread, 1), abs(spread - 1)
    arrivals = np.concatenate([side * nodes, side + top * nodes, side + top + side * nodes])
    weights = np.concatenate([side * nodes, np.full(_NODES, top), side * (1 - nodes)])
    behind = np.exp(log_absent(arrivals, -protocol.ahead))
    past = -np.expm1(log_absent(arrivals, protocol.behind + 1))
    missed = np.average(behind + past, weights=weights)

    # A request starts a reset if it is the first to arrive of all from max_catch_up before it on.
    others_absent = np.exp(log_absent(spread * nodes, -protocol.max_catch_up)) / (1 - (1 - drop) * nodes)
    resets = (1 - drop) * others_absent.mean()
    return _with_resets(protocol, missed, resets, drop, drop, least + most)


def _with_resets(
    protocol: Protocol,
    missed: Numbers,
    resets: Numbers,
    drop: Numbers,
    return_drop: Numbers,
    round_trip: Numbers,
) -> Losses:
    """The master sends to a frozen window until it hears of the reset, and then holds its data back."""
    rate = resets / protocol.key_interval
    frozen = rate * (round_trip + protocol.retry_interval * return_drop / (1 - return_drop))
    retries = 1 / ((1 - drop) * (1 - return_drop)) - 1
    # The link takes its share of all other data, and none of this.
    held = rate * (round_trip + protocol.retry_interval * retries) / (1 - drop)
    return {
        "outOfSyncRatio": (missed + frozen) / (1 + frozen),
        "rekeyingLossRatio": (missed + frozen + held) / (1 + frozen + held),
    }


def _log_power(base: float, exponent: int) -> float:
    return 0.0 if exponent == 0 else exponent * math.log(base) if base else -math.inf
