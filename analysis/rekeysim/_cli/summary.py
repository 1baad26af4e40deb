"""Print the mean and 95% confidence interval of each metric at each parameter point."""

import argparse
import sys

from rekeysim._cli._figure import (
    add_by_argument,
    add_interval_argument,
    add_metric_argument,
    add_result_arguments,
    add_text_arguments,
    conditions,
    printed_warnings,
)
from rekeysim._cli._overhead import low_overhead
from rekeysim._errors import RekeysimError


def configure(parser: argparse.ArgumentParser) -> None:
    add_result_arguments(parser)
    add_metric_argument(
        parser,
        "the metrics to show, or 'all' (default: the headline metrics; the first four of them with --latex, "
        "and all metrics with --csv)",
    )
    add_interval_argument(parser)
    add_by_argument(parser)
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument(
        "--csv", action="store_true", help="print CSV at full precision, in the recorded units"
    )
    formats.add_argument(
        "--latex", action="store_true", help="print a LaTeX table that needs the package booktabs"
    )
    add_text_arguments(parser, "a variable, a metric or a value such as transport=tcp")


@low_overhead()
def execute(args: argparse.Namespace) -> int:
    from rekeysim._results.study import MAIN_METRICS, load_study
    from rekeysim._results.summary import summarize_study
    from rekeysim._results.tables import to_csv, to_text

    words = {"title": args.title, "labels": dict(args.label), "readable": args.readable, "math": args.math}
    if not args.latex and any(words.values()):
        raise RekeysimError("--title, --label, --readable and --math are for a LaTeX table. Add --latex.")
    study = load_study(args.paths, args.config, conditions(args), args.interval, args.by)
    usual = study.headline_metrics(len(MAIN_METRICS) if args.latex else None)
    summary = summarize_study(
        study, study.find_metrics(args.metric) or (study.metrics if args.csv else usual)
    )
    if args.latex:
        from rekeysim._latex import to_latex

        with printed_warnings():
            text = to_latex(summary.frame(), **words)
    else:
        text = to_csv(summary.table) if args.csv else to_text(summary)
    print(text, end="", flush=True)
    for warning in (*summary.warnings, *(summary.unseen_warnings(args.metric) if args.csv else ())):
        print(f"warning: {warning}", file=sys.stderr)
    return 0
