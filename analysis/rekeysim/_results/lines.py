"""The lines that scalar and vector files are made of, and the faults that both can have."""

import gzip
import shlex
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from rekeysim._errors import RekeysimError
from rekeysim._record import uncompressed
from rekeysim._results.tokens import parse_number, split_words

HEADER_KEYWORDS = ("run", "itervar", "config", "param")
NOT_UTF8 = "this is not UTF-8 text. Save the file as UTF-8."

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
    "vector": 4,
}
_CACHED_LINES = 200_000
# The first bytes of gzip, bzip2, xz, Zstandard and zip.
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\x03\x04")

#: The size and the CRC-32 of a file, were it saved as the engines save it: with LF and no byte-order mark.
Checksum = tuple[int, int]

# A line's keyword, its first two fields, its number and all its fields. Python unpacks a plain tuple
# fastest. A malformed line has the keyword "fault", and the cause as its first field.
Line = tuple[str, str, str, float, Sequence[str]]


class LineCache(dict[str, Line]):
    """Most lines recur in every file of a sweep, so each is parsed and stored once."""

    def __missing__(self, text: str) -> Line:
        if len(self) >= _CACHED_LINES:
            self.clear()
        line = self[text] = parse_line(text)
        return line


def parse_line(text: str) -> Line:
    start = text.lstrip(" \t")[:1]
    if start in ("", "#"):
        return "comment" if start else "blank", "", "", 0.0, ()
    try:
        keyword, *words = map(sys.intern, split_words(text))
        expected = _WORDS_AFTER_KEYWORD.get(keyword)
        if expected is None:
            raise ValueError(f"a line of a result file cannot start with {keyword[:40]!r}")
        if keyword == "vector" and len(words) == 3:
            words.append("TV")
        if len(words) != expected:
            raise ValueError(f"'{keyword}' takes {expected} fields, and this line has {len(words)}")
        if keyword == "bin":
            parse_number(words[0])
        number = parse_number(words[-1]) if keyword in ("scalar", "field", "bin") else 0.0
    except ValueError as error:
        return "fault", str(error), "", 0.0, ()
    return keyword, words[0], words[1] if expected > 1 else "", number, tuple(words)


@contextmanager
def opened(path: Path) -> Iterator[BufferedIOBase]:
    try:
        with path.open("rb") if uncompressed(path) == path else gzip.open(path) as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise RekeysimError(f"{path}: cannot unpack it: {error}. Copy it again, or remove it.") from error
    except OSError as error:
        raise unreadable(path, error) from error


def extend_checksum(data: bytes, before: Checksum = (0, 0)) -> Checksum:
    plain = data.replace(b"\r\n", b"\n") if b"\r" in data else data
    return before[0] + len(plain), zlib.crc32(plain, before[1])


def fault(path: Path, line: int, message: str) -> RekeysimError:
    return RekeysimError(f"{path}:{line}: {message}")


def truncated(path: Path, line: int, sign: str) -> RekeysimError:
    return fault(path, line, f"the file is truncated: {sign}. Repeat its run, or remove the file.")


def unreadable(path: Path | str, error: OSError) -> RekeysimError:
    return RekeysimError(f"{path}: cannot read it: {error.strerror}")


def refuse_other_formats(path: Path, start: bytes) -> None:
    if start.startswith(b"SQLite format"):
        kinds, suffix = ("v", ".vec") if ".vec" in path.suffixes else ("sth", ".sca")
        copy = path.with_name(f"{path.stem}-text{suffix}")
        command = shlex.join(["opp_scavetool", "export", "-T", kinds, "-o", str(copy), str(path)])
        raise fault(path, 1, f"this is an SQLite file. Convert it to text, and read the copy: {command}")
    if start.startswith(_COMPRESSED):
        raise fault(path, 1, "this file is compressed. Unpack it: only gzip is read, as .sca.gz or .vec.gz.")
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise fault(path, 1, NOT_UTF8)


def read_version(path: Path, preamble: Iterable[tuple[int, Line]]) -> str:
    """The file's version, from its numbered lines before the first 'run' line."""
    version = ""
    for number, (keyword, first, _, _, _) in preamble:
        if keyword == "version" and first not in ("2", "3"):
            raise fault(path, number, f"file version {first[:40]} is unknown; versions 2 and 3 can be read")
        if keyword == "version":
            version = first
        elif keyword in ("blank", "comment"):
            continue
        elif not version:
            raise fault(path, number, "an OMNeT++ result file starts with 'version 2' or 'version 3'")
        elif keyword == "run":
            return version
        else:
            cause = first if keyword == "fault" else f"'{keyword}' comes before any 'run' line"
            raise fault(path, number, cause)
    return ""


def require_closed(path: Path, last_line: int, keywords_backwards: Iterable[str]) -> None:
    """A run of version 3 ends in a blank line. So does its header, so that one proves nothing."""
    blanks = 0
    for keyword in keywords_backwards:
        if keyword == "blank":
            blanks += 1
        elif keyword not in ("comment", "version", "attr"):
            if blanks >= (2 if keyword in HEADER_KEYWORDS else 1):
                return
            break
        elif keyword == "attr" and not blanks:
            break
    sign = "the blank line that ends a run is missing (if an editor removed it, add it back)"
    raise truncated(path, last_line, sign)
