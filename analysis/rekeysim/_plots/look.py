"""How the user wants figures to look, whatever they show."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rekeysim._plots.labels import Labels, labels_from
from rekeysim._plots.style import inches


@dataclass(frozen=True)
class Look:
    width: float | str | None = None
    labels: Labels = field(default_factory=Labels)

    def inches(self, default: float) -> float:
        return default if self.width is None else inches(self.width)

    def words(self, of_study: Labels, figure: Mapping[str, Any] | None = None) -> Labels:
        """The user's, then a declared figure's, whose title only takes the place of the config's name."""
        own = labels_from({key: text for key, text in (figure or {}).items() if key != "title" or not text})
        return self.labels.over(own).over(of_study)


USUAL = Look()
