"""Compares the cost of Table III's runs with LinuxTcp and with MinRtoTcp."""

import argparse
import tempfile
from pathlib import Path

from speed import TURNS, latin_square, on_embedded

from rekeysim._config import load_study

LIMIT = 1.5
ROUNDS = 5


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    points = [
        latin_square(load_study("rrp", each).runs("$repetition==0")) for each in ("TableIII", "TableIIILinux")
    ]
    times: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as name:
        for pair in zip(*points, strict=True):
            turns = [[on_embedded(run, Path(name), ROUNDS).cpu_seconds for run in pair] for _ in range(TURNS)]
            for key in (f"{pair[0].itervars['keyInterval']} ms", "all"):
                sums = times.setdefault(key, [0, 0])
                sums[:] = [old + min(new) for old, *new in zip(sums, *turns, strict=True)]
    print(f"Embedded engine: CPU time of a Latin square of 16 points of Table III, best of {TURNS}")
    for key, (reno, linux) in sorted(times.items(), key=lambda item: item[0] == "all"):
        both = f"MinRtoTcp {1000 * reno:.0f} ms, LinuxTcp {1000 * linux:.0f} ms"
        print(f"  {key:>6}: {both}, ratio {linux / reno:.2f}")
    print(f"  The target is at most {LIMIT}.")


if __name__ == "__main__":
    main()
