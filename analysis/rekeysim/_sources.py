"""The files that make up the model, for telling whether a build or a result is out of date."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from rekeysim._errors import RekeysimError
from rekeysim._paths import engine_program, ned_dirs, project_root


def in_checkout() -> bool:
    """Whether the sources are a checkout that the user may edit, and not a wheel's copy."""
    return project_root() != engine_program().parent


def cpp_sources(*parts: str) -> list[Path]:
    """The C++ files in the given folders of ``src/rekeysim``."""
    root = project_root() / "src" / "rekeysim"
    return sorted(file for part in parts for glob in ("*.cc", "*.h") for file in (root / part).rglob(glob))


def ned_files() -> list[Path]:
    return sorted(file for folder in ned_dirs() for file in folder.rglob("*.ned"))


def require_ned_as_read() -> None:
    """A process reads the NED files once. After an edit, it would file old numbers under the new model."""
    if _first_ned_digest() != digest_of(ned_files()):
        raise RekeysimError("A NED file changed after this Python process read it. Restart the process.")


@cache
def _first_ned_digest() -> str:
    return digest_of(ned_files())


def engine_is_stale() -> bool:
    """Whether the checkout's C++ was edited after the embedded engine was built."""
    built = engine_program().stat().st_mtime_ns
    return in_checkout() and any(file.stat().st_mtime_ns > built for file in cpp_sources("core", "embedded"))


def digest_of(files: Iterable[Path]) -> str:
    """A hash of the files' contents."""
    return hashlib.sha256(b"".join(hashlib.sha256(file.read_bytes()).digest() for file in files)).hexdigest()
