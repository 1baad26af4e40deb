"""Draw the key in use, the lost packets and the key store of one direction in a run with vectors."""

import argparse
import sys
from functools import partial

from rekeysim._cli._figure import (
    add_figure_arguments,
    add_text_arguments,
    conditions,
    output_folder,
    printed_warnings,
    seconds,
    texts,
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_figure_arguments(parser)
    parser.add_argument(
        "--repetition",
        type=int,
        metavar="N",
        help="which run to draw, of the one parameter point that --where leaves (default: the first)",
    )
    parser.add_argument(
        "--start",
        type=seconds,
        metavar="SECONDS",
        help="where the figure starts; 0 shows the whole run (default: shortly before the first lost "
        "packets, or else before the longest wait for a key)",
    )
    parser.add_argument("--end", type=seconds, metavar="SECONDS", help="where the figure ends")
    parser.add_argument(
        "--tunnel",
        metavar="NAME",
        help="the direction to draw, such as 'hub->spoke[2]' (default: the one that lost most packets, or "
        "else waited longest for keys)",
    )
    parser.add_argument("--sender", metavar="HOST", help="choose among the directions from this host or site")
    parser.add_argument("--receiver", metavar="HOST", help="choose among the directions to this host or site")
    add_text_arguments(parser, "a variable, a panel's label or a legend entry, such as 'out of sync'", "x")


def execute(args: argparse.Namespace) -> int:
    from rekeysim._files import shortened
    from rekeysim._plots.files import file_stem, write_figure
    from rekeysim._plots.history import draw_timeline, timeline_labels
    from rekeysim._plots.labels import given_labels
    from rekeysim._plots.style import inches
    from rekeysim._plots.trace import load_trace
    from rekeysim._results.variables import spell

    width = inches(args.width or "page")
    given, notes = given_labels(**texts(args))
    choice = {name: getattr(args, name) for name in ("config", "repetition", "tunnel", "sender", "receiver")}
    with printed_warnings():
        trace = load_trace(args.paths, where=conditions(args), **choice)
    labels, unused = timeline_labels(trace, given)
    start, end = trace.span(args.start, args.end)
    point = [f"{variable.name}={spell(variable.values[0])}" for variable in trace.study.variables]
    view = [f"repetition={trace.run.repetition}", trace.direction.stem, f"{start:g}s", f"{end:g}s"]
    name = shortened(f"{file_stem([trace.study.config, 'timeline', *point])}-{file_stem(view)}")
    numbers = trace.table(start, end).to_csv(index=False, lineterminator="\n")
    draw = partial(draw_timeline, trace, start, end, width, labels)
    paths = write_figure(draw, numbers, output_folder(args), name)
    print(*paths, sep="\n")
    for warning in (*notes, *unused):
        print(f"warning: {warning}", file=sys.stderr)
    return 0
