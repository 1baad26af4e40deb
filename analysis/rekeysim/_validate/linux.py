"""LinuxTcp against the real Linux of the testbed."""

from collections.abc import Iterator

import pandas as pd

from rekeysim._paths import project_root
from rekeysim._validate.check import Bench, Check

_SOURCE = "testbed, Linux"


def checks(bench: Bench) -> Iterator[Check]:
    results = project_root() / "testbed" / "results"
    for (delay, loss), cases in pd.read_csv(results / "linux-tcp.csv").groupby(["delayMs", "loss"]):
        yield from _requests(bench, cases, float(str(delay)), float(str(loss)))
    for case in pd.read_csv(results / "linux-bulk.csv").to_dict("records"):
        delay, loss, real = case["delayMs"], case["loss"], case["goodputMbps"]
        goodput = bench.means("linux", "Bulk", *_link(delay, loss))["goodput"] / 1e6
        name = f"bulk goodput at {_name(delay, loss)} (Mbit/s)"
        yield Check(name, _SOURCE, real, goodput, 0.2 * real, "predicted")


def _requests(bench: Bench, cases: pd.DataFrame, delay: float, loss: float) -> Iterator[Check]:
    """The cases in which Linux is hardly ever out of sync share a row, as each would be too easy to meet."""
    scalars = bench.scalars("linux", "Requests", *_link(delay, loss))
    ratios = scalars[scalars["name"] == "outOfSyncRatio"]
    ours = 100 * ratios.groupby(["nagle", "keyInterval", "installedSas"])["value"].mean()
    errors = []
    for case in cases.to_dict("records"):
        real = case["outOfSyncPercent"]
        point = nagle, interval, sas = case["nagle"], case["keyIntervalMs"], case["installedSas"]
        if real < 1:
            errors.append(abs(ours[point] - real))
            continue
        name = f"out of sync at {_name(delay, loss)}, {sas} SAs, {interval} ms keys"
        name += " (%)" if nagle else ", no Nagle (%)"
        yield Check(name, _SOURCE, real, ours[point], max(1, 0.15 * real), "predicted")
    if errors:
        name = f"worst error of the {len(errors)} cases under 1% at {_name(delay, loss)} (points)"
        yield Check(name, _SOURCE, 0, max(errors), 1, "predicted")


def _link(delay: float, loss: float) -> tuple[str, ...]:
    return f"**.link.delay={delay}ms", f"**.link.dropProbability={loss}"


def _name(delay: float, loss: float) -> str:
    return f"{delay:g} ms and {100 * loss:g}% loss"
