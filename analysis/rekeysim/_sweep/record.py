"""``.rekeysim/runs.json``: the experiment that a result folder holds, and the runs that were asked for."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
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
