"""A comparison in words."""

from collections.abc import Iterable, Mapping

import pandas as pd

from rekeysim._results.study import HEADLINE_METRICS, MAIN_METRICS
from rekeysim._results.variables import spell_unit, with_unit


def headline(verdict: str, table: pd.DataFrame) -> str:
    if verdict == "identical":
        return "Identical: every seed gives the same results."
    if verdict == "same statistics":
        return "Different trajectories, same statistics: no significant change."
    changes = table[table["changed"]]
    return (
        f"Changed: {changes['metric'].nunique()} of the metrics, "
        f"at {changes['point'].nunique()} of {table['point'].nunique()} points."
    )


def list_changes(table: pd.DataFrame, units: Mapping[str, str]) -> list[str]:
    """The changed rows, under the name of their point."""
    changes = table[table["changed"]]
    rows = [["metric", "old", "new", "effect", "", "95% interval (simultaneous)"]]
    for row in changes.to_dict("records"):
        rows.append(
            [
                with_unit(row["metric"], units.get(row["metric"], "")),
                f"{row['old']:.6g}",
                f"{row['new']:.6g}",
                f"{row['effect']:+.4g}",
                f"{100 * row['effect'] / abs(row['old']):+.4g}%" if row["old"] else "",
                f"[{row['ci_low']:+.4g}, {row['ci_high']:+.4g}]",
            ]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *body = (
        "  ".join(["", name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), interval])
        for name, *numbers, interval in rows
    )
    lines, last = [header], None
    for point, line in zip(changes["point"], body, strict=True):
        lines += [line] if point == last else [point, line]
        last = point
    return lines if body else []


def could_have_missed(table: pd.DataFrame, units: Mapping[str, str]) -> list[str]:
    """The sensitivity of the tests that found nothing, for the headline metrics if there are any."""
    quiet = table[~table["changed"] & (table["detectable"] > 0)]
    names: Iterable[str] = quiet["metric"].unique()
    shown = [name for name in names if name in HEADLINE_METRICS] or list(names)[: len(MAIN_METRICS)]
    lines = ["Changes below these sizes could have been missed (80% power; median point, worst point):"]
    for name in shown:
        sizes = quiet.loc[quiet["metric"] == name, "detectable"]
        unit = f" {spell_unit(units.get(name, ''))}".rstrip()
        lines.append(f"  {name}: {sizes.median():.2g}{unit}, {sizes.max():.2g}{unit}")
    return lines if shown else []
