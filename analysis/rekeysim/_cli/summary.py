"""Print the mean and 95% confidence interval of each metric at each parameter point."""

import argparse
import sys
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="DIR", help="result folders or .sca files")
    parser.add_argument("-c", "--config", help="the config to summarize, if the results hold several")
    parser.add_argument(
        "--metric",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="the metrics to show, or 'all' (default: the four headline metrics, and all with --csv)",
    )
    parser.add_argument("--csv", action="store_true", help="print CSV at full precision")


def execute(args: argparse.Namespace) -> int:
    from rekeysim._results.study import load_study
    from rekeysim._results.summary import summarize_study
    from rekeysim._results.tables import to_csv, to_text

    study = load_study(args.paths, args.config)
    if args.metric == ["all"] or (args.csv and not args.metric):
        metrics = list(study.metrics)
    else:
        metrics = study.find_metrics(args.metric) or study.headline_metrics()
    summary = summarize_study(study, metrics)
    print(to_csv(summary.table) if args.csv else to_text(summary), end="", flush=True)
    for warning in summary.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return 0
