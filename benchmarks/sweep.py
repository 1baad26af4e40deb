"""Times the sweep of `make paper`: against opp_runall, on one worker and two, and with ten times the runs."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rekeysim._errors import RekeysimError
from rekeysim._host import usable_cores
from rekeysim._inet.installation import find
from rekeysim._paths import project_root, studies_dir

POINTS = 64
REPEAT = 30
FIGURES = 4
JOBS = 2
TURNS = 3
REKEYSIM = (sys.executable, "-m", "rekeysim")


@dataclass(frozen=True)
class Cost:
    """In seconds, with all child processes."""

    elapsed: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.elapsed:.1f} s ({self.cpu:.1f} s of CPU)"


def measure(command: Sequence[str | Path], folder: Path, env: Mapping[str, str] | None = None) -> Cost:
    start, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    cost = Cost(time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed: {done.stdout[-500:]}{done.stderr[-500:]}")
    return cost


def require_files(folder: Path, suffix: str, count: int) -> None:
    if (found := len(list(folder.glob(f"*{suffix}")))) != count:
        raise SystemExit(f"Expected {count} {suffix} files, and found {found}.")


def sweep(folder: Path, jobs: int, repeat: int, overrides: Sequence[str]) -> Cost:
    command = [*REKEYSIM, "run", "rrp", "-c", "TableIII", f"-j{jobs}", "--result-dir", str(folder)]
    cost = measure([*command, f"--repeat={repeat}", *overrides], folder)
    require_files(folder, ".sca", POINTS * repeat)
    return cost


def sweep_alone(jobs: int, repeat: int, overrides: Sequence[str]) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        return sweep(Path(name), jobs, repeat, overrides)


def paper(overrides: Sequence[str]) -> tuple[Cost, Cost]:
    """The times of `rekeysim run` and of `rekeysim plot`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        running = sweep(folder, JOBS, REPEAT, overrides)
        drawing = measure([*REKEYSIM, "plot", folder], folder)
        for suffix in (".png", ".pdf"):
            require_files(folder, suffix, FIGURES)
    return running, drawing


def estimate_opp_runall(environment: Mapping[str, str], overrides: Sequence[str]) -> float:
    """The time of all repetitions, from that of the first.

    What happens once is counted once: opp_runall's start, and the wait for the last batch. The second is
    left out by taking the batches' CPU time and not the clock, as if no worker ever waited.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulation = [str(project_root() / "simulations" / "run"), "-f", str(studies_dir() / "rrp.ini")]
        simulation += ["-c", "TableIII", "-r", "$repetition==0", f"--result-dir={folder}", *overrides]
        start = measure(["opp_runall", f"-j{JOBS}", "--export=Runfile", *simulation], folder, environment)
        first = measure(["opp_runall", f"-j{JOBS}", *simulation], folder, environment)
        require_files(folder, ".sca", POINTS)
    print(f"opp_runall -j{JOBS}, one repetition of the {POINTS} points: {first}, of which its start {start}")
    return start.elapsed + REPEAT * (first.cpu - start.cpu) / min(JOBS, usable_cores())


def compare_with_inet(running: float, drawing: float, overrides: Sequence[str]) -> None:
    try:
        environment = find().environment()
    except RekeysimError as error:
        if os.environ.get("ENGINE") == "inet":
            raise SystemExit(str(error)) from error
        print(f"The comparison with opp_runall is skipped. {error}")
        return
    inet, ours = estimate_opp_runall(environment, overrides) + drawing, running + drawing
    print(
        f"Whole sweep with figures: opp_runall {inet:.0f} s (an estimate from that repetition), "
        f"rekeysim {ours:.1f} s, ratio {inet / ours:.0f} (target: at least 80)"
    )


def compare_workers(overrides: Sequence[str]) -> None:
    """A shared machine changes its speed, so the two take turns and the median pair counts."""
    pairs = [[sweep_alone(jobs, REPEAT, overrides) for jobs in (1, JOBS)] for _ in range(TURNS)]
    pairs.sort(key=lambda pair: pair[0].elapsed / pair[1].elapsed)
    ratios = [f"{one.elapsed / two.elapsed:.2f}" for one, two in pairs]
    one, two = pairs[TURNS // 2]
    print(
        f"Two workers, rekeysim run: -j1 {one}, -j{JOBS} {two}, "
        f"ratio {ratios[TURNS // 2]}, the median of {', '.join(ratios)} (target: at least 1.8)"
    )


def report_growth(what: str, repeat: int, few: Cost, many: Cost) -> None:
    print(
        f"Ten times the runs, {what}: {POINTS * repeat} take {few.elapsed:.1f} s, "
        f"{10 * POINTS * repeat} take {many.elapsed:.1f} s, "
        f"ratio {many.elapsed / few.elapsed:.1f} (target: at most 11)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="simulate 10 s a run, to try the script")
    overrides = ["--sim-time-limit=10s"] if parser.parse_args().quick else []
    if overrides:
        print("Runs are shortened to 10 s, so the targets do not apply.")
    # Python compiles its modules, and matplotlib lists the fonts, at their first use only.
    with tempfile.TemporaryDirectory() as name:
        sweep(Path(name), JOBS, 1, ["--sim-time-limit=1s"])
        measure([*REKEYSIM, "plot", name], Path(name))

    running, drawing = paper(overrides)
    print(f"rekeysim run -j{JOBS}, {POINTS * REPEAT} runs: {running}; rekeysim plot: {drawing}")
    compare_with_inet(running.elapsed, drawing.elapsed, overrides)
    if usable_cores() < JOBS:
        print("The comparison of two workers with one is skipped: there is only one core.")
    else:
        compare_workers(overrides)
    report_growth("as they are", REPEAT // 10, sweep_alone(JOBS, REPEAT // 10, overrides), running)
    # With next to nothing to simulate, bookkeeping that grows faster than the sweep cannot hide.
    few, many = (sweep_alone(JOBS, repeat, ["--sim-time-limit=1s"]) for repeat in (REPEAT, 10 * REPEAT))
    report_growth("shortened to 1 s", REPEAT, few, many)


if __name__ == "__main__":
    main()
