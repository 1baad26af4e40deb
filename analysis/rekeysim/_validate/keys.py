"""The key sources against published rates, and against the limit of all point-to-point QKD."""

import math
from collections.abc import Iterator

from rekeysim._validate.check import Bench, Check, last_step

_SECONDS = 100
# So many pulses that even the last metres before the cut-off yield whole bits.
_PULSES_PER_SECOND = 1e11
_DECIBELS_PER_KM = 0.21
_STEPS_PER_KM = 100


def checks(bench: Bench) -> Iterator[Check]:
    for decoys, name, expected in (("infinite", "infinite", 142.05), ("vacuumWeak", "vacuum + weak", 140.55)):
        source = "Ma, Qi, Zhao and Lo"
        yield Check(
            f"BB84 reach, {name} decoys (km)", source, expected, _reach(bench, decoys), 0.5, "reproduced"
        )

    # A perfect receiver comes closest to the bound.
    perfect = ("receiverEfficiency=1", "detectorError=0", "backgroundYield=0", "errorCorrectionFactor=1")
    best = (*perfect, "siftingFactor=1", "signalIntensity=1", 'decoys="infinite"')
    distances = (1, 10, 50, 100, 200, 300)
    outside = sum(not 0 < _bits_per_pulse(bench, km, *best) <= _plob(km) for km in distances)
    yield Check(
        f"ideal BB84 rates not within the PLOB bound, of {len(distances)}",
        "PLOB bound",
        0,
        outside,
        0,
        "verified",
    )

    for km, expected in ((0, 12500), (25, 3300), (50, 550)):
        rate = _rate(bench, 'typename="MeasuredKeySource"', f"distance={km}km")
        yield Check(f"AIT key rate at {km} km (bit/s)", "Marksteiner III", expected, rate, 1, "calibrated")


def _rate(bench: Bench, *settings: str) -> float:
    idle = ("repeat=1", f"sim-time-limit={_SECONDS}s", "**.dataRate=0bps", "**.keyInterval=60s")
    run = bench.means("keys", "General", *idle, *(f"*.qkd.{setting}" for setting in settings))
    return run["keyBitsGenerated"] / _SECONDS


def _bits_per_pulse(bench: Bench, km: float, *settings: str) -> float:
    link = (f"pulseRate={_PULSES_PER_SECOND}Hz", f"attenuation={_DECIBELS_PER_KM}", f"distance={km}km")
    return _rate(bench, 'typename="Bb84KeySource"', *link, *settings) / _PULSES_PER_SECOND


def _reach(bench: Bench, decoys: str) -> float:
    """The greatest distance at which a run yields key."""

    def yields_key(steps: int) -> bool:
        return _bits_per_pulse(bench, steps / _STEPS_PER_KM, f'decoys="{decoys}"') > 0

    return last_step(yields_key, 200 * _STEPS_PER_KM) / _STEPS_PER_KM


def _plob(km: float) -> float:
    return -math.log2(1 - 10 ** (-_DECIBELS_PER_KM * km / 10))
