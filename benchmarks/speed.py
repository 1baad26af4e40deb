"""Compares the engines on the same Table III runs, and the memory of a short and a long run."""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rekeysim._config import Run, load_study, make_plan
from rekeysim._errors import RekeysimError
from rekeysim._inet.installation import find
from rekeysim._paths import engine_program, project_root, studies_dir

RUNS = "$installedSas==15 && $dataRate==1.5 && $repetition==0"
# An embedded run is too short to time alone.
EMBEDDED_ROUNDS = 20
# A shared machine slows down for seconds at a time, so each engine counts with its best turn.
TURNS = 3
GIGABIT = ("**.link.datarate=1.1Gbps", "**.link.delay=1ms", "*.alice.app[0].dataRate=1Gbps")
GIGABIT_PROTOCOLS = {
    "Ikev2": ("**.keyInterval=100ms",),
    "Ipseq": (),
    "Ikev2Ppk": ('**.ppkSource="qkd"', "**.ikeInterval=100ms", '**.ikeRenewal="reauthenticate"'),
}


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    peak_kibibytes: int


def measure(
    command: Sequence[str], folder: Path, stdin: str = "", env: Mapping[str, str] | None = None
) -> Cost:
    """The cost of one process. GNU time starts it: a child of Python inherits Python's peak memory."""
    report = folder / "time.txt"
    timed = ["time", "--format=%U %S %M", f"--output={report}", *command]
    done = subprocess.run(timed, input=stdin, env=env, capture_output=True, text=True, check=False)
    if done.returncode != 0 or done.stdout.startswith("error"):
        raise RekeysimError(f"{command[0]} failed: {done.stdout[-500:]}{done.stderr[-500:]}")
    user, system, peak = report.read_text().split()
    return Cost(float(user) + float(system), int(peak))


def on_embedded(run: Run, folder: Path, rounds: int = 1) -> Cost:
    plan = make_plan(run, folder / "run.sca", folder / "run.vec", result_dir=str(folder))
    cost = measure([str(engine_program())], folder, plan * rounds)
    return Cost(cost.cpu_seconds / rounds, cost.peak_kibibytes)


def on_inet(run: Run, folder: Path, overrides: Sequence[str] = ()) -> Cost:
    command = [
        str(project_root() / "simulations" / "run"),
        "-u",
        "Cmdenv",
        "-f",
        str(studies_dir() / "rrp.ini"),
    ]
    options = ["-c", "TableIII", "-r", str(run.number), f"--result-dir={folder}", *overrides]
    return measure([*command, *options], folder, env=find().environment())


def compare_speed(runs: Sequence[Run], folder: Path) -> None:
    print("CPU time of one 600 s run at 15 SAs and 1.5 Mbit/s, without INET's start-up")
    start_up = on_inet(runs[0], folder, ["--sim-time-limit=0s"]).cpu_seconds
    for run in runs:
        turns = [(on_inet(run, folder), on_embedded(run, folder, EMBEDDED_ROUNDS)) for _ in range(TURNS)]
        inet = min(cost.cpu_seconds for cost, _ in turns) - start_up
        embedded = min(cost.cpu_seconds for _, cost in turns)
        interval = run.itervars["keyInterval"]
        times = f"INET {inet:.2f} s, embedded {1000 * embedded:.1f} ms"
        print(f"  {interval:>3} ms: {times}, ratio {inet / embedded:.0f}")


def compare_memory(engine: str, seconds: int, folder: Path) -> None:
    peaks = []
    for limit in (seconds, 10 * seconds):
        overrides = [f"--sim-time-limit={limit}s"]
        run = load_study("rrp", "TableIII", overrides).runs(f"{RUNS} && $keyInterval==100")[0]
        cost = on_inet(run, folder, overrides) if engine == "INET" else on_embedded(run, folder)
        peaks.append(cost.peak_kibibytes / 1024)
    print(
        f"Peak memory, {engine}: {peaks[0]:.1f} MiB for {seconds} s, {peaks[1]:.1f} MiB for {10 * seconds} s,"
        f" ratio {peaks[1] / peaks[0]:.2f}"
    )


def compare_memory_at_a_gigabit(folder: Path) -> None:
    for protocol, settings in GIGABIT_PROTOCOLS.items():
        peaks = []
        for seconds in (6, 60):
            lines = [f"sim-time-limit={seconds}s", f'**.rekeying.typename="{protocol}"', *GIGABIT, *settings]
            run = load_study("ike", "General", [f"--{line}" for line in lines]).runs()[0]
            peaks.append(on_embedded(run, folder).peak_kibibytes)
        print(f"Peak memory, {protocol} at 1 Gbit/s: 60 s takes {peaks[1] / peaks[0]:.2f} times that of 6 s")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compare_memory("embedded", 6000, folder)
        compare_memory_at_a_gigabit(folder)
        try:
            find()
        except RekeysimError as error:
            if os.environ.get("ENGINE") == "inet":
                raise SystemExit(str(error)) from error
            print(f"The comparisons with INET are skipped. {error}")
            return
        compare_memory("INET", 600, folder)
        compare_speed(load_study("rrp", "TableIII").runs(RUNS), folder)


if __name__ == "__main__":
    main()
