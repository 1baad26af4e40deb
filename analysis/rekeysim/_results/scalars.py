"""Scalar files as one tidy DataFrame."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._results.sca import Run, read_runs
from rekeysim._results.variables import tabulate_variables

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

COLUMNS = ("run", "config", "module", "name", "value", "repetition")


class Origin(str):
    """What the files say beyond the frame's columns. It travels in ``DataFrame.attrs``.

    pandas copies attrs deeply at every operation and writes them to Parquet as JSON. As a short
    string that copies to itself, this costs nothing in the first case and does not fail in the second.
    """

    runs: dict[str, Run]
    #: The title, unit and other attributes of each scalar, by module and name.
    attributes: dict[tuple[str, str], dict[str, str]]

    def __deepcopy__(self, memo: object) -> Self:
        return self


def read_scalars(paths: Paths) -> pd.DataFrame:
    """Read OMNeT++ scalar files, of version 2 or 3 and from any model.

    `paths` is a ``.sca`` file, a folder that is searched for them, or several of either.

    The result has one row a scalar and run, with the columns ``run``, ``config``, ``module``, ``name``,
    ``value``, ``repetition`` and one for each iteration variable. ``attrs["units"]`` maps variables
    to their units. A truncated or malformed file raises `RekeysimError`, with its name and line.
    """
    runs: dict[str, Run] = {}
    attributes: dict[tuple[str, str], dict[str, str]] = {}
    parts = []
    for run, scalars in read_runs(_find_files(paths)):
        if run.id in runs:
            raise RekeysimError(
                f"run {run.id} is in both {runs[run.id].path} and {run.path}. Remove one, or read them apart."
            )
        runs[run.id] = run
        for module, name, _, scalar_attributes in scalars:
            attributes.setdefault((module, name), scalar_attributes)
        modules, names, values, _ = zip(*scalars, strict=True) if scalars else ((), (), (), ())
        parts.append((run, modules, names, values))
    parts.sort(key=lambda part: (part[0].config, part[0].number))

    ordered = [part[0] for part in parts]
    per_run, variables = tabulate_variables(ordered, COLUMNS)
    per_run["run"] = [run.id for run in ordered]
    per_run["config"] = [run.config for run in ordered]
    per_run["repetition"] = [run.repetition for run in ordered]
    frame = per_run.iloc[np.repeat(np.arange(len(parts)), [len(part[1]) for part in parts])]
    frame = frame.reset_index(drop=True).assign(
        module=[module for part in parts for module in part[1]],
        name=[name for part in parts for name in part[2]],
        value=np.array([value for part in parts for value in part[3]], dtype=float),
    )
    frame = frame[[*COLUMNS, *(variable.name for variable in variables)]]

    origin = Origin(f"{len(runs)} runs")
    origin.runs = {run.id: run for run in ordered}
    origin.attributes = attributes
    frame.attrs = {"units": {v.name: v.unit for v in variables if v.unit}, "origin": origin}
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


def _find_files(paths: Paths) -> list[Path]:
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    if not given:
        raise RekeysimError("no result files were given")
    files: dict[str, Path] = {}
    for path in given:
        if not path.exists():
            raise RekeysimError(f"{path}: there is no such file or folder")
        found = sorted(_walk(path), key=str) if path.is_dir() else [path]
        if not found:
            raise RekeysimError(
                f"{path}: there are no .sca files in this folder. 'rekeysim run' writes them."
            )
        for file in found:
            files.setdefault(os.path.normpath(file.absolute()), file)
    return list(files.values())


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise RekeysimError(f"{error.filename}: cannot read it: {error.strerror}") from error

    # Hidden entries are unfinished work, or the ._ files that macOS leaves beside copies.
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in names if name.endswith(".sca") and name[0] != ".")
