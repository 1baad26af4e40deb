"""What ``.rekeysim`` says of a result folder.

``runs.json`` has the experiment and the runs that were asked for. ``done.jsonl`` has a line for each finished
run, with the size and the CRC-32 of each of its files.
"""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from rekeysim._errors import RekeysimError

_FORMAT = 1

Point = tuple[tuple[str, str], ...]
#: A run's place in a sweep: its point and its repetition.
Slot = tuple[Point, int]


def slot(variables: Mapping[str, str], repetition: int) -> Slot:
    return tuple(sorted(variables.items())), repetition


@dataclass(frozen=True)
class Experiment:
    """What the runs of one folder have in common."""

    config: str
    #: Versions and digests, by the name that a message gives them.
    model: dict[str, str]
    variables: list[str]
    #: Each key's value, with ``${name}`` in the place of a variable.
    settings: dict[str, str]
    #: Pairs of keys whose order matters, the winner first.
    precedence: list[list[str]]


@dataclass(frozen=True)
class Planned:
    variables: dict[str, str]
    repetition: int
    #: The seed set, and all else that can change while the experiment stays the same.
    inputs: dict[str, str]

    @property
    def slot(self) -> Slot:
        return slot(self.variables, self.repetition)

    @property
    def data_files(self) -> dict[str, str]:
        """The digest of each file that parameters are read from, by its name."""
        return {key: text for key, text in self.inputs.items() if key != "seed set" and key[:2] != "${"}


@dataclass(frozen=True)
class Record:
    experiment: Experiment
    #: By the stem of the result files.
    runs: dict[str, Planned]

    def encode(self) -> bytes:
        content = {"format": _FORMAT, "experiment": self.experiment, "runs": self.runs}
        return json.dumps(content, default=vars).encode()


def record_file(directory: Path) -> Path:
    return directory / ".rekeysim" / "runs.json"


def journal_file(directory: Path) -> Path:
    return directory / ".rekeysim" / "done.jsonl"


def read_journal(directory: Path) -> dict[str, dict[str, list[int]]]:
    """The size and checksum of each file, by its stem and then its suffix."""
    file = journal_file(directory)
    journal = {}
    for line in file.read_bytes().splitlines() if file.is_file() else ():
        # A full disk or a power cut may have torn a line. Its run is not done.
        with suppress(ValueError, TypeError, AttributeError):
            stem, checksums = json.loads(line)
            journal[stem] = {suffix: [size, crc] for suffix, (size, crc) in checksums.items()}
    return journal


def uncompressed(path: Path) -> Path:
    """The name that a result file had before the user compressed it."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def read_record(directory: Path) -> Record | None:
    """None if the folder has no record, or a damaged one."""
    file = record_file(directory)
    try:
        content = json.loads(file.read_bytes())
        if content["format"] > _FORMAT:
            raise RekeysimError(
                f"{file} is in format {content['format']}, and this rekeysim reads formats up to {_FORMAT}. "
                "Upgrade rekeysim."
            )
        runs = {stem: Planned(**run) for stem, run in content["runs"].items()}
        return Record(Experiment(**content["experiment"]), runs)
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return None


def model_of(sca_path: Path) -> str | None:
    """The digest of the model that filled this file's folder. None without a record; a damaged one raises."""
    file = record_file(sca_path.parent)
    if not file.is_file():
        return None
    status = file.stat()
    return _model(sca_path.parent, (status.st_ino, status.st_mtime_ns))


@lru_cache(maxsize=256)
def _model(directory: Path, _version: tuple[int, int]) -> str:
    record = read_record(directory)
    if record is None:
        raise RekeysimError(
            f"{record_file(directory)} is damaged, so the build of the model in that folder is unknown. "
            "Read that folder alone. If you know that the builds are the same, remove the damaged file."
        )
    return hashlib.sha256(json.dumps(record.experiment.model, sort_keys=True).encode()).hexdigest()
