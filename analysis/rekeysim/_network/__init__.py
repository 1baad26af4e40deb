"""A QKD network from two tables: its NED and ini files, and what linear programming says it sustains."""

from pathlib import Path

from rekeysim._errors import RekeysimError
from rekeysim._network.cuts import Analysis
from rekeysim._network.folder import write_network
from rekeysim._network.probes import demands_of, key_rates
from rekeysim._network.result import NetworkLimits, limits_of
from rekeysim._network.sheets import Table
from rekeysim._network.tables import read_layout

__all__ = ["network"]


def network(
    links: Table, tunnels: Table, output: str | Path | None = None, *, force: bool = False, effort: float = 1
) -> NetworkLimits:
    """Work out what key rates a QKD network sustains, and write its files, as `rekeysim network` does.

    - `links` and `tunnels` are CSV files or DataFrames, with the columns that `rekeysim network` takes.
    - `output` is the folder for the NED file and `omnetpp.ini`. Without it, nothing is written.
    - `force` overwrites those files even if you have edited them.
    - `effort` multiplies the work that is allowed for a large network. With `math.inf`, nothing is left out.

    The result is a `NetworkLimits`, which prints as the command does. A fault in a table raises
    `RekeysimError`, before anything is written.
    """
    if not effort >= 0:
        raise RekeysimError(f"the effort is {effort}. Give a factor of 0 or more, or inf for no limit.")
    notes: list[str] = []
    layout = read_layout(links, tunnels, notes)
    capacity, demands = key_rates(layout.links), demands_of(layout)
    analysis, ini = Analysis(layout.graph(), capacity, demands), None
    if output is not None:
        ini = write_network(layout, analysis.scarcest(), Path(output), force, notes)
    found = analysis.capability(effort)
    return limits_of(layout, capacity, demands, found, notes, ini)
