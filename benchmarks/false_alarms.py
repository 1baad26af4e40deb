"""Counts how often `rekeysim compare` reports a change between runs that differ only in their seeds."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import rekeysim
from rekeysim._compare.matching import tabulate_runs
from rekeysim._compare.verdict import Runs, judge
from rekeysim._results.study import load_study

COMPARISONS = 200
SEEDS = 300
# With 5 SAs and 20 s, these have rare resets, TCP stalls, overload, constant metrics and counts near zero.
POINTS = {
    "TableIII": "$installedSas == 5 && $keyInterval != 50 && ($dataRate == 1 || $dataRate == 1.9)",
    "Drop": "$dropProbability == 0.005 || $dropProbability == 0.05 || $dropProbability == 0.2",
}
# The same seeds, with other losses in one direction: paired runs whose trajectories differ.
OTHER_STREAM = "--*.alice.pppg$o[0].link.rng-0=6"
SIZES = [(3, 3), (4, 4), (5, 5), (10, 10), (30, 30), (5, 30)]


def simulate(folder: Path, overrides: Sequence[str]) -> tuple[list[Runs], list[str]]:
    """All seeds of each point, and the metrics' names."""
    pool: list[Runs] = []
    for config, where in POINTS.items():
        options = [f"--repeat={SEEDS}", "--sim-time-limit=20s", "--**.param-recording=false", *overrides]
        options += ["--**.rekeying.installedSas=5"] if config == "Drop" else []
        rekeysim.run(
            "rrp", config, filter=where, overrides=options, result_dir=folder / config, progress=False
        )
        study = load_study(folder / config)
        pool += tabulate_runs(study, study.metrics).values()
    return pool, [metric.name for metric in study.metrics]


def take(runs: Runs, rows: Sequence[int]) -> Runs:
    return Runs([runs.seeds[i] for i in rows], [runs.digests[i] for i in rows], runs.values[list(rows)])


def count_alarms(old: list[Runs], new: list[Runs], metrics: list[str], sizes: tuple[int, int]) -> int:
    """Two pools are compared on the same seeds, and one pool with itself on different seeds."""
    random = np.random.default_rng(sizes)
    alarms = 0
    for _ in range(COMPARISONS):
        rows = random.permutation(SEEDS).tolist()
        first = rows[: sizes[0]]
        second = rows[-sizes[1] :] if new is old else first
        points = {str(i): (take(old[i], first), take(new[i], second)) for i in range(len(old))}
        verdict = judge(points, metrics).verdict
        assert verdict != "identical"
        alarms += verdict == "changed"
    return alarms


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="rekeysim-") as folder:
        pool, metrics = simulate(Path(folder, "old"), [])
        other, _ = simulate(Path(folder, "new"), [OTHER_STREAM])
    print(f"False alarms in {COMPARISONS} comparisons of {len(pool)} points and {len(metrics)} metrics")
    for sizes in SIZES:
        unpaired = count_alarms(pool, pool, metrics, sizes)
        paired = count_alarms(pool, other, metrics, sizes) if sizes[0] == sizes[1] else "-"
        print(
            f"{sizes[0]:2} against {sizes[1]:2} runs: unpaired {unpaired:2}, paired {paired:>2}", flush=True
        )


if __name__ == "__main__":
    main()
