"""Reads the figures that a study declares in NAME.figures.toml. docs/guides/figures.md has the format."""

import re
import tomllib
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rekeysim._config.entries import Origin, suggestion
from rekeysim._errors import RekeysimError
from rekeysim._figure_files import SUFFIX, find_files
from rekeysim._paths import studies_dir
from rekeysim._plots.labels import PLACES, Labels, labels_from
from rekeysim._plots.maths import marked
from rekeysim._results.study import Study

#: A table of the file. Where a list may stand, it holds a list.
Table = Mapping[str, Any]

_FORMAT = 1
# A shape is a type, a list of one shape, or a table of shapes in which "*" is any key and "!" marks a must.
_VALUE = str | int | float
_NUMBER = int | float
_ANY_KIND = dict.fromkeys(("kind", "name", "caption", "title", "legend_title"), str) | {
    "labels": {"*": str},
    "notes": bool,
    "optional": bool,
}
_AXES = {"xlabel": str, "ylabel": str}
_SPAN = {"start": _NUMBER, "end": _NUMBER}
_CURVES = _AXES | _SPAN | {"log": bool, "where": {"*": _VALUE}} | dict.fromkeys(("hue", "row", "col"), str)
_ORDINARY = (
    {"metric!": [str], "log": bool, "formula": bool, "where": {"*": _VALUE}, "expect": {"*": [_VALUE]}}
    | dict.fromkeys(("x", "y", "hue", "row", "col", "against", *_AXES), str)
    | {"published": {"source!": str, "points!": [{"value!": int | float, "*": _VALUE}]}}
)
_PANEL = {"metric!": [str], "title": str, "each": str, "first": str, "where": {"*": _VALUE}}
_KINDS: dict[str, Table] = dict.fromkeys(("line", "bar", "heatmap"), _ORDINARY) | {
    "dots": {"y!": str, "hue!": str, "panels!": [_PANEL], **_AXES},
    "frontier": {"x!": str, "hue!": str, "col!": str, "note": str, **_AXES},
    "best": {"x!": str, "hue!": str, "col!": str, "over!": str, "each": str, "suffix": str, **_AXES},
    "cdf": {"metric": [str], "vector": [str], **_CURVES},
    "time": {"vector!": [str], "bin": _NUMBER, "rate": bool, **_CURVES},
    "map": {"where": {"*": _VALUE}},
    "stores": {"where": {"*": _VALUE}, "repetition": int, "xlabel": str, **_SPAN},
}
_FILE = {
    "format!": int,
    "math": bool,
    "labels": {"*": str},
    "values": {"*": {"*": str}},
    "figures": {"*": [dict]},
}
# The keys under which text is drawn, and so may have maths.
_DRAWN = (*PLACES, "labels", "values", "note", "source")
_TYPES: dict[Any, str] = {
    int | float: "a number",
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    _VALUE: "a number or text",
}


@dataclass(frozen=True)
class Declaration:
    """The figures of one config."""

    #: The file and the key, for messages.
    place: str
    figures: list[Table]
    labels: Labels
    #: Whether it is the study's own. Otherwise the config only has the name of a shipped one.
    is_own: bool


def declarations(study: Study) -> tuple[Labels, list[Declaration]]:
    """The labels of the study's own files, and the figures that may suit it, nearest first."""
    run = next(iter(study.points.values()))[0]
    return declarations_of(run.path.parent, run.config, run.attributes.get("inifile", ""))


def declarations_of(folder: Path, config: str, ini: str) -> tuple[Labels, list[Declaration]]:
    configs, texts = find_files(folder, config, ini)
    own = {file: _parse(file, text) for file, text in texts.items()}
    found = list(_declared(own, configs, own, is_own=True))
    if not any("figures" in content for content in own.values()):
        shipped = {file: _parse(file, file.read_text("utf-8")) for file in studies_dir().glob(f"*{SUFFIX}")}
        common = {file: content for file, content in shipped.items() if file.name == f"common{SUFFIX}"}
        for file, content in sorted(shipped.items()):
            found += _declared({file: content}, [config], {**own, file: content} | common, is_own=False)
    return _labels(own), found


def _declared(
    files: Mapping[Path, Table], configs: list[str], labelled: Mapping[Path, Table], is_own: bool
) -> Iterator[Declaration]:
    for config in configs:
        for file, content in files.items():
            if (figures := content.get("figures", {}).get(config)) is not None:
                yield Declaration(f"{Origin(file)}: figures.{config}", figures, _labels(labelled), is_own)
                return


def _labels(files: Mapping[Path, Table]) -> Labels:
    names, values = (
        ChainMap(*(each.get(key, {}) for each in files.values())) for key in ("labels", "values")
    )
    return labels_from({"labels": names}).over(Labels(values=values))


def _parse(file: Path, text: str) -> Table:
    if bad := re.search("[\0\udc80-\udcff]", text):
        line = text.count("\n", 0, bad.start()) + 1
        raise Origin(file, line).error("this is not UTF-8", "Save the file as UTF-8.")
    try:
        content = tomllib.loads(text)
        if isinstance(version := content.get("format"), int) and version != _FORMAT:
            raise RekeysimError(f"format is {version}. Write format = {_FORMAT}, or upgrade rekeysim.")
        checked: dict[str, Any] = _check(content, _FILE, "")
        for config, figures in checked.get("figures", {}).items():
            figures[:] = [_check_figure(each, f"figures.{config}[{n}]") for n, each in enumerate(figures, 1)]
        if checked.get("math"):
            checked = _with_maths(checked, "", is_drawn=False)
    except tomllib.TOMLDecodeError as error:
        mend = 'Write TOML, with text in quotes: x = "delay".'
        if "\\" in str(error):
            mend = r"Put text with a backslash in single quotes: xlabel = '$\tau$'."
        raise Origin(file).error(str(error), mend) from None
    except RekeysimError as error:
        raise RekeysimError(f"{Origin(file)}: {error}") from None
    return checked


def _check_figure(figure: Table, key: str) -> Any:
    if (kind := str(figure.get("kind", "time" if "vector" in figure else "line"))) not in _KINDS:
        raise RekeysimError(f"{key}.kind cannot be {kind!r}. Choose from: {', '.join(_KINDS)}.")
    if kind == "cdf" and ("metric" in figure) == ("vector" in figure):
        raise RekeysimError(f"{key} is a CDF of a metric or of a vector. Give one of these two keys.")
    return _check(figure, {**_ANY_KIND, **_KINDS[kind]}, key)


def _with_maths(value: Any, key: str, is_drawn: bool) -> Any:
    if isinstance(value, list):
        return [_with_maths(item, f"{key}[{n}]", is_drawn) for n, item in enumerate(value, 1)]
    if isinstance(value, dict):
        # The keys of these are the user's names.
        is_free = key.endswith((".where", ".expect")) or key == "figures" or ".points[" in key
        return {
            name: _with_maths(each, f"{key}.{name}".lstrip("."), is_drawn or (name in _DRAWN and not is_free))
            for name, each in value.items()
        }
    try:
        return marked(value) if is_drawn else value
    except RekeysimError as error:
        raise RekeysimError(f"{key}: {error}") from None


def _check(value: Any, shape: Any, key: str) -> Any:
    """The value, with a list wherever the shape has one."""
    if value in ("", []) and shape not in ([dict], _VALUE) and not key.endswith(PLACES):
        raise RekeysimError(f"{key} is empty. Fill it in, or remove it.")
    if isinstance(shape, list):
        if not isinstance(value, list):
            return [_check(value, shape[0], key)]
        return [_check(item, shape[0], f"{key}[{n}]") for n, item in enumerate(value, 1)]
    wanted = dict if isinstance(shape, dict) else shape
    if not isinstance(value, wanted):
        raise RekeysimError(f"{key} cannot be {value!r:.60}. Write {_TYPES.get(wanted, 'a table')}.")
    if not isinstance(shape, dict):
        return value
    known, start = {name.rstrip("!"): each for name, each in shape.items()}, f"{key}." if key else ""
    for name in value if "*" not in known else ():
        if name not in known:
            mend = suggestion(name, known, f"Choose from: {', '.join(known)}.")
            raise RekeysimError(f"there is no key {start}{name}. {mend}")
    for name in known:
        if f"{name}!" in shape and name not in value:
            mend = f"Start the file with format = {_FORMAT}." if name == "format" else "Add it."
            raise RekeysimError(f"{start}{name} is missing. {mend}")
    return {name: _check(each, known.get(name) or known["*"], start + name) for name, each in value.items()}
