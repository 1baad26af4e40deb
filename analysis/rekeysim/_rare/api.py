"""`rekeysim.rare`."""

import math
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path

import pandas as pd

from rekeysim._config import Run
from rekeysim._errors import RekeysimError
from rekeysim._host import usable_cores
from rekeysim._rare.scope import blind_spot
from rekeysim._rare.search import Search
from rekeysim._rare.trees import METRICS, check
from rekeysim._results import sca
from rekeysim._results.variables import tabulate_variables
from rekeysim._sweep.campaign import load_campaign
from rekeysim._sweep.embedded import embedded_driver

COLUMNS = ("metric", "n", "mean", "ci_low", "ci_high", "trusted", "doubt")


def rare(
    ini: str | Path,
    config: str = "General",
    *,
    filter: str | None = None,
    overrides: Sequence[str] = (),
    jobs: int | None = None,
    metrics: str | Iterable[str] | None = None,
    precision: float = 0.1,
    effort: float = 60,
) -> pd.DataFrame:
    """Estimate `outOfSyncRatio` and `rekeyingLossRatio` of Rapid Rekeying where plain runs see no loss.

    - `ini`, `config`, `filter`, `overrides` and `jobs` are as in `run`.
    - `metrics` names one of the two ratios, by default both.
    - `precision` is a share of the mean, so 0.1 means 10%. Each point gets runs until its 95% intervals are
      that narrow, whatever `repeat` is.
    - `effort` is the most work for a point, roughly in CPU seconds. The work is counted and not timed, so the
      same arguments give the same numbers.

    The result is a DataFrame with the columns of `summarize` and two more. `trusted` says whether the
    estimate passed its checks, and `doubt` gives the reason if it did not. The ratios are those of a tunnel
    that is up: the first handshake does not count. No files are written.
    """
    names = _metrics(metrics)
    if not (isinstance(precision, Real) and 0 < precision < 1):
        raise RekeysimError(f"precision must be above 0 and below 1, not {precision!r}. Write 10% as 0.1.")
    if not (isinstance(effort, Real) and 0 < effort < math.inf):
        raise RekeysimError(f"effort must be a number of seconds above 0, not {effort!r}.")
    if jobs is not None and jobs < 1:
        raise RekeysimError(f"The number of jobs is {jobs}. It must be at least 1.")
    listed = [overrides] if isinstance(overrides, str) else list(overrides)
    campaign = load_campaign(ini, config, "embedded", filter, None, listed)
    points: dict[tuple[str, ...], list[Run]] = {}
    for run in campaign.runs:
        points.setdefault(tuple(run.itervars.values()), []).append(run)
    firsts = [runs[0] for runs in points.values()]
    blind_spots = [blind_spot(run) for run in firsts]
    driver = embedded_driver(jobs or usable_cores(), 60 + 5 * effort, campaign.directory)
    check(driver, firsts)

    rows = []
    for runs, blind in zip(points.values(), blind_spots, strict=True):
        search = Search(driver, runs, [METRICS.index(name) for name in names], effort)
        for name, found in zip(names, search.estimates(precision), strict=True):
            low, high = (min(max(found.mean + side * found.half_width, 0), 1) for side in (-1, 1))
            doubt = blind or found.doubt
            rows.append((name, found.n, found.mean, low, high, not doubt, doubt))
    return _with_variables(pd.DataFrame(rows, columns=list(COLUMNS)), firsts)


def _metrics(wanted: str | Iterable[str] | None) -> list[str]:
    names = list(dict.fromkeys([wanted] if isinstance(wanted, str) else wanted or METRICS))
    if unknown := [name for name in names if name not in METRICS]:
        raise RekeysimError(f"rare cannot estimate {unknown[0]}. Choose from {' and '.join(METRICS)}.")
    return names


def _with_variables(rows: pd.DataFrame, points: Sequence[Run]) -> pd.DataFrame:
    """The variables get the types and units that they would have in a summary."""
    recorded = [
        sca.Run(
            str(run.number),
            Path(),
            variables=run.itervars,
            settings={entry.key: entry.value for entry in reversed(run.entries)},
        )
        for run in points
    ]
    values, variables = tabulate_variables(recorded, COLUMNS)
    repeated = values.loc[values.index.repeat(len(rows) // len(points))].reset_index(drop=True)
    table = pd.concat([repeated, rows], axis=1)
    table.attrs = {"units": {each.name: each.unit for each in variables if each.unit}, "interval": "t"}
    return table
