"""How often each kind of 95% interval holds the true mean, and when the warning about skew is given.

Samples are drawn with replacement from pools of real runs, whose mean is then the truth.
"""

import argparse
import math
import tempfile
import warnings
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import stats

import rekeysim
from rekeysim._results.intervals import (
    CONFIDENCE,
    RESAMPLES,
    Floats,
    bootstrap_ends,
    resampled_t,
    skewness,
    student_half_width,
    too_skewed,
)


def table_iii(sas: int, interval: int) -> tuple[str, str]:
    return "TableIII", f"$installedSas=={sas} && $keyInterval=={interval} && $dataRate==1.5"


#: A config, a point of it, and the metric to show. The first three are the README's headline figures.
POINTS = {
    "sas5-200ms": (*table_iii(5, 200), "decipheredRatio"),
    "sas15-100ms": (*table_iii(15, 100), "goodput"),
    "sas15-200ms": (*table_iii(15, 200), "goodput"),
    "sas15-25ms": (*table_iii(15, 25), "decipheredRatio"),
    "sas70-100ms": (*table_iii(70, 100), "outOfSyncRatio"),
    "fixed-drop": ("Drop", '$dropProbability==0.02 && $transport=="tcp"', "decipheredRatio"),
}
SIZES = (10, 30, 100)
BANDS = (0, 0.85, 0.90, 0.925, 0.94, 1)


def read_pools(folder: Path, config: str, point: str, size: int) -> dict[str, Floats]:
    """Each scalar that varies. The runs are made if the folder lacks some."""
    if len(list(folder.glob("*.sca"))) < size:
        rekeysim.run("rrp", config, filter=point, result_dir=folder, overrides=[f"--repeat={size}"])
    groups = rekeysim.read_scalars(folder).sort_values("repetition").groupby("name")["value"]
    pools = {str(name): values.dropna().to_numpy(dtype=float) for name, values in groups}
    return {name: pool for name, pool in pools.items() if len(set(pool)) > 1}


def draw(pool: Floats, trials: int, n: int) -> Floats:
    return np.random.default_rng(n).choice(pool, (trials, n))


def student(samples: Floats) -> Floats:
    half_width = student_half_width(samples.std(axis=-1, ddof=1), samples.shape[-1])
    return np.stack([samples.mean(axis=-1) - half_width, samples.mean(axis=-1) + half_width], axis=-1)


def candidates(sample: Floats) -> dict[str, Iterable[float]]:
    ends: dict[str, Iterable[float]] = {"t": student(sample)}
    if np.ptp(sample) == 0:
        return dict.fromkeys(("t", "percentile", "BCa", "two-tailed t*", "bootstrap"), ends["t"])
    first = stats.bootstrap([sample], np.mean, n_resamples=RESAMPLES, method="percentile", random_state=0)
    ends["percentile"] = first.confidence_interval
    bca = stats.bootstrap([sample], np.mean, n_resamples=0, bootstrap_result=first, method="BCa")
    ends["BCa"] = bca.confidence_interval
    tails = np.quantile(resampled_t(sample), [(1 + CONFIDENCE) / 2, (1 - CONFIDENCE) / 2], method="nearest")
    ends["two-tailed t*"] = sample.mean() - tails * stats.sem(sample)
    return ends | {"bootstrap": bootstrap_ends(sample)}


def coverage(ends: Floats, truth: float) -> float:
    return float(((ends[:, 0] <= truth) & (truth <= ends[:, 1])).mean())


def compare_methods(name: str, pool: Floats, trials: int, n: int) -> None:
    samples = draw(pool, trials, n)
    found = [candidates(sample) for sample in samples]
    ends = {method: np.array([list(each[method]) for each in found]) for method in found[0]}
    width = {method: np.median(np.diff(each)) for method, each in ends.items()}
    cells = (f"{m} {coverage(e, pool.mean()):.1%} ({width[m] / width['t']:.2f})" for m, e in ends.items())
    print(f"{name}: skewness {skewness(pool):.1f}, warned {too_skewed(samples).mean():.0%}")
    print("  " + ", ".join(cells), flush=True)


def judge_warning(pools: Iterable[Floats], trials: int) -> None:
    """Samples without spread are left out: they get words or a zero width, and no t interval."""
    cases = []
    for pool in pools:
        for n in SIZES:
            samples = draw(pool, trials, n)
            if len(samples := samples[np.ptp(samples, axis=1) > 0]) >= trials / 10:
                cases.append((n, coverage(student(samples), pool.mean()), too_skewed(samples).mean()))
    print("Samples that get the warning (scalars and points), by how often Student's interval covers:")
    print(f"{'':16}" + "".join(f"{f'n = {n}':>12}" for n in SIZES))
    for low, high in pairwise(BANDS):
        bands = ([w for size, c, w in cases if size == n and low < c <= high] for n in SIZES)
        cells = (f"{np.mean(band):.0%} ({len(band)})" if band else "" for band in bands)
        print(f"{f'{low:.1%} to {high:.1%}':16}" + "".join(f"{cell:>12}" for cell in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pool", type=int, default=2000, help="real runs a point (default: 2000)")
    parser.add_argument("--runs", type=int, default=30, help="runs a sample (default: 30)")
    parser.add_argument("--trials", type=int, default=4000, help="samples a figure (default: 4000)")
    parser.add_argument("--result-dir", type=Path, help="keeps the real runs for the next time")
    args = parser.parse_args()
    warnings.simplefilter("ignore", stats.DegenerateDataWarning)
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.result_dir or Path(scratch)
        pools = {
            name: read_pools(folder / name, c, point, args.pool) for name, (c, point, _) in POINTS.items()
        }
    judge_warning((pool for point in pools.values() for pool in point.values()), args.trials)
    error = math.sqrt(CONFIDENCE * (1 - CONFIDENCE) / args.trials)
    print(f"Coverage (median width against t) of {args.runs} runs. Standard error {error:.1%} at 95%.")
    for name, (_, _, metric) in POINTS.items():
        compare_methods(f"{name}, {metric}", pools[name][metric], args.trials, args.runs)


if __name__ == "__main__":
    main()
