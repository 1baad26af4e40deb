"""IPSeQ against the key reuse, timings and throughput of Gao et al."""

import itertools
from collections.abc import Iterator

import pandas as pd

from rekeysim._validate.check import Bench, Check

_KEY_BITS = 128
_PACKET_BITS = 8 * 1500
_KEY_RATE = 6400  # bit/s for one direction


def checks(bench: Bench) -> Iterator[Check]:
    yield from _reuse(bench)
    yield from _timings(bench)
    yield from _throughput(bench)


def _run(bench: Bench, config: str, where: str, *overrides: str) -> "pd.Series[float]":
    return bench.means("ipseq", config, "repeat=1", *overrides, where=where)


def _balanced_reuse(data_rate: float, key_rate: float) -> float:
    return data_rate * _KEY_BITS / (key_rate * _PACKET_BITS)


def _reuse(bench: Bench) -> Iterator[Check]:
    steady = _run(bench, "Steady", "$dataRate == 100")["keyReuse"]
    yield Check("key reuse at 100 Mbit/s", "Gao, reuse analysis", 170, steady, 17, "verified")
    fast = ("**.app[0].dataRate=10Gbps", "**.link.datarate=20Gbps", "**.maxKeyReuse=100000")
    before_the_step = '$step == "keyRate" && $msSinceStep == 0'
    unbound = _run(bench, "ReuseStep", before_the_step, *fast, "warmup-period=0.8s", "sim-time-limit=1s")
    yield Check(
        "key reuse at 10 Gbit/s, bound raised",
        "Gao, reuse analysis",
        17000,
        unbound["keyReuse"],
        1700,
        "verified",
    )

    for name, config, where, expected in (
        ("at 1 Gbit/s", "Steady", "$dataRate == 1000", _balanced_reuse(1e9, _KEY_RATE)),
        (
            "1 s after a step to 300 Mbit/s",
            "ReuseStep",
            '$step == "traffic" && $msSinceStep == 1000',
            _balanced_reuse(3e8, _KEY_RATE),
        ),
        (
            "1 s after the key rate halves",
            "ReuseStep",
            '$step == "keyRate" && $msSinceStep == 1000',
            _balanced_reuse(1e8, _KEY_RATE / 2),
        ),
    ):
        measured = _run(bench, config, where)["keyReuse"]
        yield Check(
            f"key reuse {name}", "Gao's equation", expected, measured, round(expected / 10), "verified"
        )

    short = "sim-time-limit=2.5s"

    def reuse(km: int, rate: int) -> float:
        return _run(bench, "ReuseDistance", f"$distance == {km} && $dataRate == {rate}", short)["keyReuse"]

    by_distance = [reuse(km, 500) for km in (0, 60, 100)]
    by_rate = [reuse(60, 200), by_distance[1], reuse(60, 1000)]
    for name, series in (("0, 60 and 100 km", by_distance), ("200, 500 and 1,000 Mbit/s", by_rate)):
        rises = sum(earlier < later for earlier, later in itertools.pairwise(series))
        yield Check(f"rises of key reuse over {name}", "Gao, Figure 6", 2, rises, 0, "verified")


def _timings(bench: Bench) -> Iterator[Check]:
    source = "Gao, Figure 4"
    for name, key_change, handshake in (("Ikev2", 7, 8), ("Ipseq", 1, 10)):
        ms = 1000 * _run(bench, "Latency", f'$protocol == "{name}"')
        yield Check(f"round trip, {name} (ms)", source, 2, ms["pingRtt"], 0.1, "calibrated")
        yield Check(f"key change, {name} (ms)", source, key_change, ms["keyChangeDelay"], 0.2, "calibrated")
        yield Check(
            f"handshake, {name} (ms)",
            source,
            handshake,
            ms["handshakeDelay"],
            0,
            "calibrated",
            bound="lower" if name == "Ikev2" else "upper",
        )


def _throughput(bench: Bench) -> Iterator[Check]:
    def gain(packets: int, rival: str = "Ikev2") -> float:
        """By how many percent IPSeQ delivers more than IKEv2."""
        ipseq, ikev2 = (
            _run(
                bench,
                "UpdateFrequency",
                f'$protocol == "{name}" && $packetsPerKey == {packets}',
                "sim-time-limit=1s",
            )["goodput"]
            for name in ("Ipseq", rival)
        )
        return 100 * (ipseq / ikev2 - 1)

    source = "Gao, Figure 5"
    yield Check(
        "gain over IKEv2 at 100 packets a key (%)",
        source,
        50,
        gain(100),
        0,
        "assumed",
        bound="lower",
        rests_on="a child SA that expires 10% past its limit, and on 100 packets a key. The paper's text "
        "gives neither, and its bound says nothing of a gain as large as ours.",
    )
    yield Check(
        "the same if IKEv2 may outrun its limit (%)",
        source,
        50,
        gain(100, "Ikev2Soft"),
        0,
        "assumed",
        bound="lower",
        reason="The paper does not give IKEv2's hard lifetime. Without one, IKEv2 loses little traffic, but "
        "changes its key far less often than it is asked to.",
    )
    yield Check(
        "gain over IKEv2 with no key updates (%)",
        source,
        -7,
        gain(100000),
        2,
        "predicted",
        reason="The prototype spends time on its QKI and its windows for every packet. The paper gives only "
        "the total, and the model charges both protocols the same for a packet.",
    )
