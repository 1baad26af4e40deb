"""Scalar files as one tidy DataFrame."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._results.edits import edited_files, warn_of_edits
from rekeysim._results.files import Paths, find_files
from rekeysim._results.frames import Attributes, Layout, Origin, columns_around, sweep_order
from rekeysim._results.sca import Section, read_sections

__all__ = ["COLUMNS", "Origin", "Paths", "origin_of", "read_rows", "read_scalars", "read_scalars_quietly"]

COLUMNS = columns_around(["value"])


def read_scalars(paths: Paths) -> pd.DataFrame:
    """Read OMNeT++ scalar files, of version 2 or 3 and from any model, into a DataFrame.

    `paths` is a `.sca` file, a folder, or several of either. Folders are searched to any depth, without their
    hidden entries. Files may be compressed as `.sca.gz`. Convert SQLite results first, with
    `opp_scavetool export -T sth -o text.sca FILE.sca`.

    The result has one row for each scalar of each run. Its columns are `run`, `config`, `module`, `name`,
    `value`, `repetition` and one for each iteration variable. `attrs["units"]` maps the variables to their
    units. A variable's column holds:

    - 25 and 50 for `${keyInterval=25,50}ms`, with the unit `ms`. Old version 2 files do not record a unit
      that stands outside the braces. For a variable with a single value, such a unit is found only if the
      parameter has the variable's name.
    - 500 and 1000 for `${gap=500ms,1s}`, with the smallest of the units.
    - Booleans for `true` and `false`, and text for strings or for values of mixed kinds.

    A variable that has the name of another column gets a leading `$`, as in `$value`.

    A truncated or malformed file raises `RekeysimError` with its name and line, and so do two copies of one
    run. A version 2 file has no end mark, so a cut between two of its lines goes unnoticed. A file that has
    changed since its sweep wrote it gives a `UserWarning`.
    """
    return read_rows(paths, {"value": float}, lambda section: section.scalars)


def read_scalars_quietly(paths: Paths) -> pd.DataFrame:
    """For a study, which has its own warning about edited files."""
    return read_rows(paths, {"value": float}, lambda section: section.scalars, warn=False)


def read_rows(
    paths: Paths,
    fields: Mapping[str, type],
    rows_of: Callable[[Section], Sequence[tuple[Any, ...]]],
    *,
    result_units: bool = False,
    warn: bool = True,
) -> pd.DataFrame:
    """A row is a module, a name, a value for each of `fields`, and the result's attributes."""
    types = {"module": str, "name": str, **fields}
    attributes: Attributes = {}
    parts = []
    checksums = {}
    for section in read_sections(find_files(paths, ".sca")):
        checksums[section.run.path] = section.checksum
        rows = rows_of(section)
        for row in rows:
            attributes.setdefault(row[:2], row[-1])
        parts.append((section.run, list(zip(*rows, strict=True))[:-1] or [()] * len(types)))
    parts.sort(key=lambda part: sweep_order(part[0]))

    layout = Layout([run for run, _ in parts], list(fields), attributes)
    if result_units:
        layout.add_result_units()
    results = {
        name: pd.Series([cell for _, columns in parts for cell in columns[index]], dtype=kind)
        for index, (name, kind) in enumerate(types.items())
    }
    frame = layout.frame(np.repeat(np.arange(len(parts)), [len(columns[0]) for _, columns in parts]), results)
    frame.attrs["origin"].edited = edited = edited_files(checksums)
    if warn:
        warn_of_edits(edited, stacklevel=3)
    return frame


def origin_of(scalars: pd.DataFrame) -> Origin:
    origin = scalars.attrs.get("origin")
    if lost := [column for column in ("run", "module", "name", "value") if column not in scalars]:
        raise RekeysimError(f"this is not a frame from read_scalars: it has no column {lost[0]!r}")
    if not isinstance(origin, Origin) or not origin.runs.keys() >= set(scalars["run"].unique()):
        raise RekeysimError(
            "this frame does not say how its runs were configured, so repetitions cannot be told from "
            "different experiments. Give all paths to one call of read_scalars and select rows from its "
            "result; concat, merge and saving lose that record."
        )
    return origin
