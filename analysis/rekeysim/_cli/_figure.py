"""The arguments that the commands which summarize or draw results have in common."""

import argparse
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def add_result_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="DIR", help="result folders or .sca files, read as one sweep"
    )
    parser.add_argument("-c", "--config", help="the config to use, if the results hold several")
    parser.add_argument(
        "--where",
        action="append",
        default=[],
        type=_condition,
        metavar="VAR=VALUE",
        help="keep only the runs with this value, as in installedSas=5. Repeat it for more of them",
    )


def add_metric_argument(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument("--metric", nargs="+", action="extend", default=[], metavar="NAME", help=purpose)


def add_interval_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--interval",
        choices=("t", "bootstrap"),
        default="t",
        help="Student's t (the default), or a bootstrap, which covers better where runs are skewed",
    )


def add_by_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--by",
        choices=("tunnel", "link"),
        help="show each sending direction, or each QKD link; the runs need *.metrics.perTunnel = true",
    )


def add_figure_arguments(parser: argparse.ArgumentParser) -> None:
    add_result_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="where to write (default: the first result folder)"
    )
    parser.add_argument(
        "--width",
        help="the figure's width: column (3.5 in), page (7.16 in), or a length from 2 to 30 inches "
        "such as 3.3in, 8.5cm, 85mm or 241pt",
    )


def add_text_arguments(parser: argparse.ArgumentParser, example: str, *axes: str) -> None:
    """A figure has `axes`, and a table has none."""
    group = parser.add_argument_group("titles and labels" if axes else "titles and labels, with --latex")
    title = "the figure's title; '' for none" if axes else "put the table in a float with this caption"
    group.add_argument("--title", metavar="TEXT", help=title)
    for axis in axes:
        group.add_argument(
            f"--{axis}label",
            metavar="TEXT",
            help=f"the label of the {axis} axis. The unit is added unless the text ends with it",
        )
    group.add_argument(
        "--label",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "TEXT"),
        help=f"show TEXT in place of {example}. Repeat it for more names",
    )
    if axes:
        group.add_argument("--legend-title", metavar="TEXT", help="the title of the legend")
        group.add_argument(
            "--no-notes",
            action="store_true",
            help="leave out the lines that say what is drawn, such as n. Your caption must then say it",
        )
    else:
        group.add_argument(
            "--readable", action="store_true", help="use the words of the figures, such as 'key interval'"
        )
    group.add_argument(
        "--math",
        action="store_true",
        help=r"set what stands between two $ in these texts as LaTeX maths, as in '$\Delta t$'",
    )


def texts(args: argparse.Namespace) -> dict[str, Any]:
    """A figure's, as the keyword arguments of `given_labels`."""
    places = {name: getattr(args, name, None) for name in ("title", "xlabel", "ylabel", "legend_title")}
    return {"labels": dict(args.label), "math": args.math, "notes": not args.no_notes, **places}


def seconds(text: str) -> float:
    return float(text.removesuffix("s"))


def conditions(args: argparse.Namespace) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for name, value in args.where:
        where.setdefault(name, []).append(value)
    return where


def output_folder(args: argparse.Namespace) -> Path:
    first: Path = args.paths[0]
    return args.output or (first if first.is_dir() else first.parent)


@contextmanager
def printed_warnings() -> Iterator[None]:
    """Print what Python's users get as a `UserWarning` as the commands print theirs."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = lambda message, *_: print(f"warning: {message}", file=sys.stderr)
        yield


def _condition(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form VAR=VALUE, such as installedSas=5")
    return name.strip(), value.strip()
