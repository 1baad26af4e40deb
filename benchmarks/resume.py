"""Runs the 1,920 runs of Table III, gives the same command again, and compares the two times."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence


def cost(command: Sequence[str]) -> tuple[float, float]:
    """Elapsed and CPU seconds, with the interpreter's start and the engines."""
    start, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-j", "--jobs", default="2", help="runs at a time (default: 2)")
    jobs = parser.parse_args().jobs
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "rekeysim", "run", "rrp", "-c", "TableIII", "-j", jobs]
        first, again = (cost([*command, "--result-dir", folder]) for _ in range(2))
    for name, running, resuming in zip(("Elapsed", "CPU"), first, again, strict=True):
        print(f"{name}: running {running:.1f} s, resuming {resuming:.2f} s, ratio {resuming / running:.3f}")


if __name__ == "__main__":
    main()
