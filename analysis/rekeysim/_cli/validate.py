"""Run the model, and show its figures beside the published ones."""

import argparse
import sys


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--csv", action="store_true", help="print CSV at full precision")
    parser.add_argument(
        "--study",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="the studies to check, such as rrp (default: all)",
    )
    parser.add_argument(
        "--engine",
        choices=("embedded", "inet"),
        default="embedded",
        help="the simulator (default: embedded); checks that need INET run there in either case, and "
        "are skipped if it is missing",
    )
    parser.add_argument(
        "-j",
        "--jobs",
        type=int,
        metavar="N",
        help="how many runs to do at a time; it does not affect the results (default: one for each core)",
    )
    parser.epilog = "The exit status is 1 if a verdict is not the one that the manual gives."


def execute(args: argparse.Namespace) -> int:
    from rekeysim._validate.table import census, measure, notes, skips, surprises, tabulate

    rows = measure(args.study, args.engine, args.jobs)
    table = tabulate(rows)
    if args.csv:
        table.to_csv(sys.stdout, index=False)
    else:
        for kind, *counts, meaning in census((check.kind, check.verdict) for _, check in rows):
            print(f"{kind:10}", *(f"{count:>7}" for count in counts), "", meaning)
        print()
        print(table.to_string(index=False, float_format="{:.5g}".format))
        for names, note in notes(check for _, check in rows if check.verdict == check.documented):
            print(f"\n{names}: {note}")
    for skip in skips(rows):
        print(f"rekeysim: note: {skip}", file=sys.stderr)
    problems = surprises(rows)
    for problem in problems:
        print(f"rekeysim: error: {problem}", file=sys.stderr)
    return 1 if problems else 0
