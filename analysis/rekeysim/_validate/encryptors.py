"""The figures of Stan and others for layer-2 encryptors on 10 Gbit/s Ethernet."""

from collections.abc import Iterator
from dataclasses import replace
from math import nan

from rekeysim._validate.check import Bench, Check

_SOURCE = "Stan 3"
_GBPS = 9.4145
_SEGMENT_BYTES = 1448
_SHIM_BYTES = 8


def checks(bench: Bench) -> Iterator[Check]:
    """The rows are the same with and without INET, so that a missing INET hides none."""
    missing = bench.why_no_inet()
    on_inet = replace(bench, engine="inet")

    def measure(config: str, metric: str, *scenarios: str) -> list[float]:
        if missing:
            return [nan] * len(scenarios)
        where = " || ".join(f'$scenario=="{name}"' for name in scenarios)
        table = on_inet.scalars("encryptors", config, where=f"({where}) && $shimRate==1")
        values = table[table["name"] == metric].groupby("scenario")["value"].mean()
        return [values[name] for name in scenarios]

    round_trips = measure("L2Ping", "pingRtt", "direct", "switch", "encryptors", "both")
    goodputs = measure("L2Throughput", "goodput", "switch", "both")
    for check in (*_round_trips(*round_trips), *_throughputs(*goodputs)):
        yield replace(check, skipped=missing)


def _round_trips(direct: float, switch: float, encryptors: float, both: float) -> Iterator[Check]:
    def added(rtt: float) -> float:
        return 100 * (rtt / direct - 1)

    yield Check("round trip, direct (ms)", _SOURCE, 0.2177, 1000 * direct, 0.0001, "calibrated")
    yield Check("round trip added by the switch (%)", _SOURCE, 5, added(switch), 0.1, "calibrated")
    yield Check("round trip added by the encryptors (%)", _SOURCE, 6, added(encryptors), 0.1, "calibrated")
    # The paper rounds to whole percents.
    yield Check(
        "round trip added by both (%)",
        _SOURCE,
        11,
        added(both),
        0.5,
        "verified",
        rests_on="two inputs: it is the sum of the calibrated 5% and 6%, and shows only that delays add up.",
    )


def _throughputs(switch: float, both: float) -> Iterator[Check]:
    yield Check(
        "throughput through the switch (Gbit/s)",
        _SOURCE,
        _GBPS,
        switch / 1e9,
        0.047,
        "assumed",
        rests_on="TCP timestamps, which the paper does not mention. We inferred them from this very figure, "
        "which is 10 Gbit/s x 1448/1538.",
    )
    cost = 100 * (1 - both / switch)
    yield Check(
        "throughput lost to a shim on every frame (%)",
        _SOURCE,
        5.39,
        cost,
        0.5,
        "predicted",
        reason=f"The shim takes {_SHIM_BYTES} of a segment's {_SEGMENT_BYTES:,} bytes. The paper's loss "
        f"would need {0.0539 * _SEGMENT_BYTES:.0f}, so the shim alone cannot cause it. The paper gives the "
        "size of no other overhead.",
    )
    expected = 100 * _SHIM_BYTES / _SEGMENT_BYTES
    yield Check("the same against the shim's share (%)", "8 B of 1,448 B", expected, cost, 0.03, "verified")
