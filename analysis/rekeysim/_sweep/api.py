"""Sweeps from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rekeysim._config import load_study
from rekeysim._sweep.campaign import Engine, load_campaign
from rekeysim._sweep.precision import read_precision
from rekeysim._sweep.runner import Options, run_campaign

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client


def run(
    ini: str | Path,
    config: str = "General",
    *,
    points: "pd.DataFrame | None" = None,
    engine: Engine = "embedded",
    jobs: int | None = None,
    filter: str | None = None,
    result_dir: str | Path | None = None,
    overrides: Sequence[str] = (),
    progress: bool = True,
    timeout: float | None = None,
    move_aside: bool = False,
    precision: str | Sequence[str] = (),
    max_repeat: int | None = None,
    client: "Client | str | None" = None,
) -> Path:
    """Run a sweep, as `rekeysim run` does, and return the path of its result folder.

    Runs that the folder already holds are not repeated.

    - `ini` is an ini file, or the name of a shipped study such as `"rrp"`. `config` is the config to run.
    - `points` is a DataFrame with one row for each parameter point, as described below.
    - `engine` is `"embedded"`, or `"inet"`, which needs OMNeT++ and INET.
    - `jobs` is the number of runs at a time, by default one for each core. It does not affect the results.
    - `filter` chooses runs by number, as in `"0,4..7"`, or by value, as in `"$installedSas==15"`.
    - `result_dir` is the result folder. By default it is the ini file's `result-dir`, or else
      `results/CONFIG`, which on INET is `results/CONFIG-inet`.
    - `overrides` replace settings of the ini file: `["--repeat=5", "--**.installedSas=40"]`.
    - `progress` shows the sweep's progress on standard error.
    - `timeout` fails any run that takes longer than this many seconds of real time.
    - `move_aside` moves away the results of a different sweep, where the call would otherwise refuse.
    - `precision`, such as `"goodput=2%"` or a list of such targets, adds repetitions until the 95% intervals
      are that narrow. `max_repeat` is the most that a point may get, by default 1000.
    - `client` is a Dask client, or the address of a scheduler, whose workers then do the runs.

    The heading of a column of `points` says what the column sets. It is one of these:

    - An iteration variable, whose list the column replaces. Numbers are in the unit after its braces.
    - A parameter's name, a pattern such as `**.link.delay`, or one of `sim-time-limit`, `warmup-period` and
      `seed-set`. Numbers are in the unit that NED declares. The column takes precedence over the ini file,
      and `overrides` take precedence over the column.
    - Either of these with a unit of your choice, as in `keyInterval (ms)`.

    A cell is a number, a boolean, a string without quotes, or an expression such as `"uniform(5ms, 25ms)"`.
    Numbers for an integer parameter are rounded, with a warning. Each row gets the config's `repeat`, and is
    crossed with the iteration variables that no column replaces. All rows share their seeds, unless a column
    `seed-set` gives each its first.

    The results have the same columns, with the values that were used. The frame's index becomes the column
    `row`, or keeps its own names. If you call again with a changed frame, only new values run, and earlier
    rows stay in the results unless a new row takes their label.

    Bad input raises `RekeysimError` before any run. A failed run raises it after the others have finished. At
    most 100 rows of `points` are set up in advance, so a fault in another row may show as a failed run.
    """
    campaign = load_campaign(ini, config, engine, filter, result_dir, _listed(overrides), points)
    wish = read_precision(_listed(precision or ()), max_repeat, campaign)
    run_campaign(campaign, Options(jobs, timeout, move_aside, wish, client, progress))
    return campaign.directory


def runs(
    ini: str | Path, config: str = "General", *, filter: str | None = None, overrides: Sequence[str] = ()
) -> "pd.DataFrame":
    """List the runs of a config without running them.

    The arguments are those of `run`. The result has one row for each run, with the columns `runnumber`, one
    for each iteration variable, and `repetition`.
    """
    import pandas as pd

    chosen = load_study(ini, config, _listed(overrides)).runs(filter)
    names = list(chosen[0].itervars) if chosen else []
    columns = {name: _typed([run.itervars[name] for run in chosen]) for name in names}
    numbers, repetitions = [run.number for run in chosen], [run.repetition for run in chosen]
    return pd.DataFrame({"runnumber": numbers, **columns, "repetition": repetitions})


def _listed(texts: Sequence[str]) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts


def _typed(values: list[str]) -> Sequence[float | str]:
    for convert in (int, float):
        try:
            return [convert(value) for value in values]
        except ValueError:
            continue
    return [
        value[1:-1] if value.count('"') == 2 and value[0] == value[-1] == '"' else value for value in values
    ]
