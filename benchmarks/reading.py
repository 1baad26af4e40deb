"""How the cost of reading grows with the number of result files, and the memory that one vector needs."""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from speed import measure

from rekeysim import RekeysimError, read_scalars
from rekeysim._inet.installation import find

FEW, MANY = 1920, 19200
ROUNDS = 3
VECTORS = 100
VECTOR_FILE_BYTES = 10**9
BLOCK_SAMPLES = 2000


def write_sweeps(folder: Path) -> None:
    """One short run of each Table III point, copied as further repetitions."""
    options = ["--repeat=1", "--sim-time-limit=2s", "--result-dir", str(folder / "points")]
    command = [sys.executable, "-m", "rekeysim", "run", "rrp", "-c", "TableIII", *options]
    subprocess.run(command, check=True, capture_output=True)
    texts = [path.read_text(encoding="utf-8") for path in sorted((folder / "points").glob("*.sca"))]
    for count in (FEW, MANY):
        (folder / str(count)).mkdir()
        for number in range(count):
            repetition, point = divmod(number, len(texts))
            text = re.sub("^run .*", rf"\g<0>-{number}", texts[point], count=1, flags=re.M)
            text = re.sub("^(attr (repetition|seedset)) .*", rf"\1 {repetition}", text, flags=re.M)
            text = re.sub("^(attr runnumber) .*", rf"\1 {number}", text, flags=re.M)
            # Values differ from run to run, so no reader may gain from having seen a line before.
            text = re.sub(r"^(scalar \S+ (?!resultFormat)\S+) .*", rf"\1 {number / 7:.14g}", text, flags=re.M)
            (folder / str(count) / f"{number}.sca").write_text(text, encoding="utf-8")


def cpu_seconds(work: Callable[[Path], object], path: Path) -> float:
    start = time.process_time()
    work(path)
    return time.process_time() - start


def with_scavetool(results: Path, env: dict[str, str]) -> float:
    table = results.with_suffix(".csv")
    export = ["opp_scavetool", "export", "-T", "s", "-F", "CSV-R", "-o", str(table), str(results)]
    seconds = measure(export, results.parent, env=env).cpu_seconds
    return seconds + cpu_seconds(lambda path: pd.read_csv(path, low_memory=False), table)


def show(reader: str, few: float, many: float) -> None:
    print(f"  {reader}: {few:.2f} s for {FEW:,}, {many:.2f} s for {MANY:,}, ratio {many / few:.1f}")


def compare_scalars(folder: Path) -> None:
    write_sweeps(folder)
    sweeps = [folder / str(count) for count in (FEW, MANY)]
    print("CPU time of reading the scalars of result files")
    ours = np.min([[cpu_seconds(read_scalars, sweep) for sweep in sweeps] for _ in range(ROUNDS)], axis=0)
    show(f"read_scalars, best of {ROUNDS}", *ours)
    try:
        env = dict(find().environment())
    except RekeysimError as error:
        print(f"  The comparison with opp_scavetool is skipped. {error}")
        return
    theirs = [with_scavetool(sweep, env) for sweep in sweeps]
    show("opp_scavetool export and pandas.read_csv", *theirs)
    print(f"  opp_scavetool and pandas against read_scalars, for {MANY:,}: ratio {theirs[1] / ours[1]:.1f}")


def write_vectors(path: Path) -> int:
    """Vectors that take turns in blocks, as OMNeT++ writes them. Returns the samples of each."""
    random = np.random.default_rng(1)
    samples = 0
    with path.open("w", encoding="utf-8") as file:
        file.write("version 3\nrun Large-0\n\n")
        file.writelines(f"vector {n} Net.host[{n}] delay:vector ETV\n" for n in range(VECTORS))
        while file.tell() < VECTOR_FILE_BYTES:
            values = enumerate(random.random(BLOCK_SAMPLES), samples)
            block = "".join(f"@\t{event}\t{event / 997:.12f}\t{value:.14g}\n" for event, value in values)
            file.writelines(block.replace("@", str(n)) for n in range(VECTORS))
            samples += BLOCK_SAMPLES
        file.write("\n")
    return samples


def measure_vectors(folder: Path) -> None:
    path = folder / "large.vec"
    samples = write_vectors(path)
    size = path.stat().st_size
    print(f"Reading a {size / 1e9:.2f} GB file of {VECTORS} vectors, {samples:,} samples each")
    calls = {
        "importing alone": "assert read_vectors",
        "one vector": f"assert len(read_vectors(argv[1], module='Net.host[42]')) == {samples}",
        "streaming all": f"assert sum(map(len, stream_vectors(argv[1]))) == {samples * VECTORS}",
    }
    for label, call in calls.items():
        script = f"from sys import argv; from rekeysim import read_vectors, stream_vectors; {call}"
        cost = measure([sys.executable, "-c", script, str(path)], folder)
        peak = cost.peak_kibibytes * 1024
        memory = f"peak memory {peak / 1e6:.0f} MB, ratio to the file {peak / size:.2f}"
        print(f"  {label}: {cost.cpu_seconds:.1f} s of CPU time, {memory}")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    for part in (measure_vectors, compare_scalars):
        with tempfile.TemporaryDirectory() as name:
            part(Path(name))


if __name__ == "__main__":
    main()
