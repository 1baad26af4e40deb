"""Show published figures beside ours, by kind. Exits 1 if a verdict is not the documented one."""

import argparse
import sys


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--csv", action="store_true", help="print CSV at full precision")
    parser.add_argument(
        "--study", nargs="+", action="extend", default=[], metavar="NAME", help="such as rrp (default: all)"
    )
    parser.add_argument(
        "--engine",
        choices=("embedded", "inet"),
        default="embedded",
        help="default: embedded; checks that need INET run there, or are skipped without it",
    )
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="runs at a time (default: usable cores)")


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
