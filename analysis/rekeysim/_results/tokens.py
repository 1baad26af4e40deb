"""The words and numbers on one line of an OMNeT++ result file. Faults are raised as ValueError."""

import re

# Possessive, or the matcher would keep a way back for every character of a key log.
_QUOTED = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_WORD = re.compile(rf'{_QUOTED}(?![^ \t])|[^ \t"][^ \t]*|"')
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|.)")
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}

DECIMAL = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NUMBER = re.compile(rf"{DECIMAL}|[-+]?(?:nan|inf|infinity)", re.IGNORECASE)
# Older C libraries on Windows print infinity as 1.#INF, and NaN as 1.#IND or 1.#QNAN.
_WINDOWS_NUMBER = re.compile(r"(-?)1\.#(INF|IND|QNAN)0*")


def split_words(line: str) -> list[str]:
    """Split at spaces and tabs, and take the quotes off quoted words."""
    words = _WORD.findall(line)
    if '"' not in line:
        return words
    if '"' in words:
        raise ValueError("a quoted string is not closed")
    return [unquote(word) for word in words]


def is_quoted(text: str) -> bool:
    return text.startswith('"') and re.fullmatch(_QUOTED, text) is not None


def unquote(text: str) -> str:
    """The contents of a string literal. Other text comes back as it is."""
    return _ESCAPE.sub(_unescape, text[1:-1]) if is_quoted(text) else text


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) == 3 else _ESCAPED.get(code, code)


def parse_number(word: str) -> float:
    if _NUMBER.fullmatch(word):
        return float(word)
    if match := _WINDOWS_NUMBER.fullmatch(word):
        return float(f"{match[1]}inf" if match[2] == "INF" else "nan")
    raise ValueError(f"{word[:40]!r} is not a number")
