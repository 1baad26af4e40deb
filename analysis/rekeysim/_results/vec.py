"""The parser of OMNeT++ vector files, versions 2 and 3.

One pass checks a file and notes which blocks hold the wanted vectors. Only those are read again, and
only the wanted lines are turned into numbers. The .vci index is not used: it knows its file by size and
time alone, so it can be stale without showing it.
"""

import codecs
import io
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import numpy.typing as npt

from rekeysim._results import lines
from rekeysim._results.lines import Checksum, Line, extend_checksum, fault, opened, truncated
from rekeysim._results.sca import Run, parse_run
from rekeysim._results.tokens import parse_number

Integers = npt.NDArray[np.int64]
Floats = npt.NDArray[np.float64]
#: Whether the vector of this module and name is wanted.
Wanted = Callable[[str, str], bool]

BLOCK_BYTES = 1 << 20
LONGEST_LINE = 1 << 20
_ID_DIGITS = 18
_SPACE, _TAB, _NEWLINE, _ZERO = b" \t\n0"


@dataclass(frozen=True)
class Vector:
    module: str
    name: str
    #: E for the event number, T for the time and V for the value, in the order of a data line.
    columns: str
    attributes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Span:
    """Whole lines of a file."""

    offset: int
    size: int
    first_line: int


@dataclass(frozen=True)
class Recording:
    """The wanted vectors of one run, by their numbers in the file, and where their data is."""

    run: Run
    vectors: dict[int, Vector]
    spans: list[Span]
    stamp: tuple[int, int]


class _Block:
    """Whole lines, with the vector's number for each data line and -1 for the others."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.bytes = np.frombuffer(data, np.uint8)
        self.bounds = np.concatenate(([0], np.flatnonzero(self.bytes == _NEWLINE) + 1))
        self.ids = self._leading_numbers()

    def _leading_numbers(self) -> Integers:
        at = self.bounds[:-1].copy()
        byte = self.bytes[at]
        for row in np.flatnonzero((byte == _SPACE) | (byte == _TAB)).tolist():
            line = self.line(row)
            at[row] += len(line) - len(line.lstrip(b" \t"))
            byte[row] = self.bytes[at[row]]
        ids = np.zeros(len(at), np.int64)
        numbered = more = byte - _ZERO < 10
        for _ in range(_ID_DIGITS):
            if not more.any():
                break
            ids = np.where(more, ids * 10 + (byte - _ZERO), ids)
            at += more
            byte = self.bytes[at]
            more = byte - _ZERO < 10
        return np.where(numbered & ((byte == _SPACE) | (byte == _TAB)), ids, -1)

    def line(self, row: int) -> bytes:
        return self.data[self.bounds[row] : self.bounds[row + 1]].rstrip(b"\r\n")


class _Scanner:
    """Takes a file's blocks in order, and keeps only what concerns the wanted vectors."""

    def __init__(self, path: Path, wanted: Wanted) -> None:
        self.path = path
        self.wanted = wanted
        self.stamp = _stamp(path)
        self.recordings: list[Recording] = []
        self.preamble: list[tuple[int, Line]] = []
        self.version = ""
        self._start_run("")

    def _start_run(self, run_id: str) -> None:
        self.run_id = run_id
        self.header: list[tuple[int, Line]] = []
        self.vectors: dict[int, Vector] = {}
        self.declared: set[int] = set()
        #: The first line of each vector that has had data and no declaration.
        self.undeclared: dict[int, int] = {}
        self.spans: list[Span] = []
        #: Of the latest vector. None while the header lasts.
        self.attributes: dict[str, str] | None = None
        #: The keywords since the last line that is neither blank nor an attribute, latest first.
        self.tail: deque[str] = deque(["run"])

    def take(self, block: _Block, offset: int, first_line: int) -> None:
        """Data is noted once a block, or once for each run that has a part in it."""
        start = previous = 0
        for row in [*np.flatnonzero(block.ids < 0).tolist(), len(block.ids)]:
            if row > previous:
                if not self.version:
                    self._take_line(first_line + previous, ("data", "", "", 0.0, ()))
                self.tail = deque(["data"])
            previous = row + 1
            line = self._parse(block.line(row)) if row < len(block.ids) else None
            if line is None or line[0] == "run":
                begin, end = int(block.bounds[start]), int(block.bounds[row])
                self._take_data(block.ids[start:row], Span(offset + begin, end - begin, first_line + start))
                start = row
            if line is not None:
                self._take_line(first_line + row, line)

    @staticmethod
    def _parse(text: bytes) -> Line:
        try:
            return lines.parse_line(text.decode())
        except UnicodeDecodeError:
            return "fault", lines.NOT_UTF8, "", 0.0, ()

    def _take_data(self, ids: Integers, span: Span) -> None:
        present = set(np.unique(ids[np.flatnonzero(np.diff(ids, prepend=-1))]).tolist()) - {-1}
        unknown = present - self.declared
        for number in unknown - self.undeclared.keys():
            self.undeclared[number] = span.first_line + int(np.argmax(ids == number))
        if unknown or not self.vectors.keys().isdisjoint(present):
            self.spans.append(span)

    def _take_line(self, number: int, line: Line) -> None:
        keyword, first, second, _, _ = line
        if not self.version:
            if keyword not in ("blank", "comment"):
                self.preamble.append((number, line))
                self.version = lines.read_version(self.path, self.preamble)
            if keyword == "run":
                self._start_run(first)
            return
        if keyword == "run":
            self.end_run(number - 1)
            self._start_run(first)
        elif keyword == "vector":
            self._declare(number, *line[4])
        elif keyword == "attr" and self.attributes is not None:
            self.attributes[first] = second
        elif keyword == "attr" or keyword in lines.HEADER_KEYWORDS:
            self.header.append((number, line))
        elif keyword == "fault":
            raise fault(self.path, number, first)
        elif keyword not in ("blank", "comment", "version"):
            raise fault(self.path, number, "this is a scalar file; vectors are in the .vec files")
        if keyword not in ("blank", "comment", "version", "attr"):
            self.tail.clear()
        self.tail.appendleft(keyword)

    def _declare(self, line: int, digits: str, module: str, name: str, columns: str) -> None:
        if not (digits.isascii() and digits.isdigit() and len(digits) <= _ID_DIGITS):
            raise fault(self.path, line, f"a vector's number must be a whole number, not {digits[:40]!r}")
        if sorted(columns) not in (["T", "V"], ["E", "T", "V"]):
            raise fault(self.path, line, f"a vector's columns must be ETV or TV, not {columns[:40]!r}")
        number = int(digits)
        if number in self.declared:
            raise fault(self.path, line, f"vector {number} is declared twice in one run")
        self.declared.add(number)
        self.undeclared.pop(number, None)
        self.attributes = {}
        if self.wanted(module, name):
            self.vectors[number] = Vector(module, name, columns, self.attributes)

    def end_run(self, last_line: int) -> None:
        if not self.version:
            raise truncated(self.path, max(last_line, 1), "it holds no run")
        run, _ = parse_run(self.path, self.run_id, self.header)
        if self.version == "3":
            lines.require_closed(self.path, last_line, self.tail)
        for number, line in sorted(self.undeclared.items(), key=lambda item: item[1]):
            raise fault(self.path, line, f"no 'vector' line declares vector {number}")
        self.recordings.append(Recording(run, self.vectors, self.spans, self.stamp))


def scan(path: Path, wanted: Wanted) -> tuple[list[Recording], Checksum]:
    """The runs of a file, if it is whole."""
    checksum = (0, 0)
    with opened(path) as file:
        scanner = _Scanner(path, wanted)
        start = file.read(16)
        lines.refuse_other_formats(path, start)
        offset = file.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
        line = 1
        while data := file.read(BLOCK_BYTES):
            rest = file.readline(LONGEST_LINE)
            data += rest
            checksum = extend_checksum(data, checksum)
            end = data.rfind(b"\n") + 1
            block = _Block(data[:end])
            scanner.take(block, offset, line)
            offset += end
            line += len(block.ids)
            if b"\r" in data[end:].strip():
                raise fault(path, line, "its lines end in CR alone. Save the file with LF or CRLF line ends.")
            if end < len(data) and len(rest) == LONGEST_LINE:
                raise fault(path, line, "this line is longer than 1 MiB, so this is no vector file")
            if data[end:].strip():
                raise truncated(path, line, "its last line is not finished")
    scanner.end_run(line - 1)
    return scanner.recordings, checksum


def read_samples(recording: Recording) -> Iterator[tuple[Integers, Floats, Floats]]:
    """For each span, in the file's order: positions in `recording.vectors`, times and values."""
    path = recording.run.path
    numbers = np.array(list(recording.vectors), np.int64)
    order = np.argsort(numbers)
    layouts = np.array([vector.columns for vector in recording.vectors.values()])
    for span, data in _read_spans(recording):
        block = _Block(data)
        rows = np.flatnonzero(np.isin(block.ids, numbers))
        positions = order[np.searchsorted(numbers, block.ids[rows], sorter=order)]
        times, values = np.empty(len(rows)), np.empty(len(rows))
        for columns in np.unique(layouts[np.unique(positions)]).tolist():
            own = (layouts == columns)[positions]
            table = _numbers(block, rows[own], len(columns) + 1, path, span.first_line)
            times[own], values[own] = table[:, columns.index("T") + 1], table[:, columns.index("V") + 1]
        if len(rows):
            yield positions, times, values


def _read_spans(recording: Recording) -> Iterator[tuple[Span, bytes]]:
    """The file stays open, since a compressed one would be unpacked from its start for each span."""
    path = recording.run.path
    with opened(path) as file:
        for span in recording.spans if recording.vectors else ():
            file.seek(span.offset)
            data = file.read(span.size)
            if _stamp(path) != recording.stamp:
                raise fault(path, span.first_line, "the file changed while it was read. Read it again.")
            yield span, data


def _numbers(block: _Block, rows: Integers, width: int, path: Path, first_line: int) -> Floats:
    keep = np.zeros(len(block.ids), bool)
    keep[rows] = True
    text = block.bytes[np.repeat(keep, np.diff(block.bounds))].tobytes()
    try:
        table = np.loadtxt(io.BytesIO(text), comments=None, ndmin=2, encoding="ascii")
        if table.shape == (len(rows), width):
            return table
    except ValueError:
        pass
    # Line by line, to name the fault or to read the old Windows spellings of NaN and infinity.
    table = np.empty((len(rows), width))
    for index, row in enumerate(rows.tolist()):
        words = block.line(row).decode(errors="replace").split()
        try:
            if len(words) != width:
                raise ValueError(f"this vector's lines take {width} fields, and this one has {len(words)}")
            table[index] = [parse_number(word) for word in words]
        except ValueError as error:
            raise fault(path, first_line + row, str(error)) from None
    return table


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
