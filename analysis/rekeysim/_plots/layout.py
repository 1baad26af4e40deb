"""Gives every variable its place in a figure: an axis, the series, the panels or the title."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._plots.style import COLOURS, COLUMN_WIDTH, PAGE_WIDTH, inches
from rekeysim._results.folders import FOLDER
from rekeysim._results.study import find_variable
from rekeysim._results.variables import Value, Variable

#: The values of the facet variables in one panel.
Panel = tuple[Value, ...]

#: The kinds whose x axis is no variable.
CURVE_KINDS = ("cdf", "time")
#: The kinds that network/ draws.
NETWORK_KINDS = ("map", "stores")
#: The most that a layout chooses by itself.
MAX_SERIES = 8
MAX_PANELS = 24
# In inches, with the panel's labels.
_NARROWEST_PANEL = 1.1
_USUAL_PANEL = 2.3
_CELLS_IN_A_COLUMN = 5


@dataclass(frozen=True, eq=False)
class Layout:
    #: None for a study without iteration variables, and for the `CURVE_KINDS`.
    x: Variable | None
    #: The series, or the y axis of a heat map.
    hue: Variable | None
    facets: tuple[Variable, ...]
    constants: tuple[Variable, ...]
    kind: str
    #: The panels, row by row.
    grid: tuple[tuple[Panel, ...], ...]
    #: In inches.
    width: float


def lay_out(
    variables: Sequence[Variable],
    table: pd.DataFrame,
    kind: str | None,
    wishes: Mapping[str, str | None],
    width: float | str | None,
) -> Layout:
    """For the values that `table` has. `wishes` names variables for x, y, hue, row and col."""
    free = {variable.name: _narrow(variable, table) for variable in variables}
    roles: dict[str, str] = {}
    chosen: dict[str, Variable] = {}
    for role, wanted in wishes.items():
        if wanted:
            name = find_variable(variables, wanted).name
            if roles.setdefault(name, role) != role:
                raise RekeysimError(f"{wanted} cannot be both {roles[name]} and {role}. Give it one place.")
            chosen[role] = free.pop(name)

    across = None if kind in CURVE_KINDS else chosen.get("x") or _take_axis(free)
    if kind == "heatmap":
        series = chosen.get("y") or _take_axis(free)
        if series is None:
            raise RekeysimError(
                "a heat map needs two iteration variables for its axes. Draw lines or bars instead."
            )
    else:
        series = chosen.get("hue") or _take_series(free)
        if series and len(series.values) > len(COLOURS):
            mend = "Put it in col" if kind in CURVE_KINDS else "Put it on the x axis, draw a heat map"
            raise RekeysimError(
                f"{series.name} has {len(series.values)} values, and a figure holds {len(COLOURS)} series. "
                f"{mend}, or keep some with --where {series.name}=VALUE."
            )
    kind = kind or ("line" if across and across.is_numeric else "bar")

    size = None if width is None else inches(width)
    others = [variable for variable in free.values() if len(variable.values) > 1]
    facets, grid = _arrange(table, chosen.get("row"), chosen.get("col"), others, kind, size or PAGE_WIDTH)
    cells = len(across.values) if across and kind == "heatmap" else 1
    size = size or (COLUMN_WIDTH if len(grid[0]) == 1 and cells <= _CELLS_IN_A_COLUMN else PAGE_WIDTH)
    if size / len(grid[0]) < _NARROWEST_PANEL:
        raise RekeysimError(
            f"{len(grid[0])} panels side by side do not fit in {size:.3g} inches. Put {facets[-1].name} in "
            f"the rows, give a larger --width, or keep some with --where {facets[-1].name}=VALUE."
        )
    constants = tuple(variable for variable in free.values() if len(variable.values) == 1)
    return Layout(across, series, facets, constants, kind, grid, size)


def _take_axis(free: dict[str, Variable]) -> Variable | None:
    return free.pop(max(free.values(), key=_fitness_for_axis).name) if free else None


def _take_series(free: dict[str, Variable]) -> Variable | None:
    """Folders are compared best within one panel."""
    few = [variable for variable in free.values() if 1 < len(variable.values) <= MAX_SERIES]
    return free.pop(max(few, key=lambda v: (v.name == FOLDER, len(v.values))).name) if few else None


def _arrange(
    table: pd.DataFrame,
    row: Variable | None,
    col: Variable | None,
    others: list[Variable],
    kind: str,
    width: float,
) -> tuple[tuple[Variable, ...], tuple[tuple[Panel, ...], ...]]:
    """The facets, and their panels. Those that the user left open take the side that is left open."""
    down = ([row] if row else []) + (others if col else [])
    across = [col] if col else others
    lefts, tops = _combinations(table, down), _combinations(table, across)
    facets = (*down, *across)
    if (count := len(lefts) * len(tops)) > MAX_PANELS:
        raise RekeysimError(
            f"{' and '.join(facet.name for facet in facets)} would need {count} panels, and a figure holds "
            f"{MAX_PANELS}. Keep some with --where {facets[0].name}=VALUE."
        )
    if row or col:
        return facets, tuple(tuple(left + top for top in tops) for left in lefts)
    # The cells of a heat map need room for their numbers.
    columns = max(1, min(2 if count == 4 or kind == "heatmap" else 3, int(width / _USUAL_PANEL)))
    return facets, tuple(tuple(tops[first : first + columns]) for first in range(0, count, columns))


def _combinations(table: pd.DataFrame, variables: list[Variable]) -> list[Panel]:
    present = set(zip(*(table[variable.name].tolist() for variable in variables), strict=True)) or {()}
    return sorted(present, key=lambda key: [v.values.index(x) for v, x in zip(variables, key, strict=True)])


def _narrow(variable: Variable, table: pd.DataFrame) -> Variable:
    present = set(table[variable.name].tolist())
    return replace(variable, values=tuple(value for value in variable.values if value in present))


def _fitness_for_axis(variable: Variable) -> tuple[bool, bool, bool, bool, int, bool]:
    count = len(variable.values)
    return (
        count > 1,
        variable.name != FOLDER,
        count > MAX_SERIES,
        variable.is_numeric,
        count,
        bool(variable.unit),
    )
