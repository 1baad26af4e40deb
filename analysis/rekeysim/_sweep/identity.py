"""What tells one sweep from another, and one run from another. A run's number is no part of it."""

import itertools
import re
from collections.abc import Iterator, Mapping
from functools import cache

from rekeysim._config import Run, Study
from rekeysim._config.iterations import PREDEFINED, Template
from rekeysim._record import Experiment, Planned, Slot, slot
from rekeysim._sources import digest_of
from rekeysim._sweep.inputs import data_files, model_files

# These say which runs there are, where they go and what is printed, and change nothing within a run.
_BOOKKEEPING = re.compile(
    r"repeat|constraint|description|extends|abstract|result-dir|iteration-nesting-order|runnumber-width"
    r"|(experiment|measurement|replication)-label|(cmdenv|qtenv)-.*|.*\.cmdenv-log-level"
)
_UNSTABLE = PREDEFINED - {"repetition", "seedset", "configname", "network"}
_SHOWN_CHANGES = 5


def slot_of(run: Run) -> Slot:
    return slot(run.itervars, run.repetition)


def experiment_of(run: Run, model: Mapping[str, str]) -> Experiment:
    """What all runs of this run's study have in common, on the engine that ``model`` describes."""
    settings = {key: _text(template) for key, template in effective_lines(run.study).items()}
    precedence = [
        [first, second]
        for first, second in itertools.combinations(settings, 2)
        if settings[first] != settings[second] and may_overlap(first, second)
    ]
    own = [each.path for each in model_files(run)]
    parts = {**model, "own NED files and libraries": digest_of(own)} if own else dict(model)
    return Experiment(run.study.config, parts, sorted(run.itervars), settings, sorted(precedence))


def planned(run: Run, experiment: Experiment) -> Planned:
    """The run, with whatever its point and repetition leave open."""
    inputs = {"seed set": str(run.seed_set)}
    for name in _unstable_names(tuple(experiment.settings.values())):
        inputs[f"${{{name}}}"] = run.variables[name]
    inputs |= {str(each.name): digest_of([each.path]) for each in data_files(run)}
    return Planned(run.itervars, run.repetition, inputs)


def effective_lines(study: Study) -> dict[str, Template]:
    """The first line for each key that matters within a run, in precedence order."""
    keys = (template.entry.key for template in study.sweep.templates)
    return {key: study.options[key] for key in keys if not _BOOKKEEPING.fullmatch(key)}


def changes(old: Experiment, new: Experiment) -> list[str]:
    """In words, why results of the two must not share a folder. Empty if they may."""
    if old.config != new.config:
        return [f"the config was {old.config} and is now {new.config}"]
    if old.model.get("engine") != new.model.get("engine"):
        return [f"the engine was {old.model.get('engine')} and is now {new.model.get('engine')}"]
    found = [f"the model's {change}" for change in differences(old.model, new.model)]
    if old.variables != new.variables:
        before, now = (", ".join(each.variables) or "none" for each in (old, new))
        found.append(f"the iteration variables were {before} and are now {now}")
    found += differences(old.settings, new.settings)
    found += [
        f"{first} now outranks {second}"
        for first, second in new.precedence
        if [second, first] in old.precedence
    ]
    more = len(found) - _SHOWN_CHANGES
    return found[:_SHOWN_CHANGES] + [f"and {more} more"] * (more > 0)


def differences(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    for key in {**old, **new}:
        before, now = old.get(key, "not set"), new.get(key, "not set")
        if before != now:
            is_digest = re.fullmatch("[0-9a-f]{64}", before) or re.fullmatch("[0-9a-f]{64}", now)
            yield f"{key} changed" if is_digest else f"{key} was {before} and is now {now}"


@cache
def may_overlap(one: str, other: str) -> bool:
    """False only if no name can match both keys, so that their order is of no account."""
    if "." not in one or "." not in other:
        return False
    left, right = _tokens(one), _tokens(other)
    seen, todo = set(), [(0, 0)]
    while todo:
        if (state := todo.pop()) in seen:
            continue
        seen.add(state)
        i, j = state
        a, b = "".join(left[i : i + 1]), "".join(right[j : j + 1])
        a_repeats, b_repeats = a.startswith("*"), b.startswith("*")
        todo += [(i + 1, j)] * a_repeats + [(i, j + 1)] * b_repeats
        if a and b and (a == b or "**" in (a, b) or ("." not in (a, b) and {a, b} & {"*", "?"})):
            todo.append((i + (not a_repeats), j + (not b_repeats)))
    return (len(left), len(right)) in seen


def _tokens(key: str) -> list[str]:
    """Characters and wildcards. Sets, ranges and escapes are widened to wildcards."""
    widened = re.sub(r"\[\d*\.\.\d*\]", "[*]", re.sub(r"\\.|\{.[^}]*\}", "**", key))
    return [token[:2] for token in re.findall(r"\*+|.", widened)]


def _text(template: Template) -> str:
    """The value with ``${name}`` for each variable, so that it does not depend on the list of values."""
    return "".join(f"${{{part}}}" if index % 2 else part for index, part in enumerate(template.parts))


@cache
def _unstable_names(values: tuple[str, ...]) -> list[str]:
    return sorted(name for name in _UNSTABLE if any(f"${{{name}}}" in value for value in values))
