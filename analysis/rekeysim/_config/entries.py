"""Ini entries, the places they come from, and errors that point at those places."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

from .._errors import RekeysimError


@dataclass(frozen=True)
class Origin:
    """A line of a file, a whole file (line 0), or the command line (no file)."""

    file: Path | None = None
    line: int = 0

    def __str__(self) -> str:
        if self.file is None:
            return "command line"
        here = Path.cwd()
        shown = self.file.relative_to(here) if self.file.is_relative_to(here) else self.file
        return f"{shown}:{self.line}" if self.line else str(shown)

    def error(self, cause: str, mend: str) -> RekeysimError:
        return RekeysimError(f"{self}: {cause}. {mend}")


@dataclass(frozen=True)
class Entry:
    """One ``key = value`` line. ``section`` is empty for an override."""

    key: str
    value: str
    # Entries are hashed for each run, and a path is slow to hash.
    origin: Origin = field(hash=False)
    section: str = ""


class Fault(Exception):
    """A fault in a value, raised by code that does not know where the value stands."""

    def __init__(self, cause: str, mend: str) -> None:
        super().__init__(cause, mend)
        self.cause = cause
        self.mend = mend


class Unsupported(Fault):
    """Something that OMNeT++ or INET may well accept, but rekeysim cannot evaluate."""

    def __init__(self, what: str, hint: str = "") -> None:
        mend = f"{hint} Otherwise use --engine inet." if hint else "Use --engine inet."
        super().__init__(f"the embedded engine does not have {what}", mend)
        self.what = what


@contextmanager
def blame(entry: Entry) -> Iterator[None]:
    """Reports a fault inside the block as an error at this entry."""
    try:
        yield
    except Fault as fault:
        raise entry.origin.error(f"{shown(entry)}: {fault.cause}", fault.mend) from None


def shown(entry: Entry) -> str:
    """The entry on one line of bounded length."""
    text = re.sub(r"\s*\n\s*", " ", f"{entry.key} = {entry.value}").rstrip()
    return text if len(text) <= 160 else text[:157] + "..."


@lru_cache(maxsize=4096)
def split_key(key: str) -> tuple[str, str]:
    """A key's object pattern and last name. The dots of ranges such as ``[0..3]`` do not split."""
    dots = [m.start() for m in re.finditer(r"\{[^}]*\}|\[[^\]]*\]|\.", key) if m[0] == "."]
    return (key[: dots[-1]], key[dots[-1] + 1 :]) if dots else ("", key)


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known name most like this one, ignoring case."""
    candidates = sorted(known)
    close = get_close_matches(name.lower(), [each.lower() for each in candidates], 1, cutoff)
    return next((each for each in candidates if each.lower() in close), None)


def suggestion(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence that offers the nearest name, or ``otherwise`` if none is near."""
    close = nearest(name, known)
    return f"Did you mean {close}?" if close else otherwise
