"""The parser of OMNeT++ scalar files, versions 2 and 3."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rekeysim._errors import RekeysimError
from rekeysim._results.tokens import parse_number, split_words

FORMAT_SCALAR = "resultFormat"
NEWEST_FORMAT = 1

_WORDS_AFTER_KEYWORD = {
    "version": 1,
    "run": 1,
    "attr": 2,
    "itervar": 2,
    "config": 2,
    "param": 2,
    "par": 3,
    "scalar": 3,
    "statistic": 2,
    "field": 2,
    "bin": 2,
}
_CACHED_LINES = 200_000


@dataclass(frozen=True)
class Run:
    """What a result file says about one run, apart from its results."""

    id: str
    path: Path
    attributes: dict[str, str] = field(default_factory=dict)
    #: Values as the ini file spells them, so a string still has its quotes.
    variables: dict[str, str] = field(default_factory=dict)
    #: The first line for each key of the configuration, which is the one that takes effect.
    settings: dict[str, str] = field(default_factory=dict)
    #: The engine and the versions. Empty for other people's models.
    provenance: dict[str, str] = field(default_factory=dict)

    @property
    def config(self) -> str:
        return self.attributes.get("configname", "General")

    @property
    def number(self) -> int:
        return int(self.attributes.get("runnumber", 0))

    @property
    def repetition(self) -> int:
        return int(self.attributes.get("repetition", 0))


# A scalar's module, name, value and attributes.
Scalar = tuple[str, str, float, dict[str, str]]


# A line's keyword, its first two fields and its number. Python unpacks a plain tuple fastest.
_Line = tuple[str, str, str, float]


class _LineCache(dict[str, _Line]):
    """Most lines recur in every file of a sweep, so each is parsed and stored once."""

    def __missing__(self, text: str) -> _Line:
        if len(self) >= _CACHED_LINES:
            self.clear()
        try:
            line = _parse_line(text)
        except ValueError as error:
            line = ("fault", str(error), "", 0.0)
        self[text] = line
        return line


def read_runs(paths: Iterable[Path]) -> Iterator[tuple[Run, list[Scalar]]]:
    """The runs of each file. A file yields nothing unless all of it is sound."""
    cache = _LineCache()
    for path in paths:
        yield from _parse_file(path, cache)


def _parse_line(text: str) -> _Line:
    start = text.lstrip(" \t")[:1]
    if start in ("", "#"):
        return "comment" if start else "blank", "", "", 0.0
    keyword, *words = map(sys.intern, split_words(text))
    expected = _WORDS_AFTER_KEYWORD.get(keyword)
    if keyword == "vector":
        raise ValueError("this is a vector file; scalars are in the .sca files")
    if expected is None:
        raise ValueError(f"a line of a scalar file cannot start with {keyword[:40]!r}")
    if len(words) != expected:
        raise ValueError(f"'{keyword}' takes {expected} fields, and this line has {len(words)}")
    if keyword in ("scalar", "field", "bin"):
        return keyword, words[0], words[1], parse_number(words[-1])
    return keyword, words[0], words[1] if expected > 1 else "", 0.0


def _fault(path: Path, line: int, message: str) -> RekeysimError:
    return RekeysimError(f"{path}:{line}: {message}")


def _truncated(path: Path, line: int, sign: str) -> RekeysimError:
    return _fault(path, line, f"the file is truncated: {sign}. Repeat its run, or remove the file.")


def _read_lines(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise RekeysimError(f"{path}: cannot read it: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _fault(path, line, "this is not UTF-8 text. Save the file as UTF-8.") from error
    if text.startswith("SQLite format"):
        raise _fault(path, 1, "this is an SQLite file. Convert it to text with opp_scavetool export.")
    if not text:
        raise _truncated(path, 1, "it is empty")
    lines = text.split("\n")
    if lines.pop().strip():
        raise _truncated(path, len(lines) + 1, "its last line is not finished")
    return lines


def _parse_file(path: Path, cache: _LineCache) -> list[tuple[Run, list[Scalar]]]:
    lines = list(map(cache.__getitem__, _read_lines(path)))
    version = _version(path, lines)
    starts = [index for index, line in enumerate(lines) if line[0] == "run"]
    for index, (keyword, first, _, _) in enumerate(lines[: starts[0]] if starts else lines):
        if keyword not in ("version", "blank", "comment"):
            fault = first if keyword == "fault" else f"'{keyword}' comes before any 'run' line"
            raise _fault(path, index + 1, fault)
    if not starts:
        raise _truncated(path, len(lines), "it holds no run")
    runs = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        runs.append(_parse_run(path, lines[start:end], start + 1))
        if version == "3" and not _is_closed(lines[start:end]):
            raise _truncated(path, end, "the blank line that ends a run is missing")
    return runs


def _version(path: Path, lines: list[_Line]) -> str:
    for number, (keyword, first, _, _) in enumerate(lines, 1):
        if keyword == "version" and first in ("2", "3"):
            return first
        if keyword == "version":
            raise _fault(path, number, f"file version {first} is unknown; versions 2 and 3 can be read")
        if keyword not in ("blank", "comment"):
            raise _fault(path, number, "an OMNeT++ result file starts with 'version 2' or 'version 3'")
    raise _truncated(path, 1, "it is empty")


def _is_closed(lines: list[_Line]) -> bool:
    """The header ends in a blank line too, so one blank line straight after it proves nothing."""
    blanks = 0
    for keyword, _, _, _ in reversed(lines):
        if keyword == "blank":
            blanks += 1
        elif keyword not in ("comment", "version", "attr"):
            in_header = keyword in ("run", "itervar", "config", "param")
            return blanks >= (2 if in_header else 1)
        elif keyword == "attr" and not blanks:
            break
    return False


def _parse_run(path: Path, lines: list[_Line], first_line: int) -> tuple[Run, list[Scalar]]:
    run = Run(lines[0][1], path)
    scalars: list[Scalar] = []
    attributes = run.attributes
    unused: dict[str, str] = {}
    for number, (keyword, first, second, value) in enumerate(lines, first_line):
        if keyword == "attr":
            if attributes is run.attributes and first in ("repetition", "runnumber"):
                _require_count(path, number, first, second)
            attributes[first] = second
        elif keyword == "par" or keyword == "statistic":
            attributes = unused
        elif keyword == "config" or keyword == "param":
            run.settings.setdefault(first, second)
        elif keyword == "scalar":
            attributes = {}
            if second == FORMAT_SCALAR:
                _require_known_format(path, number, value)
                attributes = run.provenance
            scalars.append((first, second, value, attributes))
        elif keyword == "itervar":
            run.variables[first] = second
        elif keyword == "fault":
            raise _fault(path, number, first)
    _order_variables(run)
    return run, scalars


def _require_count(path: Path, line: int, name: str, text: str) -> None:
    if not re.fullmatch("[0-9]{1,18}", text):
        raise _fault(path, line, f"{name} must be a whole number, not {text[:40]!r}")


def _require_known_format(path: Path, line: int, value: float) -> None:
    if not value <= NEWEST_FORMAT:
        raise _fault(
            path,
            line,
            f"these results are in format {value:g}, and this rekeysim reads formats up to "
            f"{NEWEST_FORMAT}. Upgrade rekeysim.",
        )


def _order_variables(run: Run) -> None:
    """Put the variables in the sweep's order.

    Before OMNeT++ 5.2 they are plain run attributes. Unnamed ones stand only in the run's label.
    """
    _, *label = re.split(r"(?:^|, )\$(\w+)=", run.attributes.get("iterationvars", ""))
    names = label[::2]
    unnamed = {name: value for name, value in zip(names, label[1::2], strict=True) if name.isdigit()}
    values = unnamed | (run.variables or run.attributes)
    ordered = {name: values[name] for name in names if name in values} | run.variables
    run.variables.clear()
    run.variables.update(ordered)
