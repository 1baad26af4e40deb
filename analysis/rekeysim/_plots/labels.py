"""The words of a figure or a table: the user's, then the study's, and then the names made readable."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from rekeysim._config.entries import suggestion
from rekeysim._errors import RekeysimError
from rekeysim._plots.maths import OUTSIDE, as_typed, looks_like_maths, marked
from rekeysim._results.folders import FOLDER
from rekeysim._results.study import Metric
from rekeysim._results.variables import Value, Variable, spell, spell_unit, with_unit

PLACEHOLDER = re.compile(r"\{(\w+)\}" + OUTSIDE)
#: The texts that have one place in a figure, by their names as options.
PLACES = ("title", "xlabel", "ylabel", "legend_title")

_ABBREVIATIONS = "AH DH DPD ESP IKE IP MSS MTU PFS PPK Q3P QBER QKD RTO RTT SA SPI TCP UDP"
_SPELLINGS = {each.lower(): each for each in (*_ABBREVIATIONS.split(), "IPsec", "PPKs", "SAs", "SPIs")}
# Not T_key or x_1, whose authors mean them so. The heading of a column of points may end in its unit.
_COMPOUND = re.compile(r"[a-z][a-z0-9]+(?:_?[A-Z][a-z0-9]*|_[a-z0-9]+)*(?= [(\[]|$)")
_WORD = re.compile(r"[A-Z][A-Z0-9]*s?(?![a-z])|[A-Z]?[a-z0-9]+")


def readable(name: str) -> str:
    """``installedSas`` becomes ``installed SAs``."""
    name = name.removeprefix("$")
    if not (match := _COMPOUND.match(name)):
        return name
    words = (w if w[:2].isupper() else w.lower() for w in _WORD.findall(match[0]))
    return " ".join(_SPELLINGS.get(word, word) for word in words) + name[match.end() :]


@dataclass(frozen=True)
class Labels:
    #: Of variables, metrics and vectors, and of the fixed words of a figure.
    names: Mapping[str, str] = field(default_factory=dict)
    #: By variable, and then by the value as an ini file spells it.
    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    #: By their names in `PLACES`. An empty one is left out of the figure.
    places: Mapping[str, str] = field(default_factory=dict)
    #: Whether the lines that say what is drawn are shown. They are, unless someone says no.
    notes: bool = True

    def over(self, other: "Labels") -> "Labels":
        """These, and the others where these say nothing."""
        values = {
            name: {**other.values.get(name, {}), **self.values.get(name, {})}
            for name in (*other.values, *self.values)
        }
        places = {**other.places, **self.places}
        return Labels({**other.names, **self.names}, values, places, self.notes and other.notes)

    def word(self, fixed: str) -> str:
        return self.names.get(fixed, fixed)

    def metric(self, metric: Metric) -> str:
        own = readable(metric.name) if metric.title in ("", metric.name) else metric.title
        return self.names.get(metric.name, self.names.get(metric.scalar, own))

    def of_values(self, variable: Variable) -> dict[Value | None, str]:
        """Those that have a label."""
        words = self.values.get(variable.name.removeprefix("$"), {})
        return {_find(variable, key): text for key, text in words.items()}

    def of(self, variable: Variable) -> Variable:
        """The variable as a figure shows it. If one value has a label, all become text."""
        name, words = variable.name.removeprefix("$"), self.of_values(variable)
        texts = tuple(words.get(value, spell(value)) for value in variable.values)
        values = variable.values if texts == tuple(map(spell, variable.values)) else texts
        return Variable(self.names.get(name, readable(name)), variable.unit, values)

    def describe(self, variable: Variable, value: Value) -> str:
        shown = self.of(Variable(variable.name, variable.unit, (value,)))
        if shown.name == FOLDER and isinstance(value, str):
            return spell(*shown.values)
        return (shown if shown.is_numeric else Variable(shown.name, "", shown.values)).describe(*shown.values)

    def title(self, variable: Variable, value: Value) -> str:
        """Text speaks for itself, and a number needs its variable."""
        shown = self.of(variable).values[variable.values.index(value)]
        return shown if isinstance(shown, str) else self.describe(variable, value)

    def at(self, place: str, default: str, unit: str = "") -> str:
        """With its unit. A figure chooses the prefix, so a text without that very unit would mislead."""
        text = self.places.get(place, default)
        return text if not text or has_unit(text, unit) else with_unit(text, unit)

    def legend_title(self, hue: Variable) -> str:
        """Of a variable as it is shown. The labels of folders speak for themselves."""
        return self.at("legend_title", "" if hue.name == FOLDER else hue.name, hue.unit)

    def heading(self, name: str, constants: str, notes: Iterable[str]) -> list[str]:
        """The lines above a figure. Under a title of the user's, the constants are one more note."""
        lines = [": ".join(filter(None, (name, constants))), *notes]
        if "title" in self.places:
            lines[:1] = self.places["title"], constants
        return [line for line in lines[: None if self.notes else 1] if line]

    def unused(self, variables: Iterable[Variable], names: Collection[str]) -> list[str]:
        """Warnings of the labels that name none of these. One set of labels may serve several figures."""
        by_name = {variable.name.removeprefix("$"): variable for variable in variables}
        keys = [name for name in self.names if name not in by_name and name not in names]
        keys += [
            f"{name}={key}"
            for name, words in self.values.items()
            for key in words
            if name not in by_name or _find(by_name[name], key) is None
        ]
        values = {f"{name}={spell(x)}": spell(x) for name, each in by_name.items() for x in each.values}
        notes = []
        for key in keys:
            meant = next((f"Did you mean {pair}?" for pair, value in values.items() if value == key), "")
            mend = meant or suggestion(key, [*by_name, *names, *values])
            notes.append(f"the label for '{key}' is not used, as nothing here has that name. {mend}".strip())
        return notes


def has_unit(text: str, unit: str) -> bool:
    ending = rf"(?:[(\[]| in | / ){re.escape(spell_unit(unit))}[)\]]?$"
    return bool(unit and re.search(ending, as_typed(text)))


def _find(variable: Variable, key: str) -> Value | None:
    if variable.is_numeric:
        return variable.find(key)
    return next((value for value in variable.values if spell(value) == key), None)


def labels_from(options: Mapping[str, Any]) -> Labels:
    """From ``labels``, ``notes`` and the `PLACES`. In ``labels``, ``transport=tcp`` names a value."""
    names: dict[str, str] = {}
    values: dict[str, dict[str, str]] = {}
    for key, text in options.get("labels", {}).items():
        name, equals, value = key.partition("=")
        if equals:
            values.setdefault(name.strip(), {})[value.strip()] = text
        else:
            names[key] = text
    places = {place: options[place] for place in PLACES if place in options}
    return Labels(names, values, places, options.get("notes", True))


def given_labels(
    labels: Mapping[str, str] | None, math: bool, notes: bool = True, **places: str | None
) -> tuple[Labels, list[str]]:
    """Those of a call or a command, and a warning if they seem to be meant as maths."""
    given = {place: text for place, text in places.items() if text is not None}
    labels = {} if labels is None else labels
    if not isinstance(labels, Mapping):
        raise RekeysimError("labels must be a dict, such as {'keyInterval': 'T', 'transport=tcp': 'TCP'}.")
    for text in (*labels, *labels.values(), *given.values()):
        if not isinstance(text, str):
            raise RekeysimError(f"a label and its name must be text, and {text!r:.60} is not.")
    warnings = [
        f"'{text}' is shown as typed. For maths, give --math, or math=True in Python"
        for text in (*given.values(), *labels.values())
        if not math and looks_like_maths(text)
    ]
    labels, given = ({k: marked(t) if math else t for k, t in each.items()} for each in (labels, given))
    return labels_from({"labels": labels, "notes": notes, **given}), warnings[:1]


def filled(text: str, rows: pd.DataFrame) -> str:
    """Puts the rows' values for each ``{variable}``, and leaves out a sentence for which they have none."""
    named = (name for name in PLACEHOLDER.findall(text) if name in rows)
    values = {name: ", ".join(map(spell, sorted(set(rows[name].tolist())))) for name in named}
    sentences = re.split(r"\. " + OUTSIDE, text)
    kept = (each for each in sentences if all(map(values.get, PLACEHOLDER.findall(each))))
    return PLACEHOLDER.sub(lambda match: values[match[1]], ". ".join(kept))
