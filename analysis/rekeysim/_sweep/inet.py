"""Runs on INET, through ``opp_runall``."""

import math
import re
import tempfile
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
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
from rekeysim._sweep.identity import slot_of
from rekeysim._sweep.ini_copy import lay_out
from rekeysim._sweep.inputs import Input, contents, named_files
from rekeysim._sweep.runall import End, run_all
from rekeysim._version import __version__

_BATCH_SIZE = 5
# To set up a run, OMNeT++ takes a time that grows with the square of a parallel iteration's length.
_ROWS_A_FILE = 100
_PROBE_OPTIONS = (
    "--sim-time-limit=0s",
    "--warmup-period=0s",
    "--**.vector-record-empty=false",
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
    #: On a worker, the contents of the files that the client's study names.
    files: Mapping[Input, bytes] | None = None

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
        study = runs[0].study
        if self.files is None:
            self.watch.add(_study_files(runs))
        if self.files is None and study.design is None:
            yield from self._run_file(study.ini_path, runs, staging, options, batch_size)
            return
        files = contents(runs) if self.files is None else self.files
        for stand_ins in _in_parts(runs):
            with tempfile.TemporaryDirectory("", "part-", staging) as name:
                ini = lay_out(stand_ins[0][0].study, files, Path(name, "files"))
                asked = {own.number: run for own, run in stand_ins}
                part = [own for own, _ in stand_ins]
                with closing(self._run_file(ini, part, Path(name), options, batch_size)) as outcomes:
                    for outcome in outcomes:
                        yield _handed_over(outcome, asked[outcome.run.number], staging)

    def _run_file(
        self, ini: Path, runs: Sequence[Run], staging: Path, options: list[str], batch_size: int
    ) -> Generator[Outcome, None, None]:
        study, environment = runs[0].study, self.library.installation.environment()
        # OMNeT++ fails on a name that is too long for these files even if it does not write them.
        short = [
            f"--{option}={_quoted(self.result_dir, 'run-${runnumber}' + suffix)}"
            for option, suffix in (("snapshot-file", ".sna"), ("eventlog-file", ".elog"))
            if option not in study.options
        ]
        for fits in (True, False):
            chosen = {run.number: run for run in runs if (run.file_stem == run.default_stem) == fits}
            command = [*self._command(study, ini, staging), *options, *([] if fits else short)]
            with closing(
                run_all(command, list(chosen), self.jobs, batch_size, self.timeout, environment)
            ) as ends:
                for end in ends:
                    self.watch.require_unchanged()
                    yield _outcome(chosen[end.number], end, staging)

    def _command(self, study: Study, ini: Path, staging: Path) -> list[str]:
        installation = self.library.installation
        inet_src = installation.inet_root / "src"
        command = [str(installation.opp_run), "-l", str(inet_src / "INET")]
        command += ["-l", str(self.library.file.with_name("rekeysim"))]
        command += ["-n", ";".join(map(str, [*ned_dirs(), inet_src]))]
        if exclusions := installation.ned_exclusions():
            command += ["-x", ";".join(exclusions)]
        command += ["-f", str(ini), "-c", study.config, *study.overrides]
        for kind, suffix in (("scalar", ".sca"), ("vector", ".vec")):
            name = staged_file(Path(), "${runnumber}", suffix).name
            command.append(f"--output-{kind}-file={_quoted(staging, name)}")
        # These two would change the names by which the files are found.
        plain = {"fname-append-host": "false", "runnumber-width": "0"}
        return command + [f"--{name}={value}" for name, value in plain.items() if name in study.options]


def _in_parts(runs: Sequence[Run]) -> Iterator[list[tuple[Run, Run]]]:
    """A design as studies of a few rows: each run of those with the run that it stands in for."""
    study = runs[0].study
    if study.design is None:
        yield [(run, run) for run in runs]
        return
    asked = {slot_of(run): run for run in runs}
    points = list(dict.fromkeys(run.point for run in runs))
    for start in range(0, len(points), _ROWS_A_FILE):
        part = study.with_design(study.design.only(points[start : start + _ROWS_A_FILE]))
        yield [(own, asked[slot_of(own)]) for own in part.runs() if slot_of(own) in asked]


def _handed_over(outcome: Outcome, run: Run, staging: Path) -> Outcome:
    files = tuple((suffix, staged_file(staging, run.number, suffix)) for suffix, _ in outcome.files)
    for (_, old), (_, new) in zip(outcome.files, files, strict=True):
        new.parent.mkdir(exist_ok=True)
        old.replace(new)
    return Outcome(run, outcome.error, files)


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
    included = [entry.origin.file for entry in runs[0].entries if entry.origin.file]
    return {runs[0].study.ini_path, *included, *(each.path for each in named_files(runs))}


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
