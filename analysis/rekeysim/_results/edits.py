"""Notices result files that are no longer as their sweep wrote them."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

from rekeysim._record import read_journal, uncompressed
from rekeysim._results.gaps import examples
from rekeysim._results.lines import Checksum


def edited_files(found: Mapping[Path, Checksum]) -> set[Path]:
    """A file that its folder's journal does not list has nothing to contradict."""
    journals = {}
    edited = set()
    for path, (size, crc) in found.items():
        file = uncompressed(path.resolve() if path.is_symlink() else path)
        if file.parent not in journals:
            journals[file.parent] = read_journal(file.parent)
        recorded = journals[file.parent].get(file.stem, {}).get(file.suffix)
        # Release 0.1.0 kept only the size of a vector file, beside a checksum of 0.
        if recorded not in (None, [size, crc], [size, 0]):
            edited.add(path)
    return edited


def edit_warnings(edited: Iterable[Path]) -> list[str]:
    names = sorted(set(map(str, edited)))
    if not names:
        return []
    files, them = (
        ("a result file has", "it") if len(names) == 1 else (f"{len(names)} result files have", "them")
    )
    return [
        f"{files} changed since `rekeysim run` wrote {them}: {examples(names, len(names))}. "
        f"Remove {them}, and run the sweep again"
    ]


def warn_of_edits(edited: Iterable[Path], stacklevel: int) -> None:
    for warning in edit_warnings(edited):
        warnings.warn(warning, stacklevel=stacklevel + 1)
