"""Runs on INET, through ``opp_runall``."""

import hashlib
import math
import re
import tempfile
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from rekeysim._config import Run, Study, check_keys
from rekeysim._errors import RekeysimError
from rekeysim._inet.installation import find, inet_version, omnetpp_version
from rekeysim._inet.library import Library, ensure_built, library_for
from rekeysim._paths import ned_dirs
from rekeysim._sources import digest_of, ned_files
from rekeysim._sweep.driver import Outcome, finished, staged_file
from rekeysim._sweep.runall import run_all

_BATCH_SIZE = 5
_PROBE_OPTIONS = (
    "--sim-time-limit=0s",
    "--warmup-period=0s",
    "--record-scalar-results=true",
    "--record-vector-results=false",
    "--record-eventlog=false",
    "--**.param-recording=true",
)
_PARAMETER = re.compile(r'^par "?([^\s"]+)"? (\S+)', re.M)


@dataclass(frozen=True)
class InetDriver:
    study: Study
    jobs: int
    result_dir: Path
    library: Library

    def model(self) -> str:
        installation = self.library.installation
        versions = (omnetpp_version(installation.omnetpp_bin), inet_version(installation.inet_root))
        return hashlib.sha256(
            f"{versions}{digest_of([self.library.file, *ned_files()])}".encode()
        ).hexdigest()

    def check(self, runs: Sequence[Run]) -> None:
        with tempfile.TemporaryDirectory(prefix="rekeysim-") as folder:
            options = [*_PROBE_OPTIONS, f"--result-dir={_quoted(Path(folder))}"]
            probes = self._run(runs, Path(folder), options, math.ceil(len(runs) / self.jobs))
            with closing(probes):
                for outcome in probes:
                    if outcome.error is not None:
                        raise RekeysimError(
                            f"{outcome.error}\nThis is in run {outcome.run.number} ({outcome.run.label})."
                        )
                    file = dict(outcome.files)[".sca"]
                    check_keys(outcome.run, _PARAMETER.findall(file.read_text("utf-8", "replace")))
                    file.unlink()

    def execute(self, runs: Sequence[Run], staging: Path) -> Generator[Outcome, None, None]:
        return self._run(runs, staging, [f"--result-dir={_quoted(self.result_dir)}"], _BATCH_SIZE)

    def _run(
        self, runs: Sequence[Run], staging: Path, options: list[str], batch_size: int
    ) -> Generator[Outcome, None, None]:
        by_number = {run.number: run for run in runs}
        command = [*self._command(staging), *options]
        inputs = self._input_dates(runs[0])
        environment = self.library.installation.environment()
        with closing(run_all(command, list(by_number), self.jobs, batch_size, environment)) as results:
            for number, error in results:
                run = by_number[number]
                # Every batch reads its files anew, so an edit would mix two models in one sweep.
                for file, date in inputs.items():
                    if not file.exists() or file.stat().st_mtime_ns != date:
                        raise RekeysimError(f"{file} changed during the sweep. Later runs were not kept.")
                _drop_if_empty(staged_file(staging, number, ".vec"))
                yield finished(run, staging) if error is None else Outcome(run, error)

    def _command(self, staging: Path) -> list[str]:
        installation = self.library.installation
        inet_src = installation.inet_root / "src"
        command = [str(installation.opp_run), "-l", str(inet_src / "INET")]
        command += ["-l", str(self.library.file.with_name("rekeysim"))]
        command += ["-n", ";".join(map(str, [*ned_dirs(), inet_src]))]
        if exclusions := installation.ned_exclusions():
            command += ["-x", ";".join(exclusions)]
        command += ["-f", str(self.study.ini_path), "-c", self.study.config, *self.study.overrides]
        for kind, suffix in (("scalar", ".sca"), ("vector", ".vec")):
            name = staged_file(Path(), "${runnumber}", suffix).name
            command.append(f"--output-{kind}-file={_quoted(staging, name)}")
        # These two would change the names by which the files are found.
        plain = {"fname-append-host": "false", "runnumber-width": "0"}
        return command + [f"--{name}={value}" for name, value in plain.items() if name in self.study.options]

    def _input_dates(self, run: Run) -> dict[Path, int]:
        included = {entry.origin.file for entry in run.entries if entry.origin.file}
        files = {self.study.ini_path, self.library.file, *ned_files(), *included}
        return {file: file.stat().st_mtime_ns for file in files}


def inet_driver(study: Study, jobs: int, result_dir: Path, notify: Callable[[str], None]) -> InetDriver:
    if "\\" in str(result_dir.resolve()):
        raise RekeysimError(
            f"OMNeT++ reads the backslash in {result_dir.resolve()} as a slash. Use --result-dir."
        )
    library = library_for(find())
    ensure_built(library, notify)
    return InetDriver(study, jobs, result_dir.resolve(), library)


def _drop_if_empty(vector_file: Path) -> None:
    """OMNeT++ declares the vectors even when their recording is off."""
    with suppress(FileNotFoundError):
        with vector_file.open("rb") as lines:
            has_data = any(line[:1].isdigit() for line in lines)
        if not has_data:
            vector_file.unlink()


def _quoted(folder: Path, name: str = "") -> str:
    """A path as an option's value. Variables are expanded in the name alone."""
    text = str(folder).replace('"', r"\"").replace("${", r"\x24{")
    return f'"{text}/{name}"' if name else f'"{text}"'
