"""Test whether the results of two sweeps differ by more than chance."""

import argparse
import sys
from pathlib import Path

from rekeysim._cli._figure import printed_warnings
from rekeysim._errors import RekeysimError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD", help="the result folder from before the change")
    parser.add_argument("new", type=Path, metavar="NEW", help="the result folder from after the change")
    parser.add_argument("-c", "--config", help="the config to compare, if the results hold several")
    parser.add_argument(
        "--metric",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="the metrics to test; fewer tests can find smaller changes (default: all)",
    )
    parser.add_argument(
        "--csv",
        action="store_true",
        help="print a CSV row for each point and metric, with the columns of rekeysim.compare's table; "
        "the verdict then goes to standard error",
    )
    parser.epilog = (
        "The exit status is 0 if there is no significant change, 1 if there is one, and 2 if the "
        "results cannot be compared."
    )


def execute(args: argparse.Namespace) -> int:
    from rekeysim._compare import compare
    from rekeysim._results.tables import to_csv

    try:
        with printed_warnings():
            comparison = compare(args.old, args.new, metrics=args.metric, config=args.config)
    except (RekeysimError, OSError) as error:
        # Status 1, which other commands give for an error, here means a change.
        print(f"rekeysim: cannot compare: {error}", file=sys.stderr)
        return 2
    if args.csv:
        print(to_csv(comparison.table), end="")
    print(comparison, file=sys.stderr if args.csv else sys.stdout)
    return int(comparison.verdict == "changed")
