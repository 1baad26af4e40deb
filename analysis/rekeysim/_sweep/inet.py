"""Runs on INET, through ``opp_runall``."""

import math
import re
import tempfile
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from rekeysim._config import Run, Study, check_keys
from rekeysim._errors import RekeysimError
from rekeysim._inet.installation import dotted, find, inet_version, omnetpp_version
from rekeysim._inet.library import Library, ensure_built, library_for
from rekeysim._paths import ned_dirs
from rekeysim._sources import cpp_sources, digest_of, ned_files
from rekeysim._sweep.driver import START_UP_SECONDS, Outcome, Watch, finished, staged_file
from rekeysim._sweep.inputs import data_files, model_files
from rekeysim._sweep.runall import End, run_all
from rekeysim._version import __version__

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
    jobs: int
    timeout: float
    result_dir: Path
    library: Library
    watch: Watch
    #: A worker's copy of the study's ini file.
    ini_copy: Path | None = None

    def model(self) -> dict[str, str]:
        """The library is always built from the current sources, and its own bytes differ between machines."""
        installation = self.library.installation
        return {
            "engine": "inet",
            "rekeysim version": __version__,
            "OMNeT++ version": dotted(omnetpp_version(installation.omnetpp_bin)),
            "INET version": dotted(inet_version(installation.inet_root)),
            "C++ sources": digest_of(cpp_sources("core", "inet")),
            "NED files": digest_of(ned_files()),
        }

    def check(self, runs: Sequence[Run]) -> None:
        with tempfile.TemporaryDirectory(prefix="rekeysim-") as folder:
            options = [*_PROBE_OPTIONS, f"--result-dir={_quoted(Path(folder))}"]
            patient = replace(self, timeout=max(self.timeout, START_UP_SECONDS))
            probes = patient._run(runs, Path(folder), options, math.ceil(len(runs) / self.jobs))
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
        if self.ini_copy is None:
            self.watch.add(_study_files(runs))
        study, environment = runs[0].study, self.library.installation.environment()
        # OMNeT++ fails on a name that is too long for these files even if it does not write them.
        short = [
            f"--{option}={_quoted(self.result_dir, 'run-${runnumber}' + suffix)}"
            for option, suffix in (("snapshot-file", ".sna"), ("eventlog-file", ".elog"))
            if option not in study.options
        ]
        for fits in (True, False):
            chosen = {run.number: run for run in runs if (run.file_stem == run.default_stem) == fits}
            command = [*self._command(study, staging), *options, *([] if fits else short)]
            with closing(
                run_all(command, list(chosen), self.jobs, batch_size, self.timeout, environment)
            ) as ends:
                for end in ends:
                    self.watch.require_unchanged()
                    yield _outcome(chosen[end.number], end, staging)

    def _command(self, study: Study, staging: Path) -> list[str]:
        installation = self.library.installation
        inet_src = installation.inet_root / "src"
        command = [str(installation.opp_run), "-l", str(inet_src / "INET")]
        command += ["-l", str(self.library.file.with_name("rekeysim"))]
        command += ["-n", ";".join(map(str, [*ned_dirs(), inet_src]))]
        if exclusions := installation.ned_exclusions():
            command += ["-x", ";".join(exclusions)]
        command += ["-f", str(self.ini_copy or study.ini_path), "-c", study.config, *study.overrides]
        for kind, suffix in (("scalar", ".sca"), ("vector", ".vec")):
            name = staged_file(Path(), "${runnumber}", suffix).name
            command.append(f"--output-{kind}-file={_quoted(staging, name)}")
        # These two would change the names by which the files are found.
        plain = {"fname-append-host": "false", "runnumber-width": "0"}
        return command + [f"--{name}={value}" for name, value in plain.items() if name in study.options]


def _outcome(run: Run, end: End, staging: Path) -> Outcome:
    # Without a sim-time-limit, it is for the model to say when the run is complete.
    if end.stop and (run.option("sim-time-limit") or "endSimulation" not in end.stop):
        return Outcome(
            run, f"It ended early, so its results would mislead: {end.stop}. {_mend(end.stop)}".strip()
        )
    return _without_empty_vectors(finished(run, staging)) if end.error is None else Outcome(run, end.error)


def _mend(stop: str) -> str:
    for start, option in (("CPU time", "cpu-time-limit"), ("Realtime", "real-time-limit")):
        if stop.startswith(start):
            return f"Raise or remove {option}, or give a sim-time-limit that comes first."
    return "If the model is to end its runs, remove sim-time-limit." if "endSimulation" in stop else ""


def _study_files(runs: Sequence[Run]) -> set[Path]:
    named = [*model_files(runs[0]), *(each for run in runs for each in data_files(run))]
    included = [entry.origin.file for entry in runs[0].entries if entry.origin.file]
    return {runs[0].study.ini_path, *included, *(each.path for each in named)}


def inet_driver(jobs: int, timeout: float, result_dir: Path, notify: Callable[[str], None]) -> InetDriver:
    if "\\" in str(result_dir.resolve()):
        raise RekeysimError(
            f"OMNeT++ reads the backslash in {result_dir.resolve()} as a slash. Use --result-dir."
        )
    library = library_for(find())
    ensure_built(library, notify)
    return InetDriver(jobs, timeout, result_dir.resolve(), library, Watch([library.file, *ned_files()]))


def _without_empty_vectors(outcome: Outcome) -> Outcome:
    """OMNeT++ declares the vectors even when their recording is off."""
    files = dict(outcome.files)
    if ".vec" in files:
        with files[".vec"].open("rb") as lines:
            has_data = any(line[:1].isdigit() for line in lines)
        if not has_data:
            files.pop(".vec").unlink()
    return replace(outcome, files=tuple(files.items()))


def _quoted(folder: Path, name: str = "") -> str:
    """A path as an option's value. Variables are expanded in the name alone."""
    text = str(folder).replace('"', r"\"").replace("${", r"\x24{")
    return f'"{text}/{name}"' if name else f'"{text}"'
