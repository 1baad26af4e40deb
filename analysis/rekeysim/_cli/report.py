"""Write one self-contained HTML page with the figures, tables, warnings and origin of results."""

import argparse
import sys
from pathlib import Path

from rekeysim._cli._figure import add_by_argument, add_interval_argument, add_metric_argument


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="DIR", help="result folders or .sca files")
    parser.add_argument(
        "-c", "--config", help="report only this config (default: a section for each config and engine)"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="the page, ending in .html, or an existing folder for it; an earlier page is replaced "
        "(default: report.html beside the results)",
    )
    parser.add_argument("--title", help="the page's heading")
    add_metric_argument(
        parser, "the metrics to draw and to tabulate first (default: those of 'rekeysim plot')"
    )
    add_interval_argument(parser)
    add_by_argument(parser)


def execute(args: argparse.Namespace) -> int:
    from rekeysim._report.page import write_report

    path, warnings = write_report(
        args.paths, args.output, args.metric, args.config, args.title, args.interval, args.by
    )
    print(path, flush=True)
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return 0
