"""Print the mean and 95% confidence interval of each metric at each parameter point."""

import argparse
import sys

from rekeysim._cli._figure import add_metric_argument, add_result_arguments, conditions
from rekeysim._cli._overhead import low_overhead


def configure(parser: argparse.ArgumentParser) -> None:
    add_result_arguments(parser)
    add_metric_argument(
        parser, "the metrics to show, or 'all' (default: the four headline metrics, and all with --csv)"
    )
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--csv", action="store_true", help="print CSV at full precision")
    formats.add_argument("--latex", action="store_true", help="print a LaTeX table that needs booktabs")


@low_overhead()
def execute(args: argparse.Namespace) -> int:
    from rekeysim._results.study import load_study
    from rekeysim._results.summary import summarize_study
    from rekeysim._results.tables import to_csv, to_latex, to_text

    study = load_study(args.paths, args.config, conditions(args))
    metrics = study.find_metrics(args.metric) or (study.metrics if args.csv else study.headline_metrics())
    summary = summarize_study(study, metrics)
    text = to_csv(summary.table) if args.csv else to_latex(summary.table) if args.latex else to_text(summary)
    print(text, end="", flush=True)
    for warning in summary.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return 0
