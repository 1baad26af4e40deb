"""The statistics, histograms and parameters of scalar files as tidy DataFrames."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pandas as pd

from rekeysim._results.files import Paths
from rekeysim._results.lines import fault
from rekeysim._results.sca import Section
from rekeysim._results.scalars import read_rows
from rekeysim._results.tokens import parse_number
from rekeysim._results.variables import split_quantity

_Row = tuple[Any, ...]

# The frame's columns, and the fields of the file that they hold.
_FIELDS = {name: name for name in ("count", "mean", "stddev", "min", "max", "sum", "sqrsum", "weights")} | {
    "weighted_sum": "weightedSum",
    "sqrsum_weights": "sqrSumWeights",
    "weighted_sqrsum": "weightedSqrSum",
}


def read_statistics(paths: Paths) -> pd.DataFrame:
    """Read the summary statistics in OMNeT++ scalar files, those of histograms included.

    `paths` is as in `read_scalars`. The result has one row for each statistic of each run, with the columns
    of `read_scalars`. In place of `value` it has `count`, `mean`, `stddev`, `min`, `max`, `sum` and `sqrsum`,
    and for weighted statistics `weights`, `weighted_sum`, `sqrsum_weights` and `weighted_sqrsum`. A field
    that the file does not record is NaN. `attrs["units"]` also maps each name to its unit, if all modules
    agree on it.
    """
    return read_rows(paths, dict.fromkeys(_FIELDS, float), _statistics, result_units=True)


def read_histograms(paths: Paths) -> pd.DataFrame:
    """Read the histograms in OMNeT++ scalar files.

    `paths` is as in `read_scalars`. The result has one row for each bin, with the columns of `read_scalars`
    and also `lower` and `upper`. A bin covers `lower <= x < upper`, and its `value` is a count or a sum of
    weights. Underflows are in the bin that starts at `-inf`, and overflows in the bin that ends at `inf`.
    """
    return read_rows(paths, dict.fromkeys(("lower", "upper", "value"), float), _bins, result_units=True)


def read_parameters(paths: Paths) -> pd.DataFrame:
    """Read the module parameters that OMNeT++ scalar files record.

    `paths` is as in `read_scalars`. The result has one row for each parameter of each run, with the columns
    of `read_scalars` and also `unit` and `text`. `text` is the value as an ini file would spell it, such as
    `1.5Mbps`. If that is a quantity, `value` and `unit` hold its two parts. Otherwise `value` is NaN and
    `unit` is empty.
    """
    return read_rows(paths, {"value": float, "unit": str, "text": str}, _parameters)


@dataclass(frozen=True)
class _Statistic:
    module: str
    name: str
    fields: dict[str, float] = field(default_factory=dict)
    bins: list[tuple[float, float]] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)


def _parse_statistics(section: Section) -> list[_Statistic]:
    found = []
    current = None
    for number, (keyword, first, second, value, _) in enumerate(section.lines, section.first_line):
        if keyword == "statistic":
            found.append(current := _Statistic(first, second))
        elif keyword in ("scalar", "par"):
            current = None
        elif current is None:
            if keyword in ("field", "bin"):
                raise fault(section.run.path, number, f"this '{keyword}' line follows no 'statistic' line")
        elif keyword == "field":
            current.fields[first] = value
        elif keyword == "attr":
            current.attributes[first] = second
        elif keyword == "bin":
            edge = parse_number(first)
            if current.bins and not edge >= current.bins[-1][0]:
                raise fault(section.run.path, number, "the bins of a histogram must be in ascending order")
            current.bins.append((edge, value))
    return found


def _statistics(section: Section) -> list[_Row]:
    return [
        (s.module, s.name, *(s.fields.get(name, math.nan) for name in _FIELDS.values()), s.attributes)
        for s in _parse_statistics(section)
    ]


def _bins(section: Section) -> list[_Row]:
    return [
        (s.module, s.name, lower, upper, value, s.attributes)
        for s in _parse_statistics(section)
        for (lower, value), (upper, _) in pairwise([*s.bins, (math.inf, 0.0)])
    ]


def _parameters(section: Section) -> list[_Row]:
    parameters = [line[4] for line in section.lines if line[0] == "par"]
    return [(module, name, *split_quantity(text), text, {}) for module, name, text in parameters]
