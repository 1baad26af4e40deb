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
    """Work out what a QKD network sustains, and write its files, as ``rekeysim network`` does.

    ``links`` and ``tunnels`` are CSV files or DataFrames, with the columns of docs/guides/network-tables.md.
    ``output`` is the folder for the NED file and ``omnetpp.ini``, and ``force`` overwrites edited ones.
    ``effort`` scales the work that a large network gets. The result has the DataFrames ``tunnels``,
    ``links`` and ``cuts``, the ``notes``, and the path ``ini``. It prints as the command does.
    Raises ``RekeysimError`` for a fault in a table, before anything is written.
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
