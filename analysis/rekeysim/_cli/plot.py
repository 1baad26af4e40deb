"""Draw figures with 95% confidence intervals, as PNG and PDF with their numbers as CSV."""

import argparse
import sys
from pathlib import Path

from rekeysim._cli._figure import (
    add_by_argument,
    add_figure_arguments,
    add_interval_argument,
    add_metric_argument,
    add_text_arguments,
    conditions,
    output_folder,
    seconds,
    texts,
)
from rekeysim._cli._overhead import low_overhead
from rekeysim._errors import RekeysimError

_OPTIONS = ("kind", "x", "y", "hue", "row", "col", "against", "log", "formula", "start", "end", "bin", "rate")


def configure(parser: argparse.ArgumentParser) -> None:
    add_figure_arguments(parser)
    add_metric_argument(
        parser,
        "draw one figure for each of these metrics, or 'all' (default: the figures that the study declares, "
        "or else the headline metrics)",
    )
    add_interval_argument(parser)
    add_by_argument(parser)
    parser.add_argument(
        "--compare",
        nargs="*",
        metavar="LABEL",
        help="keep the folders apart, as the values of a variable 'folder'. Give one label for each folder, "
        "or none to use their names",
    )

    layout = parser.add_argument_group("layout")
    layout.add_argument(
        "--kind",
        choices=("line", "bar", "heatmap", "cdf", "time", "map", "stores"),
        help="cdf is the distribution of a metric over the runs, or of a vector's samples. map and stores "
        "show a key network (default: time with --vector, heatmap with --y, line if x is a number, else bar)",
    )
    layout.add_argument(
        "--x", metavar="VAR", help="the variable on the x axis (default: the numeric one with most values)"
    )
    layout.add_argument("--y", metavar="VAR", help="the variable on a heat map's y axis")
    layout.add_argument(
        "--hue",
        metavar="VAR",
        help="draw one series for each value, up to 10. Variables without a place get panels, up to 24",
    )
    layout.add_argument("--row", metavar="VAR", help="draw one row of panels for each value")
    layout.add_argument("--col", metavar="VAR", help="draw one column of panels for each value")
    layout.add_argument(
        "--against", metavar="NAME", help="put this metric on the x axis, and label the points with --x"
    )
    layout.add_argument(
        "--log",
        action=argparse.BooleanOptionalAction,
        help="a logarithmic axis for the metric or vector (default: only for lines of epsilon)",
    )
    layout.add_argument(
        "--no-formula",
        dest="formula",
        action="store_const",
        const=False,
        help="leave out the formula for UDP control, which outOfSyncRatio and rekeyingLossRatio show",
    )

    vectors = parser.add_argument_group("vectors")
    vectors.add_argument(
        "--vector",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="draw one figure for each of these recorded vectors, such as latency or storeLevel. The "
        "variable 'module' then names who recorded it, as in --hue module or --where 'module=bob.*'",
    )
    vectors.add_argument(
        "--start", type=seconds, metavar="SECONDS", help="use samples from here (default: the warm-up's end)"
    )
    vectors.add_argument(
        "--end", type=seconds, metavar="SECONDS", help="use samples up to here (default: the time limit)"
    )
    vectors.add_argument(
        "--bin", type=seconds, metavar="SECONDS", help="the width of a time bin (default: at most 150 bins)"
    )
    vectors.add_argument(
        "--rate",
        action="store_const",
        const=True,
        help="draw the samples per second in place of their mean, as for the lost packets in outOfSync",
    )
    add_text_arguments(parser, "a variable, a metric, a vector or a value such as transport=tcp", "x", "y")


@low_overhead()
def execute(args: argparse.Namespace) -> int:
    from rekeysim._files import shortened
    from rekeysim._plots.files import file_stem, write_charts
    from rekeysim._plots.labels import given_labels
    from rekeysim._plots.look import Look
    from rekeysim._plots.request import load, requested_charts, with_folder_maths

    labels, notes = given_labels(**texts(args))
    if args.math and args.compare:
        labels = with_folder_maths(labels, args.compare)
    where, folders = conditions(args), None if args.compare is None else _folders(args.paths, args.compare)
    study = load(folders or args.paths, args.config, where, args.interval, args.by, args.vector)
    options = {name: getattr(args, name) for name in _OPTIONS}
    charts = requested_charts(study, args.metric, args.vector, where, Look(args.width, labels), options)

    folder = output_folder(args)
    ending = "" if args.interval == "t" else f"-{args.interval}"
    # A comparison does not replace the figures of its first folder.
    ending += f"-{file_stem(['-vs-'.join(folders)])}" if folders else ""
    named = {shortened(name + ending): chart for name, chart in charts.by_name.items()}
    write_charts(named, folder, lambda path: print(path, flush=True))
    for warning in (*notes, *charts.warnings):
        print(f"warning: {warning}", file=sys.stderr)
    for name in charts.left_out:
        if (stale := folder / f"{shortened(name + ending)}.png").exists():
            print(f"warning: {stale} and its PDF and CSV are from earlier results", file=sys.stderr)
    return 0


def _folders(paths: list[Path], labels: list[str]) -> dict[str, Path]:
    from rekeysim._results.folders import folder_names

    if labels and len(labels) != len(paths):
        raise RekeysimError(
            f"--compare has {len(labels)} labels for {len(paths)} folders. Give one for each folder, or none."
        )
    names = labels or folder_names(paths)
    if twice := [name for name in names if names.count(name) > 1]:
        raise RekeysimError(f"{twice[0]} is named twice. Give each folder once, with a label of its own.")
    return dict(zip(names, paths, strict=True))
