"""Turns the sending directions of a study's runs into one more variable."""

from collections.abc import Mapping, Sequence

import pandas as pd

from rekeysim._errors import RekeysimError
from rekeysim._results.gaps import Point
from rekeysim._results.sca import Run
from rekeysim._results.tunnels import NO_TUNNEL, TUNNEL, label_tunnels
from rekeysim._results.variables import Variable


def tunnel_labels(rows: pd.DataFrame, runs: Sequence[Run]) -> pd.Categorical:
    """For each row, its direction, or NaN for a total. The categories are in natural order."""
    labels = label_tunnels(tunnel for run in runs for tunnel in run.tunnels.values())
    if not labels:
        return pd.Categorical([None] * len(rows))
    label_of = {(run.id, module): labels[tunnel] for run in runs for module, tunnel in run.tunnels.items()}
    places = zip(rows["run"].tolist(), rows["module"].tolist(), strict=True)
    return pd.Categorical([label_of.get(place) for place in places], list(labels.values()))


def require_tunnels(rows: pd.DataFrame, runs: Sequence[Run]) -> list[str]:
    """A warning if only some of the runs have rows by tunnel."""
    lacking = len({run.id for run in runs} - set(rows["run"].unique()))
    if lacking < len(runs):
        return [f"{lacking} of {len(runs)} runs have no results for each tunnel"] if lacking else []
    if any(run.tunnels for run in runs):
        raise RekeysimError("this frame has none of the rows of single tunnels. Keep their modules in it.")
    if any(key.endswith("perTunnel") and value == "true" for key, value in runs[0].settings.items()):
        mend = (
            "perTunnel is set, but a scalar-recording line may have turned them off. Before that line, put "
            "**.rekeying*.*.scalar-recording = true, or the same for an encryptor's unit, and run it again."
        )
    else:
        mend = "Run it again with '--*.metrics.perTunnel=true', or set that in the ini file."
    raise RekeysimError(f"the results of {runs[0].config} have no scalars for each tunnel. {mend}")


def split_by_tunnel(
    variables: Sequence[Variable], points: Mapping[Point, Sequence[Run]], rows: pd.DataFrame
) -> tuple[list[Variable], dict[Point, list[Run]], pd.DataFrame]:
    """The variables with ``tunnel`` last, the runs that have each direction at each point, and their rows."""
    labels = rows[TUNNEL].cat.categories.tolist()
    having = {run: set(own) for run, own in rows.groupby("run", sort=False)[TUNNEL].unique().items()}
    split: dict[Point, list[Run]] = {}
    zeros = []
    for point, runs in points.items():
        recorded = [run for run in runs if run.id in having]
        for label in labels:
            if own := [run for run in recorded if label in having[run.id]]:
                split[*point, label] = own
            # A run has the ledger of uncovered packets only if there were any. The others count as 0.
            if own and label.endswith(NO_TUNNEL) and len(own) < len(recorded):
                ledger = rows[(rows["run"] == own[0].id) & (rows[TUNNEL] == label)]
                zeros += [ledger.assign(run=r.id, value=0.0) for r in recorded if label not in having[r.id]]
                split[*point, label] = recorded
    left = [set(column) for column in zip(*split, strict=True)]
    narrowed = [
        Variable(variable.name, variable.unit, tuple(value for value in variable.values if value in values))
        for variable, values in zip([*variables, Variable(TUNNEL, "", tuple(labels))], left, strict=True)
    ]
    return narrowed, split, pd.concat([rows, *zeros], ignore_index=True) if zeros else rows
