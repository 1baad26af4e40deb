"""Runs a case on either engine."""

import re
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from baseline import Baseline, shorten
from cases import Case

import rekeysim
from rekeysim._compare.matching import tabulate_runs
from rekeysim._compare.verdict import Runs
from rekeysim._config import make_plan
from rekeysim._inet.installation import Installation
from rekeysim._paths import project_root
from rekeysim._results.gaps import name_point
from rekeysim._results.study import Study, load_study

# Each event's time, module path, packet length and extra data. Module and message IDs are left out, as they
# depend on INET's features, and so are the raw bytes of results, which depend on the maths library.
INGREDIENTS = "tplx"
_DIGEST_DIGITS = 8
_NO_DIGEST = "-"


def on_embedded(case: Case, program: Path) -> tuple[Baseline, dict[str, int]]:
    """The results, and the number of each point's first run."""
    with tempfile.TemporaryDirectory(prefix="rekeysim-") as folder:
        runs = case.runs()
        plans = "".join(
            make_plan(run, Path(folder, f"{run.number}.sca"), Path(folder, "run.vec"), result_dir=folder)
            for run in runs
        )
        done = subprocess.run([program], input=plans, capture_output=True, text=True, check=False)
        answers = done.stdout.splitlines()
        for run, answer in zip(runs, [*answers, f"the engine crashed. {done.stderr}"], strict=False):
            if not answer.startswith("ok"):
                cause = " ".join(answer.removeprefix("error").split())
                raise rekeysim.RekeysimError(f"{case.name}, run {run.number} ({run.label}): {cause}")
        # A sanitizer reports leaks only when the program ends.
        if done.returncode != 0:
            raise rekeysim.RekeysimError(f"{case.name}: the engine failed at its exit. {done.stderr}")
        study = load_study(folder)
    return _baseline(study), _firsts(study)


def on_inet(case: Case) -> Baseline:
    with tempfile.TemporaryDirectory(prefix="rekeysim-") as folder:
        rekeysim.run(
            project_root() / case.ini,
            case.config,
            engine="inet",
            filter=case.where,
            overrides=case.overrides,
            result_dir=folder,
            progress=False,
        )
        return _baseline(load_study(folder))


def on_inet_alone(case: Case, installation: Installation) -> Baseline:
    """The results and the fingerprints from one process, as INET's start-up outweighs a short run."""
    with tempfile.TemporaryDirectory(prefix="rekeysim-") as folder:
        numbers = [run.number for run in case.runs()]
        found = _opp_run(case, numbers, installation, f"--result-dir={folder}")
        study = load_study(folder)
    results = _baseline(study)
    points = {p: replace(runs, digests=[_NO_DIGEST] * len(runs.seeds)) for p, runs in results.points.items()}
    return Baseline(results.metrics, points, {label: found[n] for label, n in _firsts(study).items()})


def fingerprints(case: Case, numbers: dict[str, int], installation: Installation) -> dict[str, str]:
    with tempfile.TemporaryDirectory(prefix="rekeysim-") as folder:
        found = _opp_run(case, list(numbers.values()), installation, f"--result-dir={folder}")
    return {label: found[number] for label, number in numbers.items()}


def _opp_run(case: Case, numbers: list[int], installation: Installation, *options: str) -> dict[int, str]:
    """OMNeT++ prints a run's fingerprint only when it is not the expected one, so zero is expected."""
    command = [
        project_root() / "simulations" / "run",
        *("-u", "Cmdenv", "-f", project_root() / case.ini, "-c", case.config),
        *("-r", ",".join(map(str, numbers)), *case.overrides),
        f"--fingerprint=0000-0000/{INGREDIENTS}",
        *options,
        "--**.vector-recording=false",
    ]
    done = subprocess.run(
        command, env=installation.environment(), capture_output=True, text=True, check=False
    )
    found = dict(re.findall(r"end of Run #(\d+)\.\.\..*?calculated: ([^,\s]+)", done.stdout, re.DOTALL))
    if len(found) != len(numbers):
        raise rekeysim.RekeysimError(f"{case.name} failed on INET:\n{done.stdout[-800:]}{done.stderr[-800:]}")
    return {int(number): fingerprint for number, fingerprint in found.items()}


def _firsts(study: Study) -> dict[str, int]:
    return {name_point(study.variables, point): runs[0].number for point, runs in study.points.items()}


def _baseline(study: Study) -> Baseline:
    rounded = np.vectorize(lambda value: float(shorten(float(value))))
    points = {
        name_point(study.variables, point): Runs(
            runs.seeds, [digest[:_DIGEST_DIGITS] for digest in runs.digests], rounded(runs.values)
        )
        for point, runs in tabulate_runs(study, study.metrics).items()
    }
    return Baseline([metric.name for metric in study.metrics], points)
