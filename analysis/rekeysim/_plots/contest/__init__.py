"""The figures of ini/comparison.ini, in which the protocols stand side by side."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rekeysim._config.expressions import evaluate_constant
from rekeysim._plots.chart import MAX_SERIES, Chart
from rekeysim._plots.contest.dots import CONTROL, DELIVERY, KEY_AGE, LOSS, RECOVERY, Axis, Panel, draw_dots
from rekeysim._plots.contest.frontier import draw_frontier
from rekeysim._plots.contest.limits import best_settings, draw_limits
from rekeysim._plots.contest.parts import (
    Contest,
    keyless_protocols,
    name_of,
)
from rekeysim._plots.style import (
    PAGE_WIDTH,
    inches,
)
from rekeysim._results.study import Metric, Study
from rekeysim._results.summary import summarize_study

# The figures' names, and their captions in a report.
_SUBJECTS = {
    "tradeoff": "Loss from rekeying against key age, with each protocol at its best settings",
    "comparison": "Key age, control traffic and a key outage, for each protocol on each link",
    "loss": "Loss from rekeying of each protocol on each link",
    "delivery": "Packets delivered by each protocol on each link",
    "key-age": "Mean key age of each protocol on each link",
    "overhead": "Control traffic of each protocol on each link",
    "untuned": "Loss of each protocol on each link, without tuning",
    "recovery": "Recovery time of each protocol on each link",
    "frontier": "Goodput against data bits per QKD key bit, for each protocol and link",
}
# The metrics and the further iteration variables that each config's figures need.
_NEEDS = {
    "Tradeoff": (("rekeyingLossRatio", "keyAge"), {"keyAgeLimit", "keysAhead", "rekeyAt"}),
    "HeadToHead": (("decipheredRatio", "keyAge", "controlBytes"), {"keys"}),
    "Untuned": (("decipheredRatio",), set()),
    "Recovery": (("recoveryTime", "recovered"), {"disturbance"}),
    "Frontier": (("goodput", "dataBitsPerKeyBit", "keyBitsConsumed"), {"keyPeriod"}),
}


def contest_charts(study: Study, width: float | str | None) -> tuple[dict[str, Chart], tuple[str, ...]]:
    """The charts by name and their warnings, or no charts if the study is not one of that file's."""
    if not _suits(study):
        return {}, ()
    # Results of release 0.1.0 lack the loss from rekeying.
    loss = LOSS if any(metric.name == LOSS.metric for metric in study.metrics) else DELIVERY
    names = _NEEDS[study.config][0]
    names += (LOSS.metric,) if loss is LOSS and DELIVERY.metric in names else ()
    summary = summarize_study(study, study.find_metrics(names))
    table = _with_control_rate(study, summary.table)
    protocols, links = study.variable("protocol"), study.variable("link")
    size = PAGE_WIDTH if width is None else inches(width)

    def chart(name: str, rows: pd.DataFrame, draw: Callable[[Contest], Figure]) -> Chart:
        subject = Metric(_SUBJECTS[name], "", name, "", "")
        drawn_by = partial(draw, Contest(rows, protocols, links, size))
        return Chart(study.config, subject, rows, None, None, (), (), "line", (), size, drawn_by=drawn_by)

    if study.config == "Tradeoff":
        # The protocols that hold no keys ahead are in each figure.
        aheads = sorted(set(table["keysAhead"]) - {0}) or [0]
        return {
            "tradeoff" + f"-{ahead:g}-ahead" * (ahead != aheads[0]): chart(
                "tradeoff", best_settings(table[table["keysAhead"].isin([0, ahead])]), draw_limits
            )
            for ahead in aheads
        }, summary.warnings
    if study.config == "Frontier":
        # A protocol that takes no key has no data bits per key bit. The figure says so, so nothing is amiss.
        keyless = keyless_protocols(table)
        measured = table[~(table["protocol"].isin(keyless) & (table["metric"] == "dataBitsPerKeyBit"))]
        is_whole = (measured["n"] == measured["n"].max()).all()
        return {"frontier": chart("frontier", table, draw_frontier)}, (
            study.warnings if is_whole else summary.warnings
        )
    charts = {}
    for name, panels in _dot_plots(study, loss).items():
        parts = [panel.rows(table, metric) for panel in panels for metric in (None, "recovered")]
        charts[name] = chart(name, pd.concat(parts), partial(draw_dots, panels=panels))
    return charts, summary.warnings


def _dot_plots(study: Study, loss: Axis) -> dict[str, list[Panel]]:
    """The panels follow the study's values, since a user's copy may have others."""

    def by(name: str, axis: Axis) -> list[Panel]:
        return [Panel(name_of(value), axis, {name: value}) for value in study.variable(name).values]

    if study.config == "Untuned":
        title = "Keys of 100 ms, with every other default. IKEv2's then expire at 110 ms."
        return {"untuned": [Panel(title, loss)]}
    if study.config == "Recovery":
        return {"recovery": by("disturbance", RECOVERY)}
    lost, delivery, age, control = (by("keys", axis) for axis in (loss, DELIVERY, KEY_AGE, CONTROL))
    outage = [panel for panel in lost[1:] + age[1:] if panel.where["keys"] == "outage"]
    plots = {
        "comparison": [age[0], control[0], *outage],
        "delivery": delivery,
        "key-age": age,
        "overhead": control,
    }
    return plots | ({"loss": lost} if loss is LOSS else {})


def _suits(study: Study) -> bool:
    """A user's config may have a shipped name and other contents, and no variable may be averaged over."""
    if study.config not in _NEEDS:
        return False
    metrics, further = _NEEDS[study.config]
    needed = {"protocol", "link", *further}
    sizes = {variable.name: len(variable.values) for variable in study.variables}
    return (
        set(metrics) <= {metric.name for metric in study.metrics}
        and {name for name, size in sizes.items() if size > 1} <= needed <= sizes.keys()
        and all(sizes[name] <= MAX_SERIES for name in needed - {"keyPeriod", "keyAgeLimit", "rekeyAt"})
    )


def _with_control_rate(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """Turns controlBytes into controlRate, in bit/s over the measured time."""
    table = table.copy()
    is_control = table["metric"] == "controlBytes"
    if is_control.any():
        seconds = np.array([_measured_seconds(runs[0].settings) for runs in study.points.values()])
        table.loc[is_control, ["mean", "ci_low", "ci_high"]] *= 8 / seconds[:, None]
        table.loc[is_control, "metric"] = CONTROL.metric
    return table


def _measured_seconds(settings: Mapping[str, str]) -> float:
    end, start = (
        evaluate_constant(settings.get(key, "0s"), "double", "s").number
        for key in ("sim-time-limit", "warmup-period")
    )
    return end - start if end > start else np.nan
