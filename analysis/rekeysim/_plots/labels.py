"""Plain words for the names of an ini file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from rekeysim._results.variables import Value, Variable, spell

PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Labels:
    #: Of variables and metrics.
    names: Mapping[str, str] = field(default_factory=dict)
    #: By variable, and then by the value as `spell` gives it.
    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def of(self, variable: Variable) -> Variable:
        """The variable as a figure shows it. If one value has a label, all become text."""
        name = variable.name.removeprefix("$")
        words = self.values.get(name, {})
        texts = tuple(words.get(spell(value), spell(value)) for value in variable.values)
        values = variable.values if texts == tuple(map(spell, variable.values)) else texts
        return Variable(self.names.get(name, variable.name), variable.unit, values)

    def describe(self, variable: Variable, value: Value) -> str:
        shown = self.of(Variable(variable.name, variable.unit, (value,)))
        return (shown if shown.is_numeric else Variable(shown.name, "", shown.values)).describe(*shown.values)

    def title(self, variable: Variable, value: Value) -> str:
        """Text speaks for itself, and a number needs its variable."""
        shown = self.of(variable).values[variable.values.index(value)]
        return shown if isinstance(shown, str) else self.describe(variable, value)


def filled(text: str, rows: pd.DataFrame) -> str:
    """Puts the rows' values for each ``{variable}``, and leaves out a sentence for which they have none."""
    named = (name for name in PLACEHOLDER.findall(text) if name in rows)
    values = {name: ", ".join(map(spell, sorted(set(rows[name].tolist())))) for name in named}
    kept = (each for each in text.split(". ") if all(map(values.get, PLACEHOLDER.findall(each))))
    return PLACEHOLDER.sub(lambda match: values[match[1]], ". ".join(kept))
