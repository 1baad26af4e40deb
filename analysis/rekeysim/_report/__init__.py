"""One self-contained HTML page about a set of results."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path

from rekeysim._report.page import write_report
from rekeysim._results.intervals import Interval
from rekeysim._results.study import By, Results

__all__ = ["report"]


def report(
    results: Results,
    output: str | os.PathLike[str] | None = None,
    *,
    metrics: str | Iterable[str] | None = None,
    config: str | None = None,
    title: str | None = None,
    interval: Interval = "t",
    by: By = None,
) -> Path:
    """Write one HTML page with the figures, tables, warnings and origin of results, and return its path.

    - `results` is result folders or files, or rows of a frame from `read_scalars`.
    - `output` is the page, or an existing folder for it. By default the page is `report.html` beside the
      results. An earlier page is replaced.
    - `metrics` names the metrics to draw and to tabulate first, in place of the headline metrics.
    - `config` chooses one config. By default each config and engine gets a section.
    - `title` is the page's heading.
    - `interval` is `"t"` or `"bootstrap"`, as in `summarize`.
    - `by="tunnel"` follows each section with one on its sending directions, and `by="link"` with one on its
      QKD links.

    The page needs no network and no other file. Each warning on it is also a `UserWarning`. Errors are those
    of `summarize`.
    """
    names = [metrics] if isinstance(metrics, str) else list(metrics or ())
    path, notes = write_report(results, output, names, config, title, interval, by)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return path
