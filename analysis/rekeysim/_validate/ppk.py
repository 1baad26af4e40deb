"""PPKs against Arqit and Intel's throughput test, and the broker against formulas."""

from collections.abc import Iterator

from rekeysim._validate.check import Bench, Check

_PAPER = "Arqit and Intel"
_FREE = "the construction: a PPK changes only the keys, so no packet costs more under it."
_NOISE = "The testbed's throughput fluctuates below its peak, and the model's does not."


def checks(bench: Bench) -> Iterator[Check]:
    yield from _throughput(bench)
    yield from _broker(bench)


def _throughput(bench: Bench) -> Iterator[Check]:
    rates = {
        ppk: bench.means("ppk", "PpkThroughput", "repeat=1", where=f'$ppk == "{ppk}"')["goodput"] / 1e9
        for ppk in ("none", "static", "qkd", "broker")
    }
    for ppk, name in (
        ("static", "a static PPK"),
        ("qkd", "PPKs from QKD"),
        ("broker", "PPKs from the broker"),
    ):
        # The white paper tests the broker alone.
        source = _PAPER if ppk == "broker" else "RFC 8784"
        change = 100 * (rates[ppk] / rates["none"] - 1)
        yield Check(f"change of throughput with {name} (%)", source, 0, change, 1, "verified", rests_on=_FREE)
    yield Check("peak throughput without a PPK (Gbit/s)", _PAPER, 1.55, rates["none"], 0.01, "calibrated")
    for ppk, name, expected in (("none", "without", 1.37), ("broker", "with", 1.44)):
        yield Check(
            f"mean throughput {name} a PPK (Gbit/s)",
            _PAPER,
            expected,
            rates[ppk],
            0.05,
            "predicted",
            reason=_NOISE,
        )


def _broker(bench: Bench) -> Iterator[Check]:
    # The inputs of the two configs, in seconds.
    peer_delay, broker_delay, service_time = 0.010, 0.100, 0.001
    where = "$rotation == 3 && $brokerDelay == 100 && $outage == 0"
    delay = bench.means("ppk", "PpkRotation", "repeat=1", where=where)["ppkDelay"]
    expected = 2 * peer_delay + 2 * broker_delay + service_time
    yield Check("time to agree on a PPK (ms)", "two round trips", 1e3 * expected, 1e3 * delay, 1, "verified")

    endpoints, rotation, jitter, broker_delay, service_time = 200, 5, 0.5, 0.020, 0.005
    load = bench.means("ppk", "BrokerLoad", "repeat=1", where="$endpoints == 200 && $rotation == 5")
    # A cycle is the interval less half the jitter, IKE's two round trips, and the agreement.
    cycle = rotation * (1 - jitter / 2) + 6 * peer_delay + 2 * broker_delay + service_time
    busy = 100 * endpoints * service_time / cycle
    name = f"broker busy with {endpoints} endpoints (%)"
    yield Check(name, "utilization law", busy, 100 * load["brokerUtilization"], 0.5, "verified")
