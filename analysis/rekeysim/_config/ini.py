"""Reads an ini file and its includes into sections, and orders the sections of a config."""

import codecs
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .entries import Entry, Origin, suggestion

MAX_INCLUDE_DEPTH = 32
MAX_INCLUDES = 1000

# OMNeT++ takes no other character, such as a no-break space, for white space.
_BLANK = " \t\n\v\f"
_BEFORE_COMMENT = re.compile(r'(?:"(?:\\.|[^"\\])*"|[^"#])*')
_SECTION_NAME = re.compile(r"[A-Za-z_][-@\w]*")


@dataclass(frozen=True)
class Section:
    name: str
    origin: Origin
    entries: tuple[Entry, ...]

    def entry(self, key: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.key == key), None)


@dataclass(frozen=True)
class Objection:
    """A reason why ``opp_run`` would refuse a file that rekeysim can read."""

    origin: Origin
    cause: str
    mend: str


@dataclass(frozen=True)
class IniFile:
    sections: Mapping[str, Section]
    chains: Mapping[str, tuple[str, ...]]
    objections: tuple[Objection, ...]

    def entries(self, config: str) -> tuple[Entry, ...]:
        """A config's own and inherited entries in precedence order."""
        return tuple(
            entry
            for name in self.chains[config]
            for entry in self.sections[name].entries
            if name == config or entry.key != "abstract"
        )


def read_ini(path: Path) -> IniFile:
    reader = _Reader()
    reader.read(path, "General", (), Origin(path))
    origins = {"General": Origin(path, 1)} | reader.headings
    sections = {
        name: Section(name, origin, tuple(reader.entries.get(name, ()))) for name, origin in origins.items()
    }
    return IniFile(sections, _chains(sections), tuple(reader.objections))


def read_overrides(overrides: Sequence[str]) -> tuple[Entry, ...]:
    """Overrides in ``opp_run``'s order: sorted by key, and of two with one key the later."""
    values = {}
    for override in overrides:
        parts = re.fullmatch(r"--([^=\s]+)=(.*)", override, re.S)
        if not parts:
            raise Origin().error(
                f"cannot read the override {override}", "Write --KEY=VALUE, with no space before the =."
            )
        values[parts[1]] = parts[2].strip(_BLANK)
    entries = tuple(Entry(key, value, Origin()) for key, value in sorted(values.items()))
    if "extends" in values:
        raise Origin().error("extends cannot be overridden", "Write a new config in the ini file.")
    return entries


@dataclass
class _Reader:
    headings: dict[str, Origin] = field(default_factory=dict)
    entries: dict[str, list[Entry]] = field(default_factory=dict)
    objections: list[Objection] = field(default_factory=list)
    includes: int = 0

    def read(self, path: Path, section: str, includers: tuple[Path, ...], asked_at: Origin) -> None:
        seen = set()
        for origin, line in _logical_lines(path, self._text(path, asked_at)):
            if line.startswith("["):
                section = _section_name(line, origin)
                if section in seen:
                    raise origin.error(f"this file has two sections named {section}", "Merge or rename them.")
                seen.add(section)
                self.headings.setdefault(section, origin)
            elif include := re.fullmatch(r"include[ \t]+(.*)", line, re.S):
                self._include(path.parent / include[1], section, (*includers, path.resolve()), origin)
            else:
                key, value = _key_and_value(line, origin)
                self.entries.setdefault(section, []).append(Entry(key, value, origin, section))

    def _include(self, path: Path, section: str, includers: tuple[Path, ...], origin: Origin) -> None:
        self.includes += 1
        if path.resolve() in includers:
            cycle = " -> ".join(each.name for each in (*includers, path))
            raise origin.error(f"the includes form a cycle: {cycle}", "Remove one of them.")
        if len(includers) > MAX_INCLUDE_DEPTH or self.includes > MAX_INCLUDES:
            raise origin.error(
                f"includes go beyond the limit of {MAX_INCLUDE_DEPTH} levels or {MAX_INCLUDES} files",
                "Merge some files.",
            )
        self.read(path, section, includers, origin)

    def _text(self, path: Path, asked_at: Origin) -> str:
        save = "Save the file as UTF-8 without a byte-order mark."
        try:
            data = path.read_bytes()
            text = data.decode("utf-8-sig")
        except OSError as error:
            mend = "Write the name without quotes." if '"' in path.name else "Check the name."
            raise asked_at.error(f"cannot read {path}: {error.strerror}", mend) from None
        except UnicodeDecodeError as error:
            origin = Origin(path, error.object.count(b"\n", 0, error.start) + 1)
            raise origin.error(f"byte 0x{error.object[error.start]:02X} is not UTF-8", save) from None
        if "\0" in text:
            raise Origin(path, 1).error("the file has zero bytes, as UTF-16 and binary files do", save)
        if data.startswith(codecs.BOM_UTF8):
            cause = "opp_run refuses a file that starts with a byte-order mark"
            self.objections.append(Objection(Origin(path, 1), cause, save))
        if re.search(r"\r[^\r\n]", text):
            cause = "opp_run misreads lines that end in a carriage return alone"
            self.objections.append(Objection(Origin(path, 1), cause, "Save the file with LF or CRLF."))
        return text


def _physical_lines(path: Path, text: str) -> Iterator[tuple[Origin, str]]:
    """Lines without their comments. A final backslash joins two lines, even within a comment."""
    lines = enumerate(re.split(r"\r*\n|\r", text), 1)
    for number, line in lines:
        while line.endswith("\\"):
            line = line[:-1] + next(lines, (0, ""))[1]
        origin = Origin(path, number)
        end = m.end() if (m := _BEFORE_COMMENT.match(line)) else 0
        if line[end : end + 1] == '"':
            raise origin.error("a string has no closing quote", 'Add the ".')
        # An indented comment keeps its indentation, because it does not end a continued entry.
        is_comment = end < len(line) and not line[:end].strip(_BLANK)
        yield origin, line[: min(end, 1)] if is_comment else line[:end].rstrip(_BLANK)


def _logical_lines(path: Path, text: str) -> Iterator[tuple[Origin, str]]:
    start, pending = Origin(path), ""
    for origin, line in [*_physical_lines(path, text), (start, "")]:
        if not line or line[0] not in _BLANK:
            if pending:
                yield start, pending.rstrip(_BLANK)
            start, pending = origin, line
        elif pending and not pending.startswith("["):
            pending += "\n" + line
        elif line.strip(_BLANK):
            raise origin.error(
                "an indented line continues the entry above it, and there is none", "Remove the indentation."
            )


def _section_name(line: str, origin: Origin) -> str:
    heading = re.fullmatch(r"\[[ \t]*(?:Config[ \t]+)?(.*?)[ \t]*\]", line)
    if not heading or not _SECTION_NAME.fullmatch(heading[1]):
        raise origin.error(
            f"{line} is not a section heading",
            "Write [Config Name], with a name of letters, digits, _ and - that starts with a letter.",
        )
    return heading[1]


def _key_and_value(line: str, origin: Origin) -> tuple[str, str]:
    key, equals, value = line.partition("=")
    if line.startswith((";", "//")):
        raise origin.error("this is not a comment in an ini file", "Start a comment with #.")
    if not equals or not key:
        raise origin.error(
            f"cannot read {line[:80]!r}", "Write KEY = VALUE, [Config Name], include FILE or # comment."
        )
    return key.rstrip(_BLANK), value.strip(_BLANK)


def _bases(section: Section, sections: Mapping[str, Section]) -> list[str]:
    entry = section.entry("extends")
    names = re.findall(r"[^,\s]+", entry.value) if entry else []
    if entry and section.name == "General":
        raise entry.origin.error("[General] cannot extend another section", "Remove the line.")
    for name in names:
        if entry and name not in sections:
            raise entry.origin.error(
                f"there is no config {name} to extend", suggestion(name, sections, "Define it.")
            )
    return names or ([] if section.name == "General" else ["General"])


def _chains(sections: Mapping[str, Section]) -> dict[str, tuple[str, ...]]:
    """Each section's fallback order: the C3 linearisation of its bases."""
    waiting = {name: _bases(section, sections) for name, section in sections.items()}
    chains: dict[str, tuple[str, ...]] = {}

    def origin(name: str) -> Origin:
        return (sections[name].entry("extends") or sections[name]).origin

    while waiting:
        ready = [name for name, bases in waiting.items() if all(base in chains for base in bases)]
        if not ready:
            raise origin(next(iter(waiting))).error(
                f"the extends lines of {', '.join(waiting)} lead into a cycle", "Remove one of them."
            )
        for name in ready:
            bases = waiting.pop(name)
            merged = _merge([*(chains[base] for base in bases), tuple(bases)])
            if merged is None:
                raise origin(name).error(
                    f"the configs that {name} extends cannot be put in one order",
                    "Name each once, and before the configs that it extends itself.",
                )
            chains[name] = (name, *merged)
    return chains


def _merge(orders: list[tuple[str, ...]]) -> list[str] | None:
    merged = []
    while orders := [order for order in orders if order]:
        head = next((o[0] for o in orders if not any(o[0] in other[1:] for other in orders)), None)
        if head is None:
            return None
        merged.append(head)
        orders = [order[1:] if order[0] == head else order for order in orders]
    return merged
