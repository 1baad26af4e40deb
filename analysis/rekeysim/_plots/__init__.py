"""Figures of metrics against iteration variables."""

import warnings

from matplotlib.figure import Figure

from rekeysim._errors import RekeysimError
from rekeysim._plots.chart import plan_chart
from rekeysim._plots.drawing import draw
from rekeysim._results.study import Results, Where, load_study
from rekeysim._results.summary import summarize_study

__all__ = ["plot"]


def plot(
    results: Results,
    metric: str = "decipheredRatio",
    *,
    x: str | None = None,
    hue: str | None = None,
    where: Where | None = None,
    config: str | None = None,
) -> Figure:
    """Draw a metric's mean and 95% confidence interval against the iteration variable `x`.

    `results` is what `read_scalars` takes, or rows of what it returns. Each value of `hue` is a series,
    and each combination of the other variables is a panel, so no variable is averaged over.
    By default `x` and `hue` are the variables with the most values. `where` keeps the runs with the
    given values, as in ``{"installedSas": 5, "dataRate": [1, 1.5]}``. `config` chooses among several configs.

    The figure is not registered with pyplot: save it with ``savefig``, or leave it as a cell's result.
    Warnings and errors are those of `summarize`.
    """
    study = load_study(results, config, where)
    metrics = study.find_metrics([metric])
    if len(metrics) > 1:
        raise RekeysimError(f"{len(metrics)} modules record {metric}. Name one, such as {metrics[0].name!r}.")
    summary = summarize_study(study, metrics)
    chart = plan_chart(summary, metrics[0], x, hue)
    for warning in summary.warnings:
        warnings.warn(warning, stacklevel=2)
    return draw(chart)
