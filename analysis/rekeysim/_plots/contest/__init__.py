"""The kinds of figure in which contestants, such as protocols, stand side by side."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rekeysim._errors import RekeysimError
from rekeysim._plots.chart import Chart, fixed_values, free_chart, one_metric
from rekeysim._plots.contest.dots import CONTROL, RECOVERY, Panel, axis_of, draw_dots
from rekeysim._plots.contest.frontier import draw_frontier, keyless
from rekeysim._plots.contest.limits import best_settings, draw_limits
from rekeysim._plots.contest.parts import Contest
from rekeysim._plots.declarations import Table
from rekeysim._plots.labels import Labels, filled
from rekeysim._plots.look import Look
from rekeysim._plots.style import COLOURS, PAGE_WIDTH
from rekeysim._results.folders import Folders
from rekeysim._results.study import Metric, Study
from rekeysim._results.summary import Summary
from rekeysim._results.variables import spell
from rekeysim._results.wiring import measured_seconds

#: With the metrics that each draws. The panels of dots name their own.
KINDS = {
    "dots": (),
    "frontier": ("goodput", "dataBitsPerKeyBit", "keyBitsConsumed"),
    "best": ("rekeyingLossRatio", "keyAge"),
}


def needs(study: Study, figure: Table) -> list[Metric]:
    """The figure's metrics. Raises if they are missing, or if a variable would be drawn over."""
    names = list(KINDS[figure["kind"]])
    for part in figure.get("panels", [{}]):
        names += [_panel_metric(study, part).name] if part else []
        keys = {**figure, **part}
        few = [study.variable(keys[role]) for role in ("y", "hue", "col", "each") if role in keys]
        others = [keys[role] for role in ("x", "over", "first") if role in keys]
        placed = few + [study.variable(name) for name in (*others, *part.get("where", ()))]
        if isinstance(study, Folders) and study.variables[0] not in placed:
            raise RekeysimError(f"a figure of the kind {figure['kind']} has no place left for the folders")
        for variable in study.variables:
            if (count := placed.count(variable)) > 1 or (count == 0 and len(variable.values) > 1):
                raise RekeysimError(f"{variable.name} has {count} places in a figure. Give it one.")
            if variable in few and len(variable.values) > len(COLOURS):
                raise RekeysimError(f"{variable.name} has over {len(COLOURS)} values. Run fewer.")
    if figure["kind"] == "best" and not study.variable(figure["x"]).is_numeric:
        raise RekeysimError(f"{figure['x']} is no number. Give the limit on a key's age as x.")
    return [one_metric(study, name) for name in names + ["recovered"] * (RECOVERY in names)]


def explains_gaps(summary: Summary, figure: Table) -> bool:
    """Who takes no key has no data bits per key bit. The frontier says so, so nothing is amiss."""
    if figure.get("kind") != "frontier":
        return False
    table, hue = summary.table, summary.study.variable(figure["hue"]).name
    measured = table[~(table[hue].isin(keyless(table, hue)) & (table["metric"] == "dataBitsPerKeyBit"))]
    return bool((measured["n"] == measured["n"].max()).all())


def charts(
    summary: Summary, figure: Table, metrics: list[Metric], labels: Labels, look: Look
) -> Iterator[tuple[str, Chart]]:
    study, kind = summary.study, figure["kind"]
    table = summary.table[summary.table["metric"].isin([metric.name for metric in metrics])]
    roles = {
        role: study.variable(figure[role])
        for role in ("x", "y", "hue", "col", "over", "each")
        if role in figure
    }
    name, size = figure.get("name", f"{study.config}-{kind}"), look.inches(PAGE_WIDTH)

    def chart(rows: pd.DataFrame, draw: Callable[[Contest], Figure], texts: pd.DataFrame = table) -> Chart:
        title, note = (filled(figure.get(key, ""), texts) for key in ("title", "note"))
        drawn_by = partial(draw, Contest(rows, roles, labels, title, note, size))
        return free_chart(study, figure.get("caption", title or name), rows, drawn_by)

    if kind == "frontier":
        yield name, chart(table, draw_frontier)
    elif kind == "dots":
        if panels := _panels(study, figure, labels):
            table = _with_control_rate(study, table)
            parts = [rows for panel in panels for rows in (panel.rows(table), panel.recovered(table))]
            yield name, chart(pd.concat(parts), partial(draw_dots, panels=panels))
    elif each := roles.get("each"):
        # Those to whom the variable does not apply have the value 0, and are in every figure.
        for index, value in enumerate([value for value in each.values if value != 0] or [0]):
            rows = table[table[each.name].isin([0, value])]
            own = rows[rows[each.name] != 0]
            suffix = filled(figure.get("suffix", ""), own) or f"-{spell(value)}"
            yield name + suffix * (index > 0), chart(best_settings(rows, roles), draw_limits, own)
    else:
        yield name, chart(best_settings(table, roles), draw_limits)


def _panel_metric(study: Study, panel: Table) -> Metric:
    """The first that the results have."""
    recorded = {name for metric in study.metrics for name in (metric.name, metric.scalar)}
    return one_metric(study, next((name for name in panel["metric"] if name in recorded), panel["metric"][0]))


def _panels(study: Study, figure: Table, labels: Labels) -> list[Panel]:
    """The panels follow the study's values, since a filtered sweep or a user's copy may have others."""
    panels = []
    for part in figure["panels"]:
        wheres = [part.get("where", {})]
        for role in sorted(part.keys() & {"each", "first"}):
            values = study.variable(part[role]).values[: None if role == "each" else 1]
            wheres = [where | {part[role]: value} for where in wheres for value in values]
        for fixed in (fixed for where in wheres if (fixed := fixed_values(study, where)) is not None):
            title = part.get("title", ", ".join(labels.title(study.variable(n), x) for n, x in fixed.items()))
            if (panel := Panel(title, axis_of(_panel_metric(study, part), labels), fixed)) not in panels:
                panels.append(panel)
    return panels


def _with_control_rate(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """Turns controlBytes into controlRate, in bit/s over the measured time."""
    table = table.copy()
    is_control = table["metric"] == "controlBytes"
    if is_control.any():
        seconds = np.array([measured_seconds(runs[0]) for runs in study.points.values()])
        table.loc[is_control, ["mean", "ci_low", "ci_high"]] *= 8 / seconds[:, None]
        table.loc[is_control, "metric"] = CONTROL
    return table
