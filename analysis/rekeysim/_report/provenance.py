"""Where results came from, and how to get them again."""

import itertools
import os
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rekeysim._report.restore import restore_ini, runs_covering
from rekeysim._results.sca import Run
from rekeysim._results.study import Study
from rekeysim._results.variables import spell, with_unit

_VERSIONS = {"rekeysimVersion": "rekeysim", "omnetppVersion": "OMNeT++", "inetVersion": "INET"}
_UNKNOWN = "not recorded"


@dataclass(frozen=True)
class Recipe:
    #: The recorded configuration as an ini file. Empty if the files hold none.
    ini: str
    ini_name: str
    #: The number of runs in `ini`, or 0 unless these include every recorded run with its settings and seeds.
    runs: int
    command: str
    is_ours: bool


def facts(study: Study, runs: Sequence[Run]) -> list[tuple[str, str]]:
    recorded = runs[0].provenance
    versions = ", ".join(f"{name} {recorded[key]}" for key, name in _VERSIONS.items() if key in recorded)
    dates = sorted({_date(run.attributes["datetime"]) for run in runs if "datetime" in run.attributes})
    seeds = {run.attributes.get("seedset", "") for run in runs}
    by_repetition = all(run.attributes.get("seedset") == str(run.repetition) for run in runs)
    seed_sets = _ranges(int(seed) for seed in seeds if re.fullmatch("[0-9]{1,18}", seed))
    pairing = "; repetition n has seed set n at every point" if by_repetition else ""
    rows = {
        "Engine": study.engine or "OMNeT++",
        "Versions": versions,
        "Network": runs[0].attributes.get("network", ""),
        "Ini file": ", ".join(sorted({run.attributes.get("inifile", "") for run in runs})),
        "Result folder": os.path.commonpath({run.path.parent.absolute() for run in runs}),
        "Dates": " to ".join(dict.fromkeys(dates[:1] + dates[-1:])),
        "Seed sets": seed_sets + pairing,
    }
    swept = [
        (f"${with_unit(v.name.lstrip('$'), v.unit)}", ", ".join(map(spell, v.values)))
        for v in study.variables
    ]
    return [(name, text or _UNKNOWN) for name, text in rows.items()] + swept


def recipe(runs: Sequence[Run]) -> Recipe:
    config, engine = runs[0].config, runs[0].provenance.get("engine")
    ini = restore_ini(runs)
    count = runs_covering(ini, runs) if ini else 0
    name = f"{config}-repeat.ini" if count else runs[0].attributes.get("inifile", "omnetpp.ini")
    if engine:
        words = [
            "rekeysim",
            "run",
            name,
            "-c",
            config,
            "--engine",
            engine,
            "--result-dir",
            f"{config}-repeat",
        ]
    else:
        words = ["opp_runall", "./MODEL", "-f", name, "-c", config]
    return Recipe(ini, name, count, shlex.join(words), is_ours=bool(engine))


def _date(stamp: str) -> str:
    return re.sub(r"^(\d{4})(\d\d)(\d\d)-", r"\1-\2-\3 ", stamp)


def _ranges(numbers: Iterable[int]) -> str:
    """For example, ``0 to 4, 7``."""
    spans = itertools.groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    members = ([number for _, number in span] for _, span in spans)
    return ", ".join(f"{span[0]} to {span[-1]}" if len(span) > 1 else str(span[0]) for span in members)
