"""Writes a figure as PNG and PDF, and its numbers as CSV."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

from rekeysim._errors import RekeysimError
from rekeysim._plots.chart import Chart
from rekeysim._plots.drawing import draw
from rekeysim._results.tables import to_csv


def file_stem(parts: Iterable[str]) -> str:
    return re.sub(r"[^\w.=+-]+", "_", "-".join(parts))[:120]


def write_chart(chart: Chart, folder: Path, name: str) -> list[Path]:
    return write_figure(lambda: draw(chart), to_csv(chart.numbers), folder, name)


def write_figure(make: Callable[[], Figure], numbers: str, folder: Path, name: str) -> list[Path]:
    png, pdf, csv = (folder / f"{name}.{suffix}" for suffix in ("png", "pdf", "csv"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # The same files whatever the user's matplotlibrc says. Publishers refuse the default Type 3 fonts.
        with matplotlib.style.context(["default", {"pdf.fonttype": 42}]):
            figure = make()
            figure.savefig(png, dpi=300)
            figure.savefig(pdf, metadata={"CreationDate": None})
        csv.write_text(numbers, encoding="utf-8")
    except OSError as error:
        raise RekeysimError(
            f"{error.filename or folder}: cannot write there: {error.strerror}. "
            "Choose another folder with --output."
        ) from error
    return [png, pdf, csv]
