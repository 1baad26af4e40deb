"""Runs the scenario files, and gives one row of scalars a run."""

from pathlib import Path

import rekeysim

SCENARIOS = Path(__file__).parents[1] / "scenarios"


def simulate(folder, ini, config, *overrides, engine="embedded", filter=None):
    source = SCENARIOS / ini if ini.endswith(".ini") else ini
    rekeysim.run(
        source, config, engine=engine, filter=filter, result_dir=folder, overrides=overrides, progress=False
    )
    scalars = rekeysim.read_scalars(folder)
    point = [name for name in scalars.columns if name not in ("run", "config", "module", "name", "value")]
    return scalars.pivot(index=point, columns="name", values="value").rename_axis(columns=None)
