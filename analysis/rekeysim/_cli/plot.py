"""Draw figures with 95% confidence intervals, as PNG and PDF with their numbers as CSV."""

import argparse
import sys
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="DIR", help="result folders or .sca files")
    parser.add_argument("-c", "--config", help="the config to draw, if the results hold several")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="where to write (default: beside the results)"
    )
    parser.add_argument(
        "--metric",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="draw one figure for each (default: the headline metrics; for TableIII, Figures 7 to 10)",
    )
    parser.add_argument("--x", metavar="VAR", help="the iteration variable on the x axis")
    parser.add_argument("--hue", metavar="VAR", help="draw one series for each value of this variable")
    parser.add_argument(
        "--where",
        action="append",
        default=[],
        type=_condition,
        metavar="VAR=VALUE",
        help="keep only these runs; repeat it for more variables or more values",
    )


def _condition(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form VAR=VALUE, such as installedSas=5")
    return name.strip(), value.strip()


def execute(args: argparse.Namespace) -> int:
    from rekeysim._plots.files import write_chart
    from rekeysim._plots.sets import chosen_charts, default_charts
    from rekeysim._results.study import load_study

    where: dict[str, list[str]] = {}
    for name, value in args.where:
        where.setdefault(name, []).append(value)
    study = load_study(args.paths, args.config, where)
    if args.metric or args.x or args.hue or where:
        charts = chosen_charts(study, args.metric, args.x, args.hue, list(where))
    else:
        charts = default_charts(study)

    first = args.paths[0]
    folder = args.output or (first if first.is_dir() else first.parent)
    for name, chart in charts.by_name.items():
        for path in write_chart(chart, folder, name):
            print(path, flush=True)
    for warning in charts.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    for name in charts.left_out:
        if (stale := folder / f"{name}.png").exists():
            print(f"warning: {stale} and its PDF and CSV are from earlier results", file=sys.stderr)
    return 0
