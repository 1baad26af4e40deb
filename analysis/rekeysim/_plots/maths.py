"""Maths in labels. Only `marked` makes any, so a ``$`` in a name, a value or a folder stays a dollar."""

import re
from collections.abc import Callable

from matplotlib.mathtext import MathTextParser

from rekeysim._errors import RekeysimError

# Half a surrogate pair, which no file, path or argument decodes to. It stands at both ends of a formula.
_MARK = "\ud800"
#: Ends a pattern that must not match within a formula.
OUTSIDE = f"(?=[^{_MARK}]*(?:{_MARK}[^{_MARK}]*{_MARK}[^{_MARK}]*)*$)"

_DOLLAR = re.compile(r"(?<!\\)\$")
_MEND = r"Write LaTeX maths between two $, as in $\Delta t$, and \$ for a dollar."


def marked(text: str) -> str:
    """With what stands between two ``$`` as a formula, which is checked."""
    parts = _DOLLAR.split(text)
    if len(parts) % 2 == 0:
        raise RekeysimError(f"the maths in '{text}' has no closing $. {_MEND}")
    for formula in parts[1::2]:
        if fault := _fault(formula):
            raise RekeysimError(f"the maths in '{text}' cannot be set: {fault}. {_MEND}")
    parts[::2] = (part.replace(r"\$", "$") for part in parts[::2])
    return _MARK.join(parts)


def _fault(formula: str) -> str:
    if not formula.strip():
        return "it is empty"
    if found := re.search(r"(?<!\\)[&#%]", formula):
        return f"{found[0]} needs a backslash before it"
    if re.search("[\0-\x1f]", formula):
        return "it has a control character, as when a backslash is not doubled in Python or TOML"
    try:
        MathTextParser("path").parse(f"${formula}$")
    except (ValueError, RecursionError) as error:
        reason = re.search(r"Unknown symbol: \\\w+|Double su\w+", str(error))
        return reason[0].replace("U", "u", 1) if reason else f"${formula}$ is incomplete or malformed"
    return ""


def looks_like_maths(text: str) -> bool:
    return any(re.search(r"[\\^_]|^\w$", part) for part in _DOLLAR.split(text)[1:-1:2])


def has_maths(text: str) -> bool:
    return _MARK in text


def rendered(text: str, words: Callable[[str], str], maths: Callable[[str], str] = "${}$".format) -> str:
    return "".join((maths if index % 2 else words)(part) for index, part in enumerate(text.split(_MARK)))


def signs(formula: str) -> int:
    """About how many letters wide it is."""
    return len(re.findall(r"\\[a-zA-Z]+|[^{}^_ ]", formula))


def length(text: str) -> int:
    return len(rendered(text, str, lambda formula: "x" * signs(formula)))


def as_typed(text: str) -> str:
    """For what cannot set maths, such as a caption in HTML."""
    return text.replace(_MARK, "$")
