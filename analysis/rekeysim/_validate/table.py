"""Runs the checks of each study."""

import tempfile
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._sweep.campaign import Engine
from rekeysim._validate import encryptors, hybrid, ike, ipseq, keys, linux, mkmp, ppk, rrp, strongswan
from rekeysim._validate.check import KINDS, Bench, Check

STUDIES: dict[str, Callable[[Bench], Iterator[Check]]] = {
    "rrp": rrp.checks,
    "linux": linux.checks,
    "keys": keys.checks,
    "ike": ike.checks,
    "strongswan": strongswan.checks,
    "hybrid": hybrid.checks,
    "ipseq": ipseq.checks,
    "ppk": ppk.checks,
    "mkmp": mkmp.checks,
    "encryptors": encryptors.checks,
}
COLUMNS = ("study", "check", "source", "expected", "measured", "tolerance", "kind", "verdict")

Rows = list[tuple[str, Check]]


def validate(
    studies: str | Iterable[str] | None = None, *, engine: Engine = "embedded", jobs: int | None = None
) -> pd.DataFrame:
    """Run the model, and return its figures beside the published ones.

    - `studies` names the studies to check, such as `"rrp"`, by default all.
    - `engine` is `"embedded"` or `"inet"`. Checks that need INET run there in either case. Without INET their
      verdict is `skipped`, and `measured` is NaN.
    - `jobs` is the number of runs at a time, by default one for each core.

    The result is a DataFrame with one row for each check. Its columns are `study`, `check`, `source`,
    `expected`, `measured`, `tolerance`, `kind` and `verdict`. Of the kinds `predicted`, `reproduced`,
    `verified`, `assumed` and `calibrated`, only the first tests the model against a real system. A source
    that ends in "lower bound" or "upper bound" is met by any value on its side. A verdict other than the one
    in the manual gives a `UserWarning`.
    """
    rows = measure([studies] if isinstance(studies, str) else list(studies or ()), engine, jobs)
    for surprise in surprises(rows):
        warnings.warn(surprise, stacklevel=2)
    return tabulate(rows)


def measure(studies: list[str], engine: Engine, jobs: int | None) -> Rows:
    if unknown := [name for name in studies if name not in STUDIES]:
        raise RekeysimError(f"there are no checks for {unknown[0]!r}. Choose from: {', '.join(STUDIES)}.")
    with tempfile.TemporaryDirectory(prefix="rekeysim-") as folder:
        bench = Bench(Path(folder), engine, jobs)
        return [(name, check) for name in dict.fromkeys(studies or STUDIES) for check in STUDIES[name](bench)]


def tabulate(rows: Rows) -> pd.DataFrame:
    cells = [(s, c.name, c.citation, c.expected, c.measured, c.tolerance, c.kind, c.verdict) for s, c in rows]
    return pd.DataFrame(cells, columns=COLUMNS)


def census(verdicts: Iterable[tuple[str, str]]) -> list[tuple[str, ...]]:
    """A header, and a line for each kind with how many of these (kind, verdict) pairs it has."""
    counts = Counter(verdicts)
    columns = {"agrees": "Agree", "differs": "Differ"}
    if any(verdict == "skipped" for _, verdict in counts):
        columns["skipped"] = "Skipped"
    lines = [("Kind", "Rows", *columns.values(), "The expected figure")]
    for kind, meaning in KINDS.items():
        numbers = [counts[kind, verdict] for verdict in columns]
        lines.append((kind, *map(str, (sum(numbers), *numbers)), meaning))
    return lines


def notes(checks: Iterable[Check]) -> list[tuple[str, str]]:
    """What rows rest on and why they differ. Rows with the same note share it."""
    names = defaultdict(list)
    for check in checks:
        if check.rests_on:
            names[f"Rests on {check.rests_on}"].append(check.name)
        if check.reason:
            names[f"Differs. {check.reason}"].append(check.name)
    return [("; ".join(each), note) for note, each in names.items()]


def surprises(rows: Rows) -> list[str]:
    return [
        f"{study}: {check.name}: the verdict is '{check.verdict}', but '{check.documented}' is documented"
        for study, check in rows
        if check.verdict not in (check.documented, "skipped")
    ]


def skips(rows: Rows) -> list[str]:
    counts = Counter((study, check.skipped) for study, check in rows if check.skipped)
    return [f"skipped {count} checks of {study}: {why}" for (study, why), count in counts.items()]
