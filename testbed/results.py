"""The CSV files that the testbed writes."""

import csv
import math
from collections.abc import Sequence
from pathlib import Path

Row = dict[str, object]

# A mean round trip further than this from twice the delay marks a disturbed run.
TOLERANCE_MS, TOLERANCE_SHARE = 0.5, 0.02


def write(path: Path, rows: Sequence[Row]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows({column: _cell(value) for column, value in row.items()} for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.10g}"
    return value


def disturbances(rows: Sequence[Row]) -> list[str]:
    """A warning for each link that did not have the round trip that it should."""
    links = {(2 * float(str(r["delayMs"])), float(str(r["roundTripMs"]))) for r in rows if "roundTripMs" in r}
    return [
        f"The round trip was {measured:g} ms instead of {nominal:g} ms, so the machine was too busy. "
        "Stop other work, or lower --runs."
        for nominal, measured in sorted(links)
        if abs(measured - nominal) > TOLERANCE_MS + TOLERANCE_SHARE * nominal
    ]
