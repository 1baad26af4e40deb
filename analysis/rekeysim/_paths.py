"""Where the shipped studies, NED files and the embedded engine are."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path


@cache
def _installed_data() -> Path:
    return Path(str(distribution("rekeysim").locate_file("rekeysim_data")))


@cache
def project_root() -> Path:
    """The folder that holds ``ini``, ``simulations`` and ``src``: the checkout, or the wheel's copy."""
    checkout = Path(__file__).resolve().parents[2]
    return checkout if (checkout / "src" / "rekeysim" / "core").is_dir() else _installed_data()


def studies_dir() -> Path:
    """The shipped ini files."""
    return project_root() / "ini"


def ned_dirs() -> tuple[Path, ...]:
    """The project's part of the NED path."""
    return (project_root() / "src", project_root() / "simulations")


def engine_program() -> Path:
    """The embedded engine."""
    return _installed_data() / "rekeysim-engine"
