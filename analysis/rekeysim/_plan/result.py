"""A plan, its text and its ini file."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from rekeysim._errors import RekeysimError
from rekeysim._files import write_whole
from rekeysim._plan.bounds import risk_of
from rekeysim._plan.errors import wrapped
from rekeysim._plan.search import Confirmation, Search
from rekeysim._plan.targets import BITS_PER_KEY_BIT, DATA_PER_KEY, DECIPHERED, METRICS, REKEYING_LOSS
from rekeysim._plan.trials import ini_lines, mean, share
from rekeysim._quantities import exact, show
from rekeysim._version import __version__

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
_REPEAT = 10
# With this share of the key, control keys hide a third more data for each bit of a data key.
_MOST_CONTROL_KEY = 0.25


@dataclass(frozen=True, eq=False)
class Plan:
    """The answer of `rekeysim.plan`. Printing it gives the command's report."""

    #: How many security associations (SAs) the receiver must keep installed.
    installed_sas: int
    #: The time between key changes, in seconds.
    key_interval: float
    #: A row for each target: ``metric``, ``target``, ``n``, ``mean``, ``ci_low`` and ``ci_high``.
    confirmation: "pd.DataFrame" = field(repr=False)
    #: The most SAs that were shown to miss a target, or 0.
    ruled_out: int
    #: The text of an ini file that runs the plan and needs no other file.
    ini: str = field(repr=False)
    _report: str = field(repr=False)

    def __str__(self) -> str:
        return self._report

    def write(self, path: str | Path, *, overwrite: bool = False) -> Path:
        """Write `ini` to `path`, and return the path. Only with `overwrite` is a file replaced."""
        path = Path(path)
        check_destination(path, overwrite)
        write_whole({path: self.ini})
        return path


def check_destination(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise RekeysimError(f"{path} is a folder. Name a file.")
    if not path.parent.is_dir():
        raise RekeysimError(f"there is no folder {path.parent}. Create it, or name another file.")
    if os.path.lexists(path) and not overwrite:
        raise RekeysimError(f"{path} exists. Name another file, or pass --force (in Python, overwrite=True).")


def make_plan(search: Search, confirmed: Confirmation) -> Plan:
    import pandas as pd

    evidence, point = search.evidence, confirmed.point
    table = pd.DataFrame(
        [(e.target.metric, e.target.limit, e.runs, e.mean, e.low, e.high) for e in confirmed.estimates],
        columns=["metric", "target", "n", "mean", "ci_low", "ci_high"],
    )
    miss = search.greatest_miss(point)
    ruled_out = miss[0] if miss else 0

    level = show(1 - 2 * risk_of(confirmed.attempt), "%", 3)
    lines = [
        f"installedSas = {point.sas}, keyInterval = {exact(point.interval, 's')}",
        "",
        f"Confirmed on fresh seeds at attempt {confirmed.attempt}, with {level} intervals:",
        *(f"  {each}, {each.runs} runs; target {each.target}" for each in confirmed.estimates),
        "",
    ]
    carried = "in trains" if confirmed.rows[0].get("sourcesInTrains") else "packet by packet"
    method = f"Method: {search.method.name}. Data went {carried}."
    fewer = f"With {miss[0]} SA{'s' * (miss[0] > 1)}: {miss[1]}, which misses the target." if miss else ""
    if ruled_out + 1 < point.sas:
        span = " to ".join(map(str, sorted({ruled_out + 1, point.sas - 1})))
        fewer += f" With {span} the targets are neither confirmed nor ruled out."
    for paragraph in (method, fewer.strip(), *_remarks(search, confirmed)):
        lines += wrapped(paragraph)
    report = "\n".join(lines)

    own = evidence.lines(point)
    ini = (
        f"# rekeysim plan, format {FORMAT}. Written by rekeysim {__version__}.\n#\n"
        + "".join(f"# {line}".rstrip() + "\n" for line in lines)
        + "\n[General]\n"
        + ini_lines(own | {"repeat": str(_REPEAT), "seed-set": "${repetition}"})
        + "\n"
        + ini_lines(_without(evidence.trials.scenario.lines, own))
    )
    return Plan(point.sas, point.interval, table, ruled_out, ini, report)


def _without(lines: dict[str, str], own: dict[str, str]) -> dict[str, str]:
    names = {key.rpartition(".")[2] for key in own}
    return {key: value for key, value in lines.items() if key.rpartition(".")[2] not in names}


def _remarks(search: Search, confirmed: Confirmation) -> list[str]:
    evidence, point, rows = search.evidence, confirmed.point, confirmed.rows
    targets = {each.metric for each in evidence.targets}
    others = [f"{m} {show(mean(rows, m), unit)}" for m, (_, unit) in METRICS.items() if m not in targets]
    demand = evidence.economy.demand(point.interval)
    remarks = [
        f"The interval is the longest that {search.intervals.bound} allows.",
        f"{search.intervals.supply}, and the plan takes {show(demand, 'bps')} of key.",
        f"Means of {len(rows)} runs: {', '.join(others)}." if others else "",
    ]
    if (held := share(rows, "packetsHeldBack")) > 0.005 and not targets & {REKEYING_LOSS, DECIPHERED}:
        remarks.append(
            f"Warning: {show(held, '%', 2)} of the packets are held back for want of a key, and so never "
            "count as out of sync. --max-rekeying-loss covers them."
        )
    control = evidence.economy.control_key_rate / demand
    if BITS_PER_KEY_BIT in targets and control > _MOST_CONTROL_KEY:
        most = max(row[DATA_PER_KEY] for row in rows)
        remarks.append(
            f"Warning: control keys are {show(control, '%', 3)} of that key. They lower {BITS_PER_KEY_BIT} "
            f"and protect no data: a data key has up to {show(most, 'B', 3)} "
            "under it. To bound that, use --max-data-per-key (in Python, max_data_per_key)."
        )
    return remarks
