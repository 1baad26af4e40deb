"""A result folder: it holds complete runs of one experiment and nothing else."""

import fcntl
import itertools
import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from rekeysim._config import Run, Study
from rekeysim._errors import RekeysimError
from rekeysim._figure_files import copy_file
from rekeysim._files import write_whole
from rekeysim._labels import labels_file
from rekeysim._record import (
    Experiment,
    Record,
    Slot,
    journal_file,
    read_journal,
    read_record,
    record_file,
    uncompressed,
)
from rekeysim._sweep.driver import KEYS_FOLDER_SUFFIX, LONG_SUFFIXES, RESULT_SUFFIXES, SUFFIXES, Outcome
from rekeysim._sweep.identity import changes, differences, planned, slot_of

_STAGING_PREFIX = "partial-"
_STABLE_SEEDS = "with seed-set = ${repetition}, a sweep can grow and no run's seeds change"


class Store:
    def __init__(self, directory: Path, experiment: Experiment) -> None:
        if directory.exists() and not directory.is_dir():
            raise RekeysimError(f"{directory} is a file. Choose a folder with --result-dir.")
        self.directory = directory
        self._experiment = experiment
        self._private = record_file(directory).parent
        self._journal = journal_file(directory)
        self._load()

    def _load(self) -> None:
        self._record = read_record(self.directory)
        runs = self._record.runs if self._record else {}
        journal = read_journal(self.directory)
        #: The scalar file of each run whose files are as the run left them.
        self.done: dict[Slot, Path] = {
            run.slot: self.directory / f"{stem}.sca"
            for stem, run in runs.items()
            if stem in journal and _are_intact(self._files(stem), journal[stem])
        }

    def _files(self, stem: str) -> list[tuple[str, Path]]:
        # Most are absent, and to make a Path takes longer than to look.
        present = (each for each in SUFFIXES if os.access(f"{self.directory}/{stem}{each}", os.F_OK))
        files = ((suffix, self.directory / f"{stem}{suffix}") for suffix in present)
        return [(suffix, file) for suffix, file in files if file.is_file()]

    def _results(self) -> list[Path]:
        """A capture alone is no result: users save their own beside ours. Nor is a ._ file of macOS."""
        ends = [f"{suffix}{packing}" for suffix in RESULT_SUFFIXES for packing in ("", ".gz")]
        return [file for end in ends for file in self.directory.glob(f"[!.]*{end}")]

    def _stems(self) -> set[str]:
        return {uncompressed(file).stem for file in self._results()}

    def conflicts(self, study: Study) -> list[str]:
        """Why the results here must not be mixed with this study's. Empty if they may."""
        if not (stems := self._stems()):
            return []
        if self._record is None and record_file(self.directory).exists():
            return [f"its record, {record_file(self.directory)}, is damaged"]
        if self._record is None or stems - self._record.runs.keys():
            foreign = min(stems - set(self._record.runs if self._record else ()))
            return [f"{foreign} was not written by `rekeysim run` in this folder"]
        if found := changes(self._record.experiment, self._experiment):
            return found
        here = {self._record.runs[stem].slot: self._record.runs[stem] for stem in stems}
        read: dict[str, set[str]] = {}
        for name, digest in (pair for kept in here.values() for pair in kept.data_files.items()):
            read.setdefault(name, set()).add(digest)
        for run in study.runs():
            if old := here.get(slot_of(run)):
                new = planned(run, self._experiment)
                found = [f"for {run.label}, {each}" for each in differences(old.inputs, new.inputs)]
                if found:
                    return found + [_STABLE_SEEDS] * (old.inputs["seed set"] != new.inputs["seed set"])
            elif run.file_stem in stems:
                return [f"{run.file_stem} has other values than {run.label}"]
            elif read:
                # The runs that read the file before may no longer be in the study.
                for name, digest in planned(run, self._experiment).data_files.items():
                    if name in read and digest not in read[name]:
                        return [f"{name} changed"]
        return []

    def refuse_conflicts(self, study: Study) -> None:
        if found := self.conflicts(study):
            listed = "".join(f"\n  {each}" for each in found)
            raise RekeysimError(
                f"{self.directory} holds results of a different sweep:{listed}\n"
                "Choose another folder with --result-dir, or add --move-aside to move those results away."
            )

    @contextmanager
    def open(self) -> Iterator[Path]:
        """Claim the folder, and yield a staging folder on the same file system."""
        self._private.mkdir(parents=True, exist_ok=True)
        with (self._private / "lock").open("w") as lock:
            # Some cluster file systems have no locks, which is no reason to refuse the sweep.
            with suppress(OSError):
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise RekeysimError(
                        f"Another sweep is writing to {self.directory}. Wait for it, or use --result-dir."
                    ) from None
            self._load()
            for leftover in self._private.glob(f"{_STAGING_PREFIX}*"):
                shutil.rmtree(leftover, ignore_errors=True)
            with tempfile.TemporaryDirectory("", _STAGING_PREFIX, self._private, True) as name:
                yield Path(name).resolve()

    def move_aside(self) -> Path:
        """Move the results and their record to a new folder beside this one, and return that."""
        here = self.directory.resolve()
        target = _new_folder(here.parent, f"{here.name}.old")
        # Until the last result has moved, both folders need the record.
        places = (record_file, journal_file, copy_file, labels_file)
        records = filter(Path.exists, (place(self.directory) for place in places))
        write_whole({target / self._private.name / file.name: file.read_bytes() for file in records})
        ends = (*LONG_SUFFIXES, KEYS_FOLDER_SUFFIX)
        captures = [here / f"{stem}{end}" for stem in self._stems() for end in ends]
        for file in [*filter(os.path.exists, captures), *self._results(), *here.glob("*.vci")]:
            shutil.move(file, target)
        self._load()
        return target

    def set_aside_damaged(self, runs: Sequence[Run]) -> Path | None:
        """Move away what is left of those of the runs that are not done, and return the place if any was."""
        slots = set(map(slot_of, runs)) - self.done.keys()
        recorded = self._record.runs.items() if self._record else ()
        files = [(stem, *each) for stem, run in recorded if run.slot in slots for each in self._files(stem)]
        if not files:
            return None
        target = _new_folder(self._private, "damaged")
        for stem, suffix, file in files:
            # Under another suffix, no tool takes it for a result.
            file.replace(target / f"{stem}_{suffix[1:].partition('/')[0]}")
        return target

    def plan(self, runs: Sequence[Run]) -> None:
        """Record that these runs are asked for. An earlier wish lapses once the study lacks its run."""
        stems = self._stems()
        same = self._record and not changes(self._record.experiment, self._experiment)
        old = self._record.runs if self._record and same else {}
        entries = {stem: run for stem, run in old.items() if stem in stems}
        present = {run.slot for run in entries.values()}
        wanted = ({run.slot for run in old.values()} | set(map(slot_of, runs))) - present
        for run in runs[0].study.runs() if wanted else ():
            if slot_of(run) in wanted:
                entries[run.file_stem] = planned(run, self._experiment)
        if not stems:
            self._journal.unlink(missing_ok=True)
        if (record := Record(self._experiment, entries)) != self._record:
            write_whole({record_file(self.directory): record.encode()})
            self._record = record

    def commit(self, outcome: Outcome) -> None:
        """Give a run's files their final names. It is done once all of them match the journal."""
        stem = outcome.run.file_stem
        with self._journal.open("ab") as journal:
            # The line break comes first, in case the line before is torn.
            journal.write(b"\n" + json.dumps([stem, _checksums(outcome.files)]).encode())
        for suffix, file in sorted(outcome.files, key=lambda pair: pair[0] == ".sca"):
            final = self.directory / f"{stem}{suffix}"
            if "/" in suffix:
                final.parent.mkdir(exist_ok=True)
            file.replace(final)
        self.done[slot_of(outcome.run)] = self.directory / f"{stem}.sca"


def _checksums(files: Sequence[tuple[str, Path]]) -> dict[str, list[int]]:
    return {
        suffix: [file.stat().st_size, 0 if suffix in LONG_SUFFIXES else _crc(file)] for suffix, file in files
    }


def _are_intact(files: Sequence[tuple[str, Path]], recorded: dict[str, list[int]]) -> bool:
    """Vectors, captures and traces can be too large to read at every resumption, so their size has to do."""
    return recorded.keys() == dict(files).keys() and all(
        recorded[suffix][0] == file.stat().st_size
        and (suffix in (".vec", *LONG_SUFFIXES) or recorded[suffix][1] == _crc(file))
        for suffix, file in files
    )


def _crc(file: Path) -> int:
    crc = 0
    with file.open("rb", buffering=0) as stream:
        while block := stream.read(1 << 16):
            crc = zlib.crc32(block, crc)
    return crc


def _new_folder(parent: Path, name: str) -> Path:
    folder = next(each for n in itertools.count(1) if not (each := parent / f"{name}-{n}").exists())
    folder.mkdir()
    return folder
