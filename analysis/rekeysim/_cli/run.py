"""Run a sweep, or what it still lacks."""

import argparse
import logging

from rekeysim._cli._overhead import low_overhead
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
        parser.add_argument(
            "--move-aside",
            action="store_true",
            help="if the folder holds results of a different sweep, move them to DIR.old-N",
        ),
        parser.add_argument("--timeout", type=float, metavar="SECONDS", help="kill a run that takes longer"),
        parser.add_argument(
            "--precision",
            action="append",
            default=[],
            metavar="METRIC=HALF_WIDTH",
            help="add repetitions until the 95%% interval is this narrow: decipheredRatio=0.01, goodput=2%%",
        ),
        parser.add_argument(
            "--max-repeat", type=int, metavar="N", help="the cap of --precision (default: 1000)"
        ),
        parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers"),
    )


@low_overhead()
def execute(args: argparse.Namespace) -> int:
    from rekeysim._sweep.api import run

    if args.scheduler:
        # Dask would bury the message about a lost scheduler under its own tracebacks.
        logging.disable(logging.ERROR)
    directory = run(
        args.ini,
        args.config,
        engine=args.engine,
        jobs=args.jobs,
        filter=args.filter,
        result_dir=args.result_dir,
        overrides=args.overrides,
        timeout=args.timeout,
        move_aside=args.move_aside,
        precision=args.precision,
        max_repeat=args.max_repeat,
        client=args.scheduler,
    )
    print(f"Results are in {directory}")
    return 0
