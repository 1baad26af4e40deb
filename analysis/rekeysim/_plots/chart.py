"""Decides what a figure shows: every variable is the x axis, the series, the panels or a constant."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._results.study import Metric
from rekeysim._results.summary import Summary
from rekeysim._results.variables import Value, Variable

MAX_SERIES = 8
MAX_PANELS = 24


@dataclass(frozen=True, eq=False)
class Chart:
    config: str
    metric: Metric
    #: The summary's rows for this metric.
    table: pd.DataFrame
    #: None for a study without iteration variables.
    x: Variable | None
    hue: Variable | None
    facets: tuple[Variable, ...]
    constants: tuple[Variable, ...]

    def panels(self) -> list[tuple[tuple[Value, ...], pd.DataFrame]]:
        """The values of the facet variables in each panel, and its rows."""
        rows: dict[tuple[Value, ...], list[int]] = {}
        columns = [self.table[facet.name].tolist() for facet in self.facets]
        for index in range(len(self.table)):
            rows.setdefault(tuple(column[index] for column in columns), []).append(index)
        order = sorted(
            rows, key=lambda key: [f.values.index(v) for f, v in zip(self.facets, key, strict=True)]
        )
        return [(key, self.table.iloc[rows[key]]) for key in order]


def plan_chart(
    summary: Summary,
    metric: Metric,
    x: str | None = None,
    hue: str | None = None,
    fixed: Mapping[str, Value] | None = None,
) -> Chart:
    """Lay out the rows of `summary` that have the `fixed` values. There must be some."""
    study = summary.study
    table = summary.table[summary.table["metric"] == metric.name]
    for name, value in (fixed or {}).items():
        table = table[table[name] == value]
    free = {variable.name: _narrow(variable, table) for variable in study.variables}

    names = [study.variable(name).name if name else None for name in (x, hue)]
    if names[0] and names[0] == names[1]:
        raise RekeysimError(f"{x} cannot be both the x axis and the series")
    across, series = (free.pop(name) if name else None for name in names)
    if across is None and free:
        across = free.pop(max(free.values(), key=_fitness_for_x).name)
    if series is None and (few := [v for v in free.values() if 1 < len(v.values) <= MAX_SERIES]):
        series = free.pop(max(few, key=lambda variable: len(variable.values)).name)
    if series and len(series.values) > MAX_SERIES:
        raise RekeysimError(
            f"{series.name} has {len(series.values)} values, and a figure holds {MAX_SERIES} series. "
            f"Put it on the x axis, or keep some with --where {series.name}=VALUE."
        )

    facets = tuple(variable for variable in free.values() if len(variable.values) > 1)
    constants = tuple(variable for variable in free.values() if len(variable.values) == 1)
    chart = Chart(study.config, metric, table.reset_index(drop=True), across, series, facets, constants)
    if (panels := len(chart.panels())) > MAX_PANELS:
        raise RekeysimError(
            f"{' and '.join(facet.name for facet in facets)} would need {panels} panels, and a figure holds "
            f"{MAX_PANELS}. Keep some with --where {facets[0].name}=VALUE."
        )
    return chart


def _narrow(variable: Variable, table: pd.DataFrame) -> Variable:
    present = set(table[variable.name].tolist())
    return replace(variable, values=tuple(value for value in variable.values if value in present))


def _fitness_for_x(variable: Variable) -> tuple[bool, bool, bool, int, bool]:
    count = len(variable.values)
    return count > 1, count > MAX_SERIES, variable.is_numeric, count, bool(variable.unit)
