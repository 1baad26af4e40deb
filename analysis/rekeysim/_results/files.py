"""Finds the result files that the user's paths stand for."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from rekeysim._errors import RekeysimError
from rekeysim._results.lines import unreadable

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_WRITTEN_BY = {
    ".sca": "'rekeysim run' writes them.",
    ".vec": "To record vectors, run with '--**.vector-recording=true'.",
}


def find_files(paths: Paths, suffix: str) -> list[Path]:
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    if not given:
        raise RekeysimError("no result files were given")
    files: dict[str, Path] = {}
    for path in given:
        if not path.exists():
            raise RekeysimError(f"{path}: there is no such file or folder")
        found = sorted(_walk(path, suffix), key=str) if path.is_dir() else [path]
        if not found:
            raise RekeysimError(f"{path}: there are no {suffix} files in this folder. {_WRITTEN_BY[suffix]}")
        for file in found:
            files.setdefault(os.path.normpath(file.absolute()), file)
    return list(files.values())


def _walk(folder: Path, suffix: str) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise unreadable(error.filename, error) from error

    # Hidden entries are unfinished work, or the ._ files that macOS leaves beside copies.
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in names if name.lower().endswith(suffix) and name[0] != ".")
