"""What the runner needs from an engine."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from rekeysim._config import Run


@dataclass(frozen=True)
class Outcome:
    """The end of one run: an error, or complete result files by their final suffix."""

    run: Run
    error: str | None = None
    files: tuple[tuple[str, Path], ...] = ()


class Driver(Protocol):
    def model(self) -> str:
        """A digest that changes whenever the engine could give other numbers for the same run."""

    def check(self, runs: Sequence[Run]) -> None:
        """Set up each run's network without simulating, and raise the first fault."""

    def execute(self, runs: Sequence[Run], staging: Path) -> Generator[Outcome, None, None]:
        """Yield one outcome a run, in any order. Closing the generator ends the engine's processes."""


def staged_file(staging: Path, run_number: int | str, suffix: str) -> Path:
    """Where a run writes. No tool takes this name for a result file."""
    return staging / f"{run_number}{suffix}.part"


def finished(run: Run, staging: Path) -> Outcome:
    """The outcome of a run that the engine reported as complete."""
    files = ((suffix, staged_file(staging, run.number, suffix)) for suffix in (".vec", ".sca"))
    present = tuple((suffix, file) for suffix, file in files if file.exists())
    if ".sca" not in dict(present):
        return Outcome(run, "The run recorded no scalars. Check record-scalar-results and scalar-recording.")
    return Outcome(run, files=present)
