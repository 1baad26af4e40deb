"""List the runs of a config without running them, as `opp_run -q runs` does."""

import argparse

from rekeysim._cli._study import add_study_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(parser)


def execute(args: argparse.Namespace) -> int:
    from rekeysim._config import load_study

    for run in load_study(args.ini, args.config, args.overrides).runs(args.filter):
        print(f"Run {run.number}: {run.label}")
    return 0
