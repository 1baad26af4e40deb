"""Figures of metrics against iteration variables."""

import warnings

from matplotlib.figure import Figure

from rekeysim._errors import RekeysimError
from rekeysim._plots.chart import Kind, plan_chart
from rekeysim._plots.drawing import draw
from rekeysim._results.study import Results, Where, load_study
from rekeysim._results.summary import summarize_study

__all__ = ["plot"]


def plot(
    results: Results,
    metric: str = "decipheredRatio",
    *,
    kind: Kind | None = None,
    x: str | None = None,
    y: str | None = None,
    hue: str | None = None,
    row: str | None = None,
    col: str | None = None,
    width: float | str | None = None,
    where: Where | None = None,
    config: str | None = None,
) -> Figure:
    """Draw a metric's mean and 95% confidence interval against the iteration variable `x`.

    `results` is what `read_scalars` takes, or rows of what it returns. `kind` is ``"line"``, ``"bar"``
    or ``"heatmap"``: by default a heat map if `y` is given, lines if `x` is numeric, and else bars.
    Each value of `hue` is a series, and `y` is the second axis of a heat map. By default these and `x`
    are the variables with the most values. Each combination of the other variables is a panel, so no
    variable is averaged over; `row` and `col` arrange the panels.

    `width` is ``"column"`` (3.5 in), ``"page"`` (7.16 in), a number of inches or a length such as ``"85mm"``.
    `where` keeps the runs with the given values, as in ``{"installedSas": 5, "dataRate": [1, 1.5]}``.
    `config` chooses among several configs.

    The figure is not registered with pyplot: save it with ``savefig``, or leave it as a cell's result.
    Warnings and errors are those of `summarize`.
    """
    study = load_study(results, config, where)
    metrics = study.find_metrics([metric])
    if len(metrics) > 1:
        raise RekeysimError(f"{len(metrics)} modules record {metric}. Name one, such as {metrics[0].name!r}.")
    summary = summarize_study(study, metrics)
    chart = plan_chart(summary, metrics[0], x, hue, kind=kind, y=y, row=row, col=col, width=width)
    for warning in summary.warnings:
        warnings.warn(warning, stacklevel=2)
    return draw(chart)
