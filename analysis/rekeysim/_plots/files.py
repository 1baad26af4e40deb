"""Writes a figure as PNG and PDF, and its numbers as CSV."""

import io
import math
import multiprocessing
import re
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path

from matplotlib.figure import Figure

from rekeysim._files import shortened, write_whole
from rekeysim._host import usable_cores
from rekeysim._plots.chart import Chart
from rekeysim._plots.drawing import draw
from rekeysim._results.tables import to_csv

_LONGEST_NAME = 120


def file_stem(parts: Iterable[str]) -> str:
    name = re.sub(r"[^\w.=+-]+", "_", "-".join(parts))
    # The room that is left is for a number that tells equal names apart.
    return shortened(name, 240 if len(name) <= _LONGEST_NAME else _LONGEST_NAME)


def write_charts(charts: Mapping[str, Chart], folder: Path, announce: Callable[[Path], None]) -> None:
    """Draw on all cores, and announce the files in the order of the charts."""
    # A new interpreter would take longer to import matplotlib than to draw, and elsewhere a fork is unsafe.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    names = list(charts)
    size = math.ceil(len(names) / (usable_cores() if can_fork else 1)) or 1
    children: dict[str, BaseProcess] = {}
    try:
        for start in range(size, len(names), size):
            share = {name: charts[name] for name in names[start : start + size]}
            child = multiprocessing.get_context("fork").Process(target=_write_share, args=(share, folder))
            # Without room for another process, this one draws the share.
            with suppress(OSError):
                child.start()
                children |= dict.fromkeys(share, child)
        for name, chart in charts.items():
            if name not in children or not _succeeds(children[name]):
                write_chart(chart, folder, name)
            for path in _paths(folder, name):
                announce(path)
    except KeyboardInterrupt:
        for each in children.values():
            each.terminate()
        raise
    finally:
        for each in children.values():
            each.join()


def _succeeds(child: BaseProcess) -> bool:
    child.join()
    return child.exitcode == 0


def _write_share(charts: Mapping[str, Chart], folder: Path) -> None:
    """Fails in silence. The parent then draws these charts itself, and meets the same error."""
    try:
        for name, chart in charts.items():
            write_chart(chart, folder, name)
    except BaseException:
        sys.exit(1)


def write_chart(chart: Chart, folder: Path, name: str) -> list[Path]:
    return write_figure(lambda: draw(chart), to_csv(chart.numbers), folder, name)


def write_figure(make: Callable[[], Figure], numbers: str, folder: Path, name: str) -> list[Path]:
    png, pdf = io.BytesIO(), io.BytesIO()
    figure = make()
    figure.savefig(png, format="png")
    figure.savefig(pdf, format="pdf")
    paths, contents = _paths(folder, name), (png.getvalue(), pdf.getvalue(), numbers.encode())
    write_whole(dict(zip(paths, contents, strict=True)), "Choose another folder with --output.")
    return paths


def _paths(folder: Path, name: str) -> list[Path]:
    return [folder / f"{name}.{suffix}" for suffix in ("png", "pdf", "csv")]
