"""Writes a chart as PNG, PDF and CSV."""

from pathlib import Path

import matplotlib.style

from rekeysim._errors import RekeysimError
from rekeysim._plots.chart import Chart
from rekeysim._plots.drawing import draw
from rekeysim._results.tables import to_csv


def write_chart(chart: Chart, folder: Path, name: str) -> list[Path]:
    png, pdf, csv = (folder / f"{name}.{suffix}" for suffix in ("png", "pdf", "csv"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # The same files whatever the user's matplotlibrc says. Publishers refuse the default Type 3 fonts.
        with matplotlib.style.context(["default", {"pdf.fonttype": 42}]):
            figure = draw(chart)
            figure.savefig(png, dpi=300)
            figure.savefig(pdf, metadata={"CreationDate": None})
        csv.write_text(to_csv(chart.table), encoding="utf-8")
    except OSError as error:
        raise RekeysimError(
            f"{error.filename or folder}: cannot write there: {error.strerror}. "
            "Choose another folder with --output."
        ) from error
    return [png, pdf, csv]
