"""Run a sweep. Runs that the result folder already holds are not repeated."""

import argparse
import logging

from rekeysim._cli._overhead import low_overhead
from rekeysim._cli._study import add_study_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(
        parser,
        parser.add_argument(
            "--engine",
            choices=("embedded", "inet"),
            default="embedded",
            help="the simulator: embedded (the default) needs nothing else, and inet needs OMNeT++ and INET",
        ),
        parser.add_argument(
            "-j",
            "--jobs",
            type=int,
            metavar="N",
            help="how many runs to do at a time; it does not affect the results (default: one for each core)",
        ),
        parser.add_argument(
            "--result-dir",
            metavar="DIR",
            help="the result folder (default: the ini file's result-dir, relative to that file; or else "
            "results/CONFIG, which on INET is results/CONFIG-inet)",
        ),
        parser.add_argument(
            "--move-aside",
            action="store_true",
            help="if the folder holds results of a different sweep, move them to DIR.old-N and go on; "
            "without this, the command refuses",
        ),
        parser.add_argument(
            "--timeout",
            type=float,
            metavar="SECONDS",
            help="fail any run that takes longer than this in real time (default: no limit)",
        ),
        parser.add_argument(
            "--precision",
            action="append",
            default=[],
            metavar="METRIC=HALF_WIDTH",
            help="add repetitions until the metric's 95%% interval reaches no further than this from its "
            "mean, in the metric's unit (decipheredRatio=0.01) or as a share of the mean "
            "(goodput=2%%); repeat the option for more targets, which must all be met",
        ),
        parser.add_argument(
            "--max-repeat",
            type=int,
            metavar="N",
            help="the most repetitions that --precision may give a point (default: 1000)",
        ),
        parser.add_argument(
            "--scheduler",
            metavar="ADDRESS",
            help="do the runs on the workers of this Dask scheduler, such as tcp://HOST:8786",
        ),
        notes="The exit status is 0 when every run has finished, 1 after bad input or a failed run, 2 "
        "for a malformed command line, and 130 after an interrupt.",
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
