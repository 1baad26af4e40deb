"""How often the 95% interval at which --precision stops holds the true mean.

Samples are drawn from a normal distribution and from pools of real runs, whose mean is then the truth.
"""

import argparse
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.stats import norm, skew

import rekeysim
from rekeysim._sweep.precision import DEFAULT_MAX_REPEAT, MIN_REPEAT, Target, Verdict, half_width, looks

Pool = NDArray[np.float64]

# Of Table III's points with 15 SAs and 1.5 Mbit/s, a bad one and a good one.
POINTS = "$installedSas==15 && $dataRate==1.5 && ($keyInterval==25 || $keyInterval==100)"
METRICS = ("decipheredRatio", "outOfSyncRatio")
#: Each target is the half-width that this many runs would give if the spread were known.
NEEDED = (10, 30, 50, 100, 300)


def real_pools(size: int, folder: Path) -> dict[str, Pool]:
    rekeysim.run("rrp", "TableIII", filter=POINTS, result_dir=folder, overrides=[f"--repeat={size}"])
    scalars = rekeysim.read_scalars(folder).sort_values("repetition")
    groups = scalars[scalars["name"].isin(METRICS)].groupby(["name", "keyInterval"], observed=True)["value"]
    return {f"{name}, {interval} ms": values.to_numpy() for (name, interval), values in groups}


def coverage(pool: Pool, target: Target, sizes: Sequence[int], trials: int) -> tuple[float, float]:
    """The share of intervals that hold the pool's mean, and the mean number of runs."""
    random, truth = np.random.default_rng(1), pool.mean()
    covered = spent = 0
    for _ in range(trials):
        values: list[float] = []
        for size in sizes:
            values += pool[random.integers(len(pool), size=size - len(values))].tolist()
            if target.judge(values, least=sizes[0]) is Verdict.MET:
                break
        covered += abs(math.fsum(values) / len(values) - truth) <= half_width(values)
        spent += len(values)
    return covered / trials, spent / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pool", type=int, default=500, help="real runs a point (default: 500)")
    parser.add_argument("--trials", type=int, default=4000, help="samples a figure (default: 4000)")
    parser.add_argument("--result-dir", type=Path, help="keeps the real runs for the next time")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        pools = {"normal": 10 + norm.ppf(np.arange(0.5, 100_000) / 100_000)}
        pools |= real_pools(args.pool, args.result_dir or Path(folder))
    rules = {
        "--precision": looks(MIN_REPEAT, DEFAULT_MAX_REPEAT),
        "from 5 runs": looks(5, DEFAULT_MAX_REPEAT),
    }
    print(f"Coverage (mean runs) by runs needed. Standard error {math.sqrt(0.95 * 0.05 / args.trials):.1%}.")
    print(f"{'':24}" + "".join(f"{needed:>13}" for needed in NEEDED))
    for name, pool in pools.items():
        widths = [1.96 * float(pool.std()) / math.sqrt(needed) for needed in NEEDED]
        absolute = [Target(name, width, relative=False) for width in widths]
        relative = [Target(name, width / abs(float(pool.mean())), relative=True) for width in widths]
        print(f"{name} (skewness {skew(pool):.1f})")
        for title, targets, sizes in (
            ("--precision, absolute", absolute, rules["--precision"]),
            ("--precision, relative", relative, rules["--precision"]),
            ("from 5 runs, absolute", absolute, rules["from 5 runs"]),
        ):
            cells = (coverage(pool, target, sizes, args.trials) for target in targets)
            print(f"  {title:22}" + "".join(f"{share:7.1%} ({n:3.0f})" for share, n in cells), flush=True)
        fixed = (coverage(pool, absolute[0], [needed], args.trials) for needed in NEEDED)
        print(f"  {'a fixed repeat':22}" + "".join(f"{share:7.1%} ({n:3.0f})" for share, n in fixed))


if __name__ == "__main__":
    main()
