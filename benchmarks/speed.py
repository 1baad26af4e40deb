"""Compares the engines on the same Table III runs, and shows how time and memory grow with a run."""

import argparse
import os
import resource
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rekeysim import read_scalars
from rekeysim._config import Run, load_study, make_plan
from rekeysim._errors import RekeysimError
from rekeysim._inet.installation import find
from rekeysim._paths import engine_program, project_root, studies_dir

RUNS = "$installedSas==15 && $dataRate==1.5 && $repetition==0"
# An embedded run is too short to time alone.
EMBEDDED_ROUNDS = 20
# A shared machine slows down for seconds at a time, so each engine counts with its best turn.
TURNS = 3
LEAST_SPEED_UP = 90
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


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(
    command: Sequence[str], folder: Path, stdin: str = "", env: Mapping[str, str] | None = None
) -> Cost:
    """The cost of one process. GNU time starts it: a child of Python inherits Python's peak memory."""
    report = folder / "time.txt"
    timed = ["time", "--format=%M", f"--output={report}", *command]
    before = children_seconds()
    done = subprocess.run(timed, input=stdin, env=env, capture_output=True, text=True, check=False)
    if done.returncode != 0 or done.stdout.startswith("error"):
        raise RekeysimError(f"{command[0]} failed: {done.stdout[-500:]}{done.stderr[-500:]}")
    return Cost(children_seconds() - before, int(report.read_text()))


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


def report_speed(label: str, inet: float, embedded: float) -> None:
    times = f"INET {inet:.2f} s, embedded {1000 * embedded:.1f} ms"
    print(f"  {label}: {times}, ratio {inet / embedded:.0f} (target: at least {LEAST_SPEED_UP})", flush=True)


def latin_square(runs: Sequence[Run]) -> list[Run]:
    """A quarter of the points, in which any two values of two variables meet once."""
    names = ("installedSas", "keyInterval", "dataRate")
    levels = {name: list(dict.fromkeys(run.itervars[name] for run in runs)) for name in names}
    return [run for run in runs if sum(levels[name].index(run.itervars[name]) for name in names) % 4 == 0]


def compare_speed(all_points: bool, folder: Path) -> None:
    study = load_study("rrp", "TableIII")
    runs = study.runs(RUNS)
    start_up = min(on_inet(runs[0], folder, ["--sim-time-limit=0s"]).cpu_seconds for _ in range(TURNS))
    print(f"CPU time of a 600 s run at 15 SAs and 1.5 Mbit/s, without INET's start-up, best of {TURNS}")
    for run in runs:
        turns = [(on_inet(run, folder), on_embedded(run, folder, EMBEDDED_ROUNDS)) for _ in range(TURNS)]
        inet = min(cost.cpu_seconds for cost, _ in turns) - start_up
        embedded = min(cost.cpu_seconds for _, cost in turns)
        report_speed(f"key interval {run.itervars['keyInterval']:>3} ms", inet, embedded)

    points = study.runs("$repetition==0")
    chosen = points if all_points else latin_square(points)
    print("The same summed over Table III, one turn each")
    turns = [(on_inet(run, folder), on_embedded(run, folder, EMBEDDED_ROUNDS)) for run in chosen]
    report_speed(
        f"{len(chosen)} of {len(points)} points",
        sum(cost.cpu_seconds - start_up for cost, _ in turns),
        sum(cost.cpu_seconds for _, cost in turns),
    )


def best_of_turns(variants: Sequence[Sequence[str]], folder: Path) -> list[tuple[float, float]]:
    """For each list of ini lines on top of rrp.ini's defaults: the CPU time and the data packets sent."""
    runs = [load_study("rrp", "General", [f"--{line}" for line in lines]).runs()[0] for lines in variants]
    seconds = [float("inf")] * len(runs)
    packets = [0.0] * len(runs)
    for _ in range(3 * TURNS):
        for i, run in enumerate(runs):
            seconds[i] = min(seconds[i], on_embedded(run, folder).cpu_seconds)
            packets[i] = read_scalars(folder / "run.sca").set_index("name")["value"]["packetsSent"]
    return list(zip(seconds, packets, strict=True))


def compare_scaling(folder: Path) -> None:
    print(f"CPU time on the embedded engine, best of {3 * TURNS}")
    base = "sim-time-limit=3000s"
    faster = [base, "**.link.datarate=20Mbps", "*.alice.app[0].dataRate=15Mbps"]
    (short, _), (long, _), (fast, _) = best_of_turns([[base], ["sim-time-limit=30000s"], faster], folder)
    print(f"  30,000 s against 3,000 s: ratio {long / short:.1f} (target: at most 11)")
    print(f"  15 Mbit/s against 1.5 Mbit/s: ratio {fast / short:.1f} (target: at most 11)")
    # Without loss both windows decipher the same packets. A packet that is out of sync costs less.
    variants = [
        [f"sim-time-limit={seconds}s", "**.link.dropProbability=0", f"**.rekeying.installedSas={count}"]
        for count in (5, 10000)
        for seconds in (1, 10000)
    ]
    results = best_of_turns(variants, folder)
    few, many = (
        (seconds - first_seconds) / (packets - first_packets)
        for (first_seconds, first_packets), (seconds, packets) in (results[:2], results[2:])
    )
    times = f"{1e9 * many:.0f} and {1e9 * few:.0f} ns a packet after the first second"
    print(f"  10,000 SAs against 5: {times}, ratio {many / few:.2f} (target: at most 1.2)", flush=True)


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--all-points", action="store_true", help="run all 64 points, not a Latin square of 16"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compare_scaling(folder)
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
        compare_speed(arguments.all_points, folder)


if __name__ == "__main__":
    main()
