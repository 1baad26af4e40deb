"""Runs the config Agreement on INET, and writes its summary to tests/baselines/agreement-inet.csv."""

import argparse
import sys
import tempfile
from pathlib import Path

import rekeysim
from rekeysim._files import write_whole
from rekeysim._paths import project_root, studies_dir
from rekeysim._results.tables import to_csv

BASELINE = project_root() / "tests" / "baselines" / "agreement-inet.csv"
METRICS = ("decipheredRatio", "outOfSyncRatio", "goodput")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-j", "--jobs", type=int, help="parallel runs (default: one for each core)")
    parser.add_argument("-r", "--filter", help="print the rows of these runs, and leave the file as it is")
    parser.add_argument("--result-dir", type=Path, help="keep the runs here, so that the command can resume")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="rekeysim-") as scratch:
        folder = rekeysim.run(
            studies_dir() / "rrp.ini",
            "Agreement",
            engine="inet",
            filter=args.filter,
            jobs=args.jobs,
            result_dir=args.result_dir or scratch,
        )
        rows = to_csv(rekeysim.summarize(folder, metrics=METRICS))
    if args.filter:
        print(rows, end="")
    else:
        write_whole({BASELINE: rows})
        print(f"Wrote {BASELINE}")


if __name__ == "__main__":
    try:
        main()
    except rekeysim.RekeysimError as error:
        sys.exit(f"error: {error}")
