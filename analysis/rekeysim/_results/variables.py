"""Iteration variables as typed columns, with their units."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache, lru_cache

import pandas as pd

from rekeysim._labels import POINT, read_labels
from rekeysim._results.sca import Run
from rekeysim._results.tokens import DECIMAL, unquote

Value = float | str | bool

_QUANTITY = re.compile(rf"({DECIMAL}|[-+]?inf) *([A-Za-z]*)")
_SCALES = (
    {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "min": 60 * 10**9, "h": 3600 * 10**9},
    {"bps": 1, "kbps": 10**3, "Mbps": 10**6, "Gbps": 10**9, "Tbps": 10**12},
    {"b": 1, "B": 8, "kB": 8000, "KiB": 8 * 2**10, "MB": 8 * 10**6, "MiB": 8 * 2**20},
    {"mm": 1, "cm": 10, "m": 10**3, "km": 10**6},
    {"Hz": 1, "kHz": 10**3, "MHz": 10**6, "GHz": 10**9},
)
_UNIT_SPELLINGS = {"b": "bit", "us": "µs"} | {f"{p}bps": f"{p}bit/s" for p in ("", "k", "M", "G", "T")}


@dataclass(frozen=True)
class Variable:
    #: The column's name: that of the ini file, with a leading $ if another column has that name.
    name: str
    unit: str
    #: The distinct values: numbers in ascending order, text in the order of the sweep.
    values: tuple[Value, ...]

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.values[0], str | bool)

    def describe(self, value: Value) -> str:
        """For example, ``keyInterval = 25 ms``."""
        return f"{self.name} = {spell(value)} {spell_unit(self.unit)}".rstrip()

    def find(self, wanted: Value) -> Value | None:
        """The value that the user means by 25, "25", "25ms" or "0.025s"."""
        text = spell(wanted)
        if not self.is_numeric:
            return next((value for value in self.values if spell(value) == unquote(text)), None)
        match = _QUANTITY.fullmatch(text)
        number = convert(match[1], match[2] or self.unit, self.unit) if match else None
        return next((value for value in self.values if value == number), None)


def spell(value: object) -> str:
    """A variable's value as an ini file would have it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


@lru_cache(maxsize=4096)
def split_quantity(text: str) -> tuple[float, str]:
    """The number and the unit of ``25ms``, or NaN and no unit for other text."""
    match = _QUANTITY.fullmatch(text)
    return (float(match[1]), match[2]) if match else (math.nan, "")


def spell_unit(unit: str) -> str:
    return _UNIT_SPELLINGS.get(unit, unit)


def with_unit(name: str, unit: str) -> str:
    """The heading of a column of points may have its unit already."""
    return f"{name} ({spell_unit(unit)})" if unit and not name.endswith((f"({unit})", f"[{unit}]")) else name


def tabulate_variables(runs: Sequence[Run], taken: Collection[str]) -> tuple[pd.DataFrame, list[Variable]]:
    """One row a run and one column a variable. No column gets a name that is in `taken`."""
    columns: dict[str, list[Value | None]] = {}
    variables = []
    runs = _as_rows(runs)
    for name in dict.fromkeys(name for run in runs for name in run.variables):
        having = [run for run in runs if name in run.variables]
        typed, unit = _type_values(list(dict.fromkeys(run.variables[name] for run in having)))
        values = list(dict.fromkeys(typed.values()))
        if not isinstance(values[0], str):
            values.sort()
            unit = unit or _unit_from_settings(name, having)
        column = f"${name}" if name in taken else name
        columns[column] = [typed[run.variables[name]] if name in run.variables else None for run in runs]
        variables.append(Variable(column, unit, tuple(values)))
    return pd.DataFrame(columns, index=pd.RangeIndex(len(runs))), variables


def _as_rows(runs: Sequence[Run]) -> Sequence[Run]:
    """Runs from points, with the index and the headings of the user's frame as their variables."""
    labels_in = cache(read_labels)
    renamed = []
    for run in runs:
        point = unquote(run.variables.get(POINT, ""))
        labels = labels_in(run.path.parent) if point else None
        if labels is None or point not in labels.rows:
            return runs
        columns = {heading: run.variables[name] for name, heading in labels.headings.items()}
        others = {name: text for name, text in run.variables.items() if name not in (POINT, *labels.headings)}
        index = {
            f"${name}" if name in others else name: text
            for name, text in zip(labels.index, labels.rows[point], strict=True)
        }
        renamed.append(replace(run, variables=index | columns | others))
    return renamed


def _type_values(texts: list[str]) -> tuple[Mapping[str, Value], str]:
    """Numbers if all the texts are quantities of one kind, in the smallest unit among them."""
    if set(texts) <= {"true", "false"}:
        return {text: text == "true" for text in texts}, ""
    matches = [match for text in texts if (match := _QUANTITY.fullmatch(text))]
    if len(matches) == len(texts):
        units = {match[2] for match in matches}
        scale = next((scale for scale in _SCALES if units <= scale.keys()), {})
        unit = min(units, key=lambda unit: scale.get(unit, 1))
        numbers = {m[0]: number for m in matches if (number := convert(m[1], m[2], unit)) is not None}
        if len(numbers) == len(texts):
            return numbers, unit
    return {text: unquote(text) for text in texts}, ""


def convert(digits: str, unit: str, target: str) -> float | None:
    number = float(digits)
    if unit != target:
        scale = next((scale for scale in _SCALES if unit in scale and target in scale), None)
        if scale is None:
            return None
        # In decimal, 1.1 s is exactly 1100 ms.
        number = float(Decimal(repr(number)) * scale[unit] / scale[target])
    elif digits.lstrip("+-").isdigit() and abs(number) < 2**63:
        return int(digits)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _unit_from_settings(name: str, runs: Sequence[Run]) -> str:
    """The unit after the braces of ``${name=25,50}ms``, which only the configuration lines keep."""
    samples = {run.variables[name]: run for run in runs}
    units = {}
    for key in runs[0].settings:
        found = {_unit_after(text, run.settings.get(key, "")) for text, run in samples.items()}
        if len(found) == 1 and (unit := found.pop()) is not None:
            units[key] = unit
    # With one value, a line can match by chance: 15 SAs and a delay of 15ms. Only its name settles that.
    namesakes = {unit for key, unit in units.items() if key.rpartition(".")[2] == name}
    candidates = namesakes
    if not candidates and len(samples) > 1:
        candidates = set(units.values()) or _units_in_expressions(samples)
    return candidates.pop() if len(candidates) == 1 else ""


def _unit_after(number: str, setting: str) -> str | None:
    match = _QUANTITY.fullmatch(setting)
    return match[2] if match and match[1] == number else None


def _units_in_expressions(samples: Mapping[str, Run]) -> set[str]:
    """Those of lines such as ``2s - ${name}ms``, in which nothing but the number differs between samples."""
    shapes = [
        {
            (key, setting[: match.start()], match[1], setting[match.end() :])
            for key, setting in run.settings.items()
            for match in re.finditer(rf"(?<![\w.])(?<![eE][-+]){re.escape(text)}([A-Za-z]+)\b", setting)
            if any(match[1] in scale for scale in _SCALES)
        }
        for text, run in samples.items()
    ]
    return {unit for _, _, unit, _ in set.intersection(*shapes)}
