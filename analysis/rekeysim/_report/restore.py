"""Turns the configurations that runs recorded back into one ini file.

The original file may have changed since, and it never held the command line's overrides.
"""

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from rekeysim._config import load_study
from rekeysim._errors import RekeysimError
from rekeysim._results.sca import Run

# These say where a sweep ran, or are written anew. None changes a result.
_LEFT_OUT = re.compile(
    r"description|extends|repeat|result-dir|output-(scalar|vector)-file|fname-append-host|runnumber-width"
    r"|snapshot-file|eventlog-file|cmdenv-.*|user-interface|ned-path|load-libs"
)

#: The text of a variable in each run.
_Columns = Mapping[str, Sequence[str]]


def restore_ini(runs: Sequence[Run]) -> str:
    runs = sorted(runs, key=lambda run: run.number)
    keys = [key for key in runs[0].settings if not _LEFT_OUT.fullmatch(key)]
    if not keys:
        return ""
    variables = {name: [run.variables[name] for run in runs] for name in runs[0].variables}
    counters = {name: [run.attributes.get(name, "") for run in runs] for name in ("repetition", "runnumber")}
    varying = {name: texts for name, texts in (variables | counters).items() if len(set(texts)) > 1}
    lines = {key: _template([run.settings.get(key, "") for run in runs], varying) for key in keys}

    notes = []
    for name, texts in variables.items():
        mark = "${" + name + "}"
        if name not in varying:
            lines |= _mark_constant(name, texts[0], lines)
        if first := next((key for key, line in lines.items() if mark in line), None):
            lines[first] = lines[first].replace(mark, _declaration(name, variables), 1)
        else:
            notes.append(f"# ${name} = {', '.join(dict.fromkeys(texts))}")
    config = runs[0].config
    header = "[General]" if config == "General" else f"[Config {config}]"
    repeat = max(run.repetition for run in runs) + 1
    return "\n".join([header, *notes, f"repeat = {repeat}", *(f"{k} = {v}" for k, v in lines.items()), ""])


def runs_covering(ini: str, runs: Sequence[Run]) -> int:
    """How many runs `ini` has, or 0 unless each of `runs` is among them with its settings and seed set."""
    with tempfile.TemporaryDirectory(prefix="rekeysim-") as folder:
        path = Path(folder, "restored.ini")
        path.write_text(ini, encoding="utf-8")
        try:
            planned = load_study(path, runs[0].config).runs()
            offered = {_identity({e.key: e.value for e in r.entries}, str(r.seed_set)) for r in planned}
        except RekeysimError:
            return 0
    wanted = {_identity(run.settings, run.attributes.get("seedset", "")) for run in runs}
    return len(planned) if wanted <= offered else 0


def _identity(settings: Mapping[str, str], seed_set: str) -> tuple[object, ...]:
    return seed_set, *(line for line in settings.items() if not _LEFT_OUT.fullmatch(line[0]))


def _template(values: Sequence[str], varying: _Columns) -> str:
    """The line that gives each run its value. OMNeT++ pastes variables in as text, so they show."""
    line, rests = "", list(values)
    longest_first = sorted(varying, key=lambda name: -sum(map(len, varying[name])))
    while len(set(rests)) > 1:
        name = next((n for n in longest_first if all(map(str.startswith, rests, varying[n]))), None)
        if name is not None:
            line += "${" + name + "}"
            rests = list(map(str.removeprefix, rests, varying[name]))
        elif len({rest[:1] for rest in rests}) == 1:
            line += rests[0][0]
            rests = [rest[1:] for rest in rests]
        else:
            return f"{values[0]}  # in the first run; others differ"
    return line + rests[0]


def _mark_constant(name: str, value: str, lines: Mapping[str, str]) -> dict[str, str]:
    """A variable with one value leaves no trace. It goes to the line of its name, or the only one with it."""
    pattern = re.compile(rf"(?<![\w.={{]){re.escape(value)}(?![\d.])(?![^{{]*}})")
    holders = [key for key, line in lines.items() if pattern.search(line)]
    holders = [key for key in holders if key.rpartition(".")[2] == name] or holders
    if len(holders) != 1:
        return {}
    return {holders[0]: pattern.sub(lambda _: "${" + name + "}", lines[holders[0]], count=1)}


def _declaration(name: str, variables: _Columns) -> str:
    """A variable that an earlier one determines runs in parallel with it."""
    label = "" if name.isdigit() else f"{name}="
    texts = variables[name]
    for other in list(variables)[: list(variables).index(name)]:
        pairs = dict.fromkeys(zip(variables[other], texts, strict=True))
        if len(set(texts)) > 1 and len(pairs) == len(set(variables[other])) and not other.isdigit():
            return "${" + f"{label}{', '.join(text for _, text in pairs)} ! {other}" + "}"
    return "${" + label + ", ".join(dict.fromkeys(texts)) + "}"
