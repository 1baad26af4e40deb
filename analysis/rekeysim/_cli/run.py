"""Run a sweep."""

import argparse

from rekeysim._cli._study import add_study_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(
        parser,
        parser.add_argument(
            "--engine", choices=("embedded", "inet"), default="embedded", help="default: embedded"
        ),
        parser.add_argument(
            "-j", "--jobs", type=int, metavar="N", help="runs at a time (default: usable cores)"
        ),
        parser.add_argument(
            "--result-dir", metavar="DIR", help="default: results/CONFIG, or results/CONFIG-inet"
        ),
    )


def execute(args: argparse.Namespace) -> int:
    from rekeysim._sweep.api import run

    directory = run(
        args.ini,
        args.config,
        engine=args.engine,
        jobs=args.jobs,
        filter=args.filter,
        result_dir=args.result_dir,
        overrides=args.overrides,
    )
    print(f"Results are in {directory}")
    return 0
