"""What one figure of a key network is about."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from rekeysim._plots.declarations import Table
from rekeysim._plots.labels import Labels
from rekeysim._results.sca import Run
from rekeysim._results.study import Study
from rekeysim._results.variables import Value

#: The numbers for a figure's CSV, what draws it, and the words in it that a label can replace.
Drawing = tuple[pd.DataFrame, Callable[[], Figure], Sequence[str]]


@dataclass(frozen=True, eq=False)
class Scene:
    """One parameter point."""

    values: Mapping[str, Value]
    words: str
    runs: Sequence[Run]

    def with_values(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With a column for each variable in front, as in a summary."""
        own = {f"${name}" if name in rows else name: value for name, value in self.values.items()}
        return pd.concat([pd.DataFrame(own, index=rows.index), rows], axis="columns")


@dataclass(frozen=True, eq=False)
class Sheet:
    study: Study
    scenes: Sequence[Scene]
    #: The figure's table in NAME.figures.toml.
    options: Table
    title: str
    labels: Labels
    #: In inches.
    width: float
