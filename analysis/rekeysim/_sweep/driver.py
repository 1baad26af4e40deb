"""What the runner needs from an engine."""

import errno
import os
import tempfile
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from rekeysim._config import Run
from rekeysim._errors import RekeysimError

RESULT_SUFFIXES = (".vec", ".sca")
#: Wireshark reads its table under one name only, so each run has a folder for it.
KEYS_FOLDER_SUFFIX = ".keys"
#: What a run writes on request, and may be too large to read twice.
LONG_SUFFIXES = (".pcap", ".trace")
SUFFIXES = (*LONG_SUFFIXES, f"{KEYS_FOLDER_SUFFIX}/esp_sa", *RESULT_SUFFIXES)
#: How often a driver looks for runs that are over their time.
POLL_SECONDS = 0.1
#: However short the timeout, loading the simulator and checking a network may take this long.
START_UP_SECONDS = 60
# More than other runs may have freed since one found the disk full.
_LEAST_ROOM_BYTES = 1 << 20


@dataclass(frozen=True)
class Outcome:
    """The end of one run: an error, or complete result files by their final suffix."""

    run: Run
    error: str | None = None
    files: tuple[tuple[str, Path], ...] = ()


class Driver(Protocol):
    def model(self) -> dict[str, str]:
        """Named versions and digests. One changes whenever the same run could give other numbers."""

    def check(self, runs: Sequence[Run]) -> None:
        """Set up each run's network without simulating, and raise the first fault."""

    def execute(self, runs: Sequence[Run], staging: Path) -> Generator[Outcome, None, None]:
        """Yield one outcome a run, in any order. Closing the generator ends the engine's processes."""


class Watch:
    """Files that engines read anew at each start, so that an edit would mix two models in one sweep."""

    def __init__(self, files: Iterable[Path] = ()) -> None:
        self._dates: dict[Path, int] = {}
        self.add(files)

    def add(self, files: Iterable[Path]) -> None:
        self._dates = {file: file.stat().st_mtime_ns for file in files} | self._dates

    def require_unchanged(self) -> None:
        for file, date in self._dates.items():
            if not file.exists() or file.stat().st_mtime_ns != date:
                raise RekeysimError(f"{file} changed during the sweep. Later runs were not kept.")


def staged_file(staging: Path, run_number: int | str, suffix: str) -> Path:
    """Where a run writes. No tool takes this name for a result file."""
    return staging / _staged_name(run_number, suffix)


def staged_files(staging: Path, run_number: int) -> tuple[tuple[str, Path], ...]:
    """What a run has written, by suffix."""
    # Most are absent, and to make a Path takes longer than to look.
    present = (s for s in SUFFIXES if os.access(f"{staging}/{_staged_name(run_number, s)}", os.F_OK))
    return tuple((suffix, staged_file(staging, run_number, suffix)) for suffix in present)


def _staged_name(run_number: int | str, suffix: str) -> str:
    return f"{run_number}{suffix}.part"


def finished(run: Run, staging: Path) -> Outcome:
    """The outcome of a run that the engine reported as complete."""
    present = staged_files(staging, run.number)
    if ".sca" not in dict(present):
        return Outcome(run, "The run recorded no scalars. Check record-scalar-results and scalar-recording.")
    # OMNeT++ reports success even if the last block of a file could not be written. A capture reports it.
    for suffix, file in present:
        if suffix in RESULT_SUFFIXES and not _is_closed(file, suffix):
            return Outcome(run, f"Its {suffix} file was cut short. Is the disk full?")
    return Outcome(run, files=present)


def is_full(staging: Path) -> bool:
    """Ask after a failed run, before its files are removed. Only writing shows a quota."""
    try:
        with tempfile.TemporaryFile(dir=staging) as probe:
            probe.write(os.urandom(_LEAST_ROOM_BYTES))
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return False


def timed_out(seconds: float) -> str:
    return f"It was killed after the --timeout of {seconds:g} s."


def _is_closed(file: Path, suffix: str) -> bool:
    """A run ends in a blank line. So does its header, and there a scalar file may have been cut."""
    with file.open("rb", buffering=0) as stream:
        if suffix == ".vec":
            stream.seek(max(0, os.fstat(stream.fileno()).st_size - 2))
            return stream.read() == b"\n\n"
        data = stream.read()
    return data.endswith(b"\n\n") and b"\n\n" in data[:-1]
