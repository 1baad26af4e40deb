"""Handshakes with ML-KEM and ML-DSA on a lossy link, against the formula of docs/models/hybrid-keys.md."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom

from rekeysim._validate.check import Bench, Check

_ROUND_TRIP = 0.03
#: When each copy of a request leaves.
_COPIES = np.cumsum([0, *(4 * 1.8 ** np.arange(5))])
#: The encrypted requests and responses of a handshake with ML-KEM-768 and ML-DSA-65, in bytes. To IKE_AUTH
#: with a pre-shared key come a signature in place of 32 bytes, a certificate and a request for one.
_CREDENTIALS = (14 + 3309 - 32) + (5 + 5549)
_EXCHANGES = ((65 + 1184, 65 + 1088), (237 + _CREDENTIALS + 25, 193 + _CREDENTIALS))
_STANDARD_ERRORS = 3


def _packets(size: int, mtu: int, fragments: str) -> int:
    """UDP and the non-ESP marker add 12 bytes. An IKE fragment has 61 around its share of the payloads."""
    if size + 32 <= mtu:
        return 1
    return math.ceil((size - 57) / (mtu - 32 - 61) if fragments == "ike" else (size + 12) / ((mtu - 20) & -8))


def _answered(asked: int, answered: int, loss: float, fragments: str) -> NDArray[np.float64]:
    """The probability that an exchange of so many packets is over after each copy of its request."""
    copies = np.arange(1, len(_COPIES) + 1)
    if fragments == "ip":
        return np.array(1 - (1 - (1 - loss) ** (asked + answered)) ** copies)
    whole_at = np.diff((1 - loss**copies) ** asked, prepend=0)
    # Each later copy brings the response again if its first fragment arrives.
    heard = [binom.pmf(copies - 1, later, 1 - loss) @ (1 - loss**copies) ** answered for later in copies - 1]
    return np.array(np.convolve(whole_at, heard)[: len(copies)])


def expectation(
    exchanges: tuple[tuple[int, int], ...], loss: float, mtu: int, fragments: str
) -> tuple[float, float, float]:
    """The probability of failure, and the mean and variance of a successful handshake's time."""
    success, mean, variance = 1.0, 0.0, 0.0
    packets = [(_packets(out, mtu, fragments), _packets(back, mtu, fragments)) for out, back in exchanges]
    for asked, answered in [(1, 1), *packets]:
        over = _answered(asked, answered, loss, fragments)
        weights = np.diff(over, prepend=0) / over[-1]
        wait = weights @ _COPIES
        success *= over[-1]
        mean += _ROUND_TRIP + wait
        variance += weights @ (_COPIES - wait) ** 2
    return 1 - success, mean, variance


def checks(bench: Bench) -> Iterator[Check]:
    where = '$keys == "mldsa" && $mtu == 1280 && $dropProbability == 0.1'
    scalars = bench.scalars("hybrid", "HybridHandshake", "repeat=3", where=where)
    for fragments, label in (("ip", "IPv4"), ("ike", "IKE")):
        values = scalars[scalars["fragments"] == fragments].groupby("name")["value"]
        means, sums = values.mean(), values.sum()
        failure, seconds, variance = expectation(_EXCHANGES, 0.1, 1280, fragments)
        ended = sums["handshakes"] + sums["giveUps"]
        for name, expected, measured, error in (
            ("handshake time (s)", seconds, means["handshakeDelay"], variance / sums["handshakes"]),
            ("share that fails", failure, means["handshakeFailureRatio"], failure * (1 - failure) / ended),
        ):
            yield Check(
                f"ML-KEM and ML-DSA in {label} fragments, 10% loss: {name}",
                "formula",
                expected,
                measured,
                _STANDARD_ERRORS * math.sqrt(error),
                "verified",
            )
