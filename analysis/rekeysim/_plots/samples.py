"""The vectors of one run as arrays. A large network has too many for a frame, so only some are read."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rekeysim._errors import RekeysimError
from rekeysim._results.edits import edited_files
from rekeysim._results.files import beside
from rekeysim._results.parts import label_parts
from rekeysim._results.sca import Run
from rekeysim._results.vec import Floats, Integers, Vector, read_samples, scan
from rekeysim._results.wiring import direction_of, links_of, site_names

RECORD = "Run it again with '--**.vector-recording=true' and another --result-dir."

#: A module's full path, and a vector's name without ``:vector``.
Key = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Samples:
    times: Floats
    values: Floats
    #: Whether a straight line leads from one value to the next. Otherwise each holds until the next.
    is_linear: bool = False

    def at(self, times: Floats) -> Floats:
        """The value at each time, and NaN before the first. A straight line also ends at the last."""
        if self.is_linear and self.times.size:
            return np.asarray(np.interp(times, self.times, self.values, left=np.nan, right=np.nan))
        return np.append(np.nan, self.values)[np.searchsorted(self.times, times, side="right")]

    def between(self, start: float, end: float) -> "Samples":
        inside = (start <= self.times) & (self.times <= end)
        return replace(self, times=self.times[inside], values=self.values[inside])

    def outline(self, start: float, end: float, bins: int = 500) -> "Samples":
        """From the very start to the very end, with each bin's first, last, least and greatest sample."""
        inside = self.between(start, end)
        bin_of = np.searchsorted(np.linspace(start, end, bins + 1), inside.times)
        ends = np.flatnonzero((np.diff(bin_of, prepend=-1) != 0) | (np.diff(bin_of, append=-1) != 0))
        kept = np.union1d(ends, np.lexsort((inside.values, bin_of))[ends])
        first, last = self.at(np.array([start, end]))
        times, values = np.r_[start, inside.times[kept], end], np.r_[first, inside.values[kept], last]
        return replace(self, times=times, values=values)


NOTHING = Samples(np.empty(0), np.empty(0))


def part_names(run: Run, modules: Iterable[str]) -> dict[str, str]:
    """As ``--by`` has them: of the links' modules, and of those among `modules` that send in a tunnel."""
    directions = {module: own for module in modules if (own := direction_of(run, module))}
    sites = site_names(run)
    names: dict[str, str] = {}
    for parts in (links_of(run), directions):
        labels = label_parts(part.named(sites) for part in parts.values())
        names |= {module: labels[part.named(sites)] for module, part in parts.items()}
    return names


class RunVectors:
    """Those of the given names in the file beside a run's scalars."""

    def __init__(self, run: Run, names: Collection[str]) -> None:
        self.path = beside(run.path, ".vec")
        if not self.path.exists():
            raise RekeysimError(f"{run.path}: this run has no vector file beside it. {RECORD}")
        #: Of all the vectors in the file.
        self.names: set[str] = set()

        def is_wanted(_module: str, name: str) -> bool:
            self.names.add(name.partition(":")[0])
            return name.partition(":")[0] in names

        recordings, checksum = scan(self.path, is_wanted)
        # Runs that share an id have more after it.
        if len(recordings) != 1 or not f"{run.id}-".startswith(f"{recordings[0].run.id}-"):
            raise RekeysimError(
                f"{self.path}: these vectors are not those of the run in {run.path.name}. {RECORD}"
            )
        self._recording = recordings[0]
        self.edited = edited_files({self.path: checksum})
        self.declared = {
            (vector.module, vector.name.partition(":")[0]): number
            for number, vector in self._recording.vectors.items()
        }

    def modules(self, *names: str) -> list[str]:
        """Those that declare any of these vectors."""
        return list(dict.fromkeys(module for module, name in self.declared if name in names))

    @property
    def vectors(self) -> list[Vector]:
        return list(self._recording.vectors.values())

    def stream(self, vectors: Sequence[Vector]) -> Iterator[tuple[Integers, Floats, Floats]]:
        """A block of the file at a time: positions in `vectors`, times and values."""
        numbers = {id(vector): number for number, vector in self._recording.vectors.items()}
        return read_samples(replace(self._recording, vectors={numbers[id(each)]: each for each in vectors}))

    def read(self, keys: Iterable[Key]) -> dict[Key, Samples]:
        """Those of them that are declared."""
        numbers = {key: self.declared[key] for key in keys if key in self.declared}
        vectors = [self._recording.vectors[number] for number in numbers.values()]
        pieces = [(np.empty(0, np.int64), NOTHING.times, NOTHING.values)]
        pieces += self.stream(vectors)
        positions, times, values = map(np.concatenate, zip(*pieces, strict=True))
        order = np.argsort(positions, kind="stable")
        rows = np.split(order, np.searchsorted(positions[order], np.arange(1, len(numbers))))
        return {
            key: Samples(times[own], values[own], vector.attributes.get("interpolationmode") == "linear")
            for key, vector, own in zip(numbers, vectors, rows, strict=False)
        }
