"""What values each of our scalars can take, and what it means when all runs agree on an end of that range."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

from rekeysim._sources import ned_files


@dataclass(frozen=True)
class Kind:
    least: float
    most: float
    #: Whether a value at an end of the range says that something did not happen.
    has_events: bool = False


#: By the names that ``kind=`` has in NED.
KINDS = {
    "total": Kind(0, math.inf, has_events=True),
    "share": Kind(0, 1, has_events=True),
    "level": Kind(0, math.inf),
    "bound": Kind(0, 1),
}
UNKNOWN = Kind(-math.inf, math.inf)

#: The sum of a scalar over the runs of a point, by its name. NaN unless every run has it.
Totals = Callable[[str], float]

_DECLARATION = re.compile(r"^\s*@(?:scalar|metric)\[(\w+)\]\([^@]*?\bkind\s*=\s*(\w+)\s*[;)]", re.MULTILINE)

_SENT = {"packetsSent": 1}
_ARRIVED = dict.fromkeys(
    ("packetsDeciphered", "packetsOutOfSync", "packetsFailedAuthentication", "packetsReplayed"), 1
)
_NOT_LOST = _SENT | dict.fromkeys(("packetsLostOnLink", "packetsDroppedInQueue", "packetsInFlight"), -1)
# `decipheredRatio` counts these as sent, and `packetsSent` does not. Release 0.1.0 lacks them.
_DROPPED_BY_IP = ("packetsTooBig", "packetsNotForwarded")
# What a scalar's events are among, as a sum of scalars. For all others it is the runs.
_AMONG = {
    "decipheredRatio": ("packet", _SENT),
    "outOfSyncRatio": ("packet", _ARRIVED),
    "rekeyingLossRatio": ("packet", _NOT_LOST),
    "packetsDeciphered": ("packet", _SENT),
    "packetsOutOfSync": ("packet", _ARRIVED),
    "packetsFailedAuthentication": ("packet", _ARRIVED),
    "packetsReplayed": ("packet", _ARRIVED),
    "packetsLostOnLink": ("packet", _SENT),
    "packetsDroppedInQueue": ("packet", _SENT),
    "packetsHeldBack": ("packet", _SENT),
    "pingAnsweredRatio": ("ping", {"pingsSent": 1}),
}


@dataclass(frozen=True)
class Unseen:
    """An event that no run of a point had."""

    #: What stands for the mean where there is little room: "None", "All", or the number.
    mark: str
    claim: str
    count: int
    noun: str

    @property
    def words(self) -> str:
        return f"{self.claim} {self.count:,} {self.noun}{'s' * (self.count != 1)}"

    def __str__(self) -> str:
        return self.words if self.mark.isalpha() else f"{self.mark} ({self.words})"


def kind_of(scalar: str, module_provenance: Mapping[str, str]) -> Kind:
    """Only the module that records our version has our scalars. Another may use a name in its own way."""
    return declared_kinds().get(scalar, UNKNOWN) if "rekeysimVersion" in module_provenance else UNKNOWN


@cache
def declared_kinds() -> dict[str, Kind]:
    """From today's NED files, so that older results have them too. A full parse would slow a summary."""
    texts = (file.read_text("utf-8", "replace") for file in ned_files())
    return {name: KINDS.get(kind, UNKNOWN) for text in texts for name, kind in _DECLARATION.findall(text)}


def find_unseen(scalar: str, kind: Kind, value: float, runs: int, totals: Totals) -> Unseen | None:
    """For runs that all have this value. None if it may be a constant of the model."""
    if not kind.has_events:
        return None
    noun, terms = _AMONG.get(scalar, ("run", {}))
    among = sum(sign * totals(name) for name, sign in terms.items())
    if scalar == "decipheredRatio":
        among += sum(count for count in map(totals, _DROPPED_BY_IP) if not math.isnan(count))
    count, noun = (int(among), noun) if 0 < among < math.inf else (runs, "run")
    if value == kind.least:
        return Unseen("None", "None in", count, noun)
    if value == kind.most:
        return Unseen("All", "All of", count, noun)
    # The packets that are still under way keep this ratio just below 1.
    if scalar == "decipheredRatio" and totals("packetsDeciphered") + totals("packetsInFlight") == among:
        return Unseen(f"{value:.6g}", "None lost in", int(totals("packetsDeciphered")), noun)
    return None
