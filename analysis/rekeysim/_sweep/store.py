"""A result folder: it holds complete runs of one sweep and nothing else."""

import fcntl
import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from rekeysim._errors import RekeysimError
from rekeysim._sweep.driver import Outcome

_FORMAT = 1
_STAGING_PREFIX = "partial-"
_MEND = "Remove the folder, or choose another with --result-dir."


@dataclass(frozen=True)
class Store:
    """Keys are those of ``campaign.run_key``, by file stem."""

    directory: Path

    @property
    def _private(self) -> Path:
        return self.directory / ".rekeysim"

    @property
    def _manifest(self) -> Path:
        return self._private / "runs.json"

    def stems(self) -> set[str]:
        """The runs whose results are here."""
        if self.directory.exists() and not self.directory.is_dir():
            raise RekeysimError(f"{self.directory} is a file. Choose a folder with --result-dir.")
        return {file.stem for pattern in ("*.sca", "*.vec") for file in self.directory.glob(pattern)}

    def refuse_other_sweeps(self, keys: Mapping[str, str]) -> None:
        """Raise unless every result here is one that the given runs would reproduce."""
        recorded = self._recorded()
        for stem in sorted(self.stems()):
            if stem not in recorded:
                cause = "was not written by `rekeysim run`"
            elif stem not in keys:
                cause = "is no run of this sweep"
            elif recorded[stem] != keys[stem]:
                cause = "was run with other settings, another engine or another build of the model"
            else:
                continue
            raise RekeysimError(
                f"{self.directory} holds results of a different sweep: {stem} {cause}. {_MEND}"
            )

    @contextmanager
    def open(self, keys: Mapping[str, str]) -> Iterator[Path]:
        """Claim the folder, and yield a staging folder on the same file system."""
        # Checked before anything is written, and again under the lock.
        self.refuse_other_sweeps(keys)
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
            self.refuse_other_sweeps(keys)
            for leftover in self._private.glob(f"{_STAGING_PREFIX}*"):
                shutil.rmtree(leftover, ignore_errors=True)
            with tempfile.TemporaryDirectory("", _STAGING_PREFIX, self._private, True) as name:
                staging = Path(name).resolve()
                draft = staging / self._manifest.name
                draft.write_text(json.dumps({"format": _FORMAT, "runs": keys}, indent=0), encoding="utf-8")
                draft.replace(self._manifest)
                yield staging

    def commit(self, outcome: Outcome) -> None:
        """Give a run's files their final names. The scalar file comes last and marks the run as done."""
        for suffix, file in sorted(outcome.files, key=lambda pair: pair[0] == ".sca"):
            file.replace(self.directory / f"{outcome.run.file_stem}{suffix}")

    def _recorded(self) -> dict[str, str]:
        if not self._manifest.is_file():
            return {}
        with suppress(ValueError, KeyError, TypeError):
            content = json.loads(self._manifest.read_text(encoding="utf-8"))
            if content["format"] == _FORMAT:
                return dict(content["runs"])
        raise RekeysimError(
            f"{self._manifest} is damaged, or comes from another version of rekeysim. {_MEND}"
        )


def model_of(sca_path: Path) -> str | None:
    """The digest of the model that filled this file's folder, or None if the folder has no record."""
    manifest = Store(sca_path.parent)._manifest
    return _model(manifest, manifest.stat().st_mtime_ns) if manifest.is_file() else None


@lru_cache(maxsize=256)
def _model(manifest: Path, _date: int) -> str | None:
    model: str | None = json.loads(manifest.read_text(encoding="utf-8")).get("model")
    return model
