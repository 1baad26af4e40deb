"""Sweeps from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rekeysim._config import load_study
from rekeysim._sweep.campaign import Engine, load_campaign
from rekeysim._sweep.runner import run_campaign

if TYPE_CHECKING:
    import pandas as pd


def run(
    ini: str | Path,
    config: str = "General",
    *,
    engine: Engine = "embedded",
    jobs: int | None = None,
    filter: str | None = None,
    result_dir: str | Path | None = None,
    overrides: Sequence[str] = (),
    progress: bool = True,
) -> Path:
    """Run a sweep, as ``rekeysim run`` does, and return its result folder.

    ``ini`` is a path or the name of a shipped study. ``filter`` chooses runs as ``opp_run -r`` does.
    ``overrides`` are written as on the command line: ``["--repeat=5", "--**.installedSas=40"]``.
    Raises ``RekeysimError`` for bad input, before any run, and for failed runs, after the others.
    """
    campaign = load_campaign(ini, config, engine, filter, result_dir, _listed(overrides))
    run_campaign(campaign, jobs, show_progress=progress)
    return campaign.directory


def runs(
    ini: str | Path, config: str = "General", *, filter: str | None = None, overrides: Sequence[str] = ()
) -> "pd.DataFrame":
    """The runs of a config: ``runnumber``, a column for each iteration variable, and ``repetition``."""
    import pandas as pd

    chosen = load_study(ini, config, _listed(overrides)).runs(filter)
    names = list(chosen[0].itervars) if chosen else []
    columns = {name: _typed([run.itervars[name] for run in chosen]) for name in names}
    numbers, repetitions = [run.number for run in chosen], [run.repetition for run in chosen]
    return pd.DataFrame({"runnumber": numbers, **columns, "repetition": repetitions})


def _listed(overrides: Sequence[str]) -> Sequence[str]:
    return [overrides] if isinstance(overrides, str) else overrides


def _typed(values: list[str]) -> Sequence[float | str]:
    for convert in (int, float):
        try:
            return [convert(value) for value in values]
        except ValueError:
            continue
    return [
        value[1:-1] if value.count('"') == 2 and value[0] == value[-1] == '"' else value for value in values
    ]
