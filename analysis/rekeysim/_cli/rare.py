"""Estimate losses of Rapid Rekeying that are too rare for plain runs."""

import argparse
import sys

from rekeysim._cli._study import add_study_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(
        parser,
        parser.add_argument(
            "-j",
            "--jobs",
            type=int,
            metavar="N",
            help="how many runs to do at a time; it does not affect the results (default: one for each core)",
        ),
        parser.add_argument(
            "--metric",
            action="append",
            metavar="NAME",
            help="the ratio to estimate: outOfSyncRatio or rekeyingLossRatio (default: both)",
        ),
        parser.add_argument(
            "--precision",
            type=_share,
            default=0.1,
            metavar="SHARE",
            help="add runs until the 95%% interval is within this share of the mean, whatever the config's "
            "repeat is (default: 10%%)",
        ),
        parser.add_argument(
            "--effort",
            type=float,
            default=60,
            metavar="SECONDS",
            help="the most work for each point, roughly in CPU seconds; it is counted and not timed, so "
            "the numbers do not depend on the machine's speed (default: 60)",
        ),
        parser.add_argument("--csv", action="store_true", help="print CSV at full precision"),
        notes="The command prints a table and writes no files. The column trusted says whether an "
        "estimate passed its checks, and a warning gives the reason if it did not.",
    )


def execute(args: argparse.Namespace) -> int:
    from rekeysim._rare import rare
    from rekeysim._rare.text import doubts, to_text
    from rekeysim._results.tables import to_csv

    table = rare(
        args.ini,
        args.config,
        filter=args.filter,
        overrides=args.overrides,
        jobs=args.jobs,
        metrics=args.metric,
        precision=args.precision,
        effort=args.effort,
    )
    print(to_csv(table) if args.csv else to_text(table, args.config), end="", flush=True)
    for warning in doubts(table):
        print(f"warning: {warning}", file=sys.stderr)
    return 0


def _share(text: str) -> float:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share. Write 10% or 0.1") from None
