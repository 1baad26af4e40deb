"""Vector files as tidy DataFrames, whole or in pieces."""

import difflib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from rekeysim._config.entries import Fault
from rekeysim._config.patterns import matches
from rekeysim._errors import RekeysimError
from rekeysim._results.edits import edited_files, warn_of_edits
from rekeysim._results.files import Paths, find_files
from rekeysim._results.frames import Layout, sweep_order
from rekeysim._results.vec import Floats, read_samples, scan

Patterns = str | Iterable[str] | None
_Positions = npt.NDArray[np.integer[Any]]

_LISTED = 20


def read_vectors(paths: Paths, *, module: Patterns = None, name: Patterns = None) -> pd.DataFrame:
    """Read time series from OMNeT++ vector files, of version 2 or 3 and from any model, into a DataFrame.

    - `paths` is a `.vec` or `.vec.gz` file, a folder that is searched for them, or several of either.
    - `module` selects modules by a pattern as in an ini file, or a list of them. For example, `"**.alice.**"`
      selects every module inside `alice`. `**` crosses dots and `*` does not.
    - `name` selects vectors in the same way. `"masterKey"` also matches `masterKey:vector`.

    The result has one row for each sample, ordered by run, vector and time. Its columns are `run`, `config`,
    `module`, `name`, `time`, `value`, `repetition` and one for each iteration variable. Text columns are
    categorical. `attrs["units"]` maps variables and vector names to their units. Times are seconds as 64-bit
    floats, which resolve picoseconds up to about 8,000 s.

    Only the selected vectors take memory, about 40 bytes a sample and 8 more for each numeric variable. For
    more than fits, use `stream_vectors`. No `.vci` index is needed.

    A truncated file, a malformed sample of a selected vector, or a selection that matches no vector raises
    `RekeysimError`. A file that has changed since its sweep wrote it gives a `UserWarning`.
    """
    selection = _Selection(paths, module, name)
    pieces = [(np.empty(0, np.int32), np.empty(0), np.empty(0)), *selection.samples()]
    positions, times, values = map(np.concatenate, zip(*pieces, strict=True))
    del pieces
    if (positions[1:] < positions[:-1]).any():
        order = np.argsort(positions, kind="stable")
        positions, times, values = positions[order], times[order], values[order]
    return selection.frame(positions, times, values)


def stream_vectors(paths: Paths, *, module: Patterns = None, name: Patterns = None) -> Iterator[pd.DataFrame]:
    """Read vectors that do not fit in memory, as an iterator of small DataFrames.

    The arguments and the columns are those of `read_vectors`. Each frame holds samples of one run, from about
    1 MiB of its file and in the file's order. Every file is checked for truncation before this call returns,
    but a malformed sample raises `RekeysimError` only when the iterator reaches it.
    """
    selection = _Selection(paths, module, name)
    return (selection.frame(*piece) for piece in selection.samples())


class _Selection:
    """The selected vectors of all runs, in one list."""

    def __init__(self, paths: Paths, module: Patterns, name: Patterns) -> None:
        modules, names = _Filter("module", module), _Filter("name", name)
        scans = {
            path: scan(path, lambda module, name: modules[module] and names[name])
            for path in find_files(paths, ".vec")
        }
        warn_of_edits(edited_files({path: checksum for path, (_, checksum) in scans.items()}), stacklevel=3)
        self._recordings = [recording for recordings, _ in scans.values() for recording in recordings]
        self._recordings.sort(key=lambda recording: sweep_order(recording.run))
        vectors = [vector for recording in self._recordings for vector in recording.vectors.values()]
        if not vectors:
            modules.require_a_match("in these results")
            names.require_a_match("in these results" if module is None else "in the selected modules")

        attributes = {(vector.module, vector.name): vector.attributes for vector in reversed(vectors)}
        self._layout = Layout([r.run for r in self._recordings], ("time", "value"), attributes)
        self._layout.add_result_units()
        self._layout.store_text_once()
        self._modules = pd.Categorical([vector.module for vector in vectors])
        self._names = pd.Categorical([vector.name for vector in vectors])
        counts = [len(recording.vectors) for recording in self._recordings]
        self._runs = np.repeat(np.arange(len(counts)), counts)

    def samples(self) -> Iterator[tuple[_Positions, Floats, Floats]]:
        before = 0
        for recording in self._recordings:
            for positions, times, values in read_samples(recording):
                yield (positions + before).astype(np.int32), times, values
            before += len(recording.vectors)

    def frame(self, positions: _Positions, times: Floats, values: Floats) -> pd.DataFrame:
        labels = {"module": self._modules[positions], "name": self._names[positions]}
        return self._layout.frame(self._runs[positions], {**labels, "time": times, "value": values})


class _Filter(dict[str, bool]):
    """Whether each module or name that it has been asked about is selected."""

    def __init__(self, kind: str, patterns: Patterns) -> None:
        self._kind = kind
        self._patterns = (
            None if patterns is None else [patterns] if isinstance(patterns, str) else [*patterns]
        )

    def __missing__(self, text: str) -> bool:
        self[text] = self._patterns is None or any(self._fits(pattern, text) for pattern in self._patterns)
        return self[text]

    def _fits(self, pattern: str, text: str) -> bool:
        spellings = {text, text.rsplit(":", 1)[0]} if self._kind == "name" else {text}
        try:
            return pattern in spellings or any(matches(pattern, spelling) for spelling in spellings)
        except Fault as fault:
            raise RekeysimError(f"{self._kind}={pattern!r}: {fault.cause}. {fault.mend}") from None

    def require_a_match(self, where: str) -> None:
        if self._patterns is None or any(self.values()):
            return
        close = [near for pattern in self._patterns for near in difflib.get_close_matches(pattern, self, 1)]
        listed = ", ".join(list(self)[:_LISTED]) or "none"
        hint = (
            f"Did you mean {close[0]}?" if close else f"They have: {listed}{', ..' * (len(self) > _LISTED)}."
        )
        if self._kind == "module":
            hint += " A pattern matches the whole path, and only ** matches across dots."
        wanted = " or ".join(map(repr, self._patterns)) or "that an empty list matches"
        raise RekeysimError(f"no vector {where} has the {self._kind} {wanted}. {hint}")
