"""Writes the reference pages from the NED files, and the validation tables from the model."""

import argparse
import difflib
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rekeysim._config.library import Component, Library
from rekeysim._config.ned_syntax import Assignment, Declaration, NedType, Part, Property, read_ned
from rekeysim._errors import RekeysimError
from rekeysim._files import write_whole
from rekeysim._paths import ned_dirs, project_root
from rekeysim._validate.check import Check
from rekeysim._validate.table import Rows, census, measure, notes, skips, surprises

COMMAND = "make docs"
NOTICE = "<!-- Generated from the NED files by tools/generate_docs.py. Edit those, not this page. -->"

PARAMETERS_HEAD = """\
# Modules and parameters

Every NED type that rekeysim ships. [Scalars and vectors](reference-results.md) lists what they record, and
[Ini files](ini-files.md) the parameters of INET's own modules that the embedded engine honours.

A range is in the parameter's unit and includes both ends. A `volatile` parameter may be a distribution or
depend on the time. What is *fixed* is set in NED, and an ini file cannot change it."""

RESULTS_HEAD = """\
# Scalars and vectors

Every result, under the [NED type](reference.md) that declares it. A type also has the results of the type
that it extends. [Results](results.md) defines the common scalars and the two ledgers.

The module `metrics` records all scalars, over all tunnels and both directions. Those of a protocol, service
or encryptor exist only in a run that has one. Each module records its own vectors, for which the shipped
studies need `'--**.vector-recording=true'`."""

VALIDATION_HEADER = ("Check", "Source", "Expected", "Measured", "Tolerance", "Kind", "Verdict")

#: The part of the validation page that counts its rows.
COUNTS = "counts"

#: The NED properties that declare a result.
RESULT_KINDS = {"scalar": "scalar", "metric": "scalar", "statistic": "vector"}

#: More would squeeze the column of meanings, so they follow the table.
CHOICES_IN_A_CELL = 3

#: A type goes under the first heading for which its kind, an ancestor or an interface is named.
GROUPS = {
    "Networks": {"network"},
    "Nodes": {"module"},
    "Rekeying protocols": {"IRekeyingProtocol", "RekeyingProtocolBase"},
    "Key sources": {"IKeySource", "KeySourceBase"},
    "Traffic and services": {"IApp", "ServiceBase", "UdpSourceBase"},
    "Links": {"channel", "channelinterface"},
    "Other modules": {"simple", "moduleinterface"},
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The empty string if there are no rows."""
    lines = [table_row(cells) for cells in rows]
    return "\n".join([table_row(header), "|" + "---|" * len(header), *lines]) if lines else ""


def table_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"


def code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def escape(text: str) -> str:
    """Keeps code spans, and takes all else as plain text."""
    return re.sub(r"(`[^`]+`)|([\\`*_<\[~$&])", lambda found: found[1] or "\\" + found[2], text)


def page(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block) + "\n"


def is_fixed(ned: NedType, declaration: Declaration) -> bool:
    return any(each.target == declaration.name and not each.is_default for each in ned.assignments)


def results(ned: NedType) -> list[Property]:
    """The scalars, and then the vectors."""
    return [each for kind in RESULT_KINDS for each in ned.properties if each.name == kind]


def says_nothing(comment: str, name: str) -> bool:
    """Whether a comment is missing, a placeholder, or the name over again."""
    words = re.findall(r"[a-z0-9]+", comment.lower())
    told = "".join(word for word in words if word not in ("a", "an", "the"))
    return told in ("", name.lower()) or bool({"todo", "tbd", "fixme", "xxx"} & set(words))


def require_described(ned: NedType) -> None:
    if says_nothing(ned.comment, ned.name):
        raise ned.origin.error(f"{ned.name} has no description", "Say what it is in a // comment above it.")
    for each in ned.declarations:
        if says_nothing(each.comment, each.name) and not is_fixed(ned, each):
            raise each.origin.error(
                f"{each.name} has no description", "Say what it means in a // comment beside or above it."
            )
    for result in results(ned):
        if not result.first("title"):
            raise ned.origin.error(f"@{result.name}[{result.index}] has no title", 'Add title="...".')


def choices(declaration: Declaration) -> list[str]:
    listed = declaration.properties.get("enum")
    return [code(f'"{choice}"') for choice in listed.values.get("", ())] if listed else []


def allowed(declaration: Declaration) -> str:
    if listed := choices(declaration):
        return ", ".join(listed) if len(listed) <= CHOICES_IN_A_CELL else "see below"
    low, high = declaration.setting("min"), declaration.setting("max")
    if low and high:
        return f"{low} to {high}"
    return f"at least {low}" if low else f"at most {high}" if high else ""


def settings(assignments: Iterable[Assignment]) -> str:
    return ", ".join(
        code(f"{each.target} = {each.text}") + ("" if each.is_default else " (fixed)") for each in assignments
    )


@dataclass(frozen=True)
class Reference:
    """The two pages for the types of some NED files."""

    library: Library
    components: dict[str, Component]

    @classmethod
    def of(cls, files: Sequence[Path]) -> "Reference":
        library = Library(files)
        types = sorted((ned for file in files for ned in read_ned(file)), key=lambda ned: ned.name)
        for ned in types:
            require_described(ned)
        return cls(library, {ned.name: found for ned in types if (found := library.get(ned.full_name))})

    def parameters_page(self) -> str:
        groups = self.groups()
        index = [(group, ", ".join(self.link(c.ned.name) for c in each)) for group, each in groups.items()]
        blocks = [NOTICE, PARAMETERS_HEAD, table(("Group", "Types"), index)]
        for group, members in groups.items():
            blocks += [f"## {group}", *(block for member in members for block in self.section(member))]
        return page(blocks)

    def results_page(self) -> str:
        types = [each.ned for members in self.groups().values() for each in members if results(each.ned)]
        blocks = [NOTICE, RESULTS_HEAD]
        for ned in sorted(types, key=lambda ned: ned.name != "Metrics"):
            rows = [
                (code(each.index), RESULT_KINDS[each.name], each.first("unit"), escape(each.first("title")))
                for each in results(ned)
            ]
            blocks += [f"## {ned.name}", table(("Result", "Kind", "Unit", "Title"), rows)]
        return page(blocks)

    def groups(self) -> dict[str, list[Component]]:
        """Within a group the interface comes first, and each type is followed by those that extend it."""

        def group(component: Component) -> str:
            names = {n.rpartition(".")[2] for ned in component.lineage for n in (ned.name, *ned.interfaces)}
            return next(group for group, marks in GROUPS.items() if marks & {component.ned.kind, *names})

        def place(component: Component) -> tuple[bool, list[str]]:
            return not component.ned.kind.endswith("interface"), [ned.name for ned in component.lineage]

        ordered = sorted(self.components.values(), key=place)
        return {name: found for name in GROUPS if (found := [c for c in ordered if group(c) == name])}

    def section(self, component: Component) -> Iterator[str]:
        ned = component.ned
        yield f"### {ned.name}"
        yield self.prose(ned.comment)
        yield " ".join(self.relations(component))
        own = {each.name: each for each in ned.declarations if not is_fixed(ned, each)}
        yield table(
            ("Parameter", "Type", "Unit", "Default", "Range or choices", "Meaning"),
            (self.parameter(component, each) for each in own.values()),
        )
        for each in own.values():
            if len(choices(each)) > CHOICES_IN_A_CELL:
                yield f"{code(each.name)} is one of {', '.join(choices(each))}."
        if others := settings(each for each in ned.assignments if each.target not in own):
            yield f"It sets {others}."
        parts = [(part, part.condition) for part in ned.parts]
        parts += ned.named_channels()
        yield table(("Part", "Type", "Only if", "Settings"), (self.part(*each) for each in parts))

    def relations(self, component: Component) -> Iterator[str]:
        ned = component.ned
        source = ned.origin.file
        if source and source.is_relative_to(project_root()):
            yield f"[`{ned.kind} {ned.full_name}`](../{source.relative_to(project_root()).as_posix()})."
        bases = [each.name for each in reversed(component.lineage[:-1])]
        bases += [component.unknown_base] if component.unknown_base else []
        if bases:
            yield f"It inherits from {' and '.join(map(self.link, bases))}."
        if ned.interfaces:
            yield f"It implements {' and '.join(map(self.link, ned.interfaces))}."
        if ned.kind.endswith("interface"):
            names = sorted(each.ned.name for each in self.library.implementations(ned.name))
            yield f"Its types are {', '.join(map(self.link, names))}." if names else ""
        if names := [each.name for each in reversed(component.lineage) if results(each)]:
            yield f"Results: {', '.join(self.link(name, 'reference-results.md') for name in names)}."

    def parameter(self, component: Component, each: Declaration) -> tuple[str, ...]:
        default = component.assignments.get(each.name)
        return (
            code(each.name),
            f"volatile {each.type}" if each.volatile else each.type,
            each.setting("unit"),
            code(default.text) if default else "*required*",
            allowed(each),
            self.prose(each.comment),
        )

    def part(self, part: Part, condition: str) -> tuple[str, ...]:
        return (
            code(f"{part.name}[{part.size}]" if part.size else part.name),
            ("any " if part.like else "") + self.link(part.type),
            condition and code(condition),
            settings(part.assignments),
        )

    def link(self, name: str, to: str = "") -> str:
        name = name.rpartition(".")[2]
        return f"[{name}]({to}#{name.lower()})" if name in self.components else f"INET's {code(name)}"

    def prose(self, comment: str) -> str:
        """NED's ``~Type`` and the path of a doc page become links."""

        def linked(found: re.Match[str]) -> str:
            return found[1] or (self.link(found[2]) if found[2] else f"[{found[3]}]({found[3]})")

        return re.sub(r"(`[^`]+`)|\\~([A-Z]\w*)|\bdocs/([\w-]+\.md)", linked, escape(comment))


def reference_pages() -> dict[str, str]:
    folders = (*ned_dirs(), project_root() / "examples")
    reference = Reference.of([file for folder in folders for file in sorted(folder.rglob("*.ned"))])
    return {"reference.md": reference.parameters_page(), "reference-results.md": reference.results_page()}


def markers(part: str) -> tuple[str, str]:
    return f"<!-- begin {part}: generated by tools/generate_docs.py -->", f"<!-- end {part} -->"


def validation_page(file: Path, rows: Rows) -> str:
    """The page with new tables between the markers of each study and of the counts. Its prose stays."""
    if problems := surprises(rows):
        raise RekeysimError(f"{problems[0]}. Mend the model, or the check's reason.")
    text = file.read_text(encoding="utf-8")
    studies = dict.fromkeys(study for study, _ in rows)
    for found in re.finditer(r"<!-- begin (\w+): generated", text):
        if found[1] not in (*studies, COUNTS):
            line = text.count("\n", 0, found.start()) + 1
            raise RekeysimError(f"{file}:{line}: no study is named {found[1]}. Remove its tables.")
    shown = []
    for study in studies:
        head, old, tail = split_at(file, text, study)
        checks = [check for name, check in rows if name == study]
        lines = [validation_row(check, old) for check in checks]
        remarks = [(escape(names), escape(note)) for names, note in notes(checks)]
        text = head + page((table(VALIDATION_HEADER, lines), table(("Check", "Note"), remarks))) + tail
        shown += [(kind, verdict) for *_, kind, verdict in lines]
    head, _, tail = split_at(file, text, COUNTS)
    header, *counts = census(shown)
    return head + page([table(header, counts)]) + tail


def split_at(file: Path, text: str, part: str) -> tuple[str, str, str]:
    """The text up to a generated part, that part, and the text after it."""
    begin, end = markers(part)
    head, _, rest = text.partition(begin)
    old, _, tail = rest.partition(end)
    if not text.count(begin) == text.count(end) == rest.count(end) == 1 or "<!--" in old:
        mend = f"Mark it once, with the lines\n{begin}\n{end}"
        raise RekeysimError(f"{file}: the tables of {part} have no clear place. {mend}")
    return f"{head}{begin}\n\n", old, f"\n{end}{tail}"


def validation_row(check: Check, old: str) -> tuple[str, ...]:
    """A check that was skipped keeps the measured value and the verdict that it has in ``old``."""
    name, measured, verdict = escape(check.name), f"{check.measured:.5g}", str(check.verdict)
    if check.skipped:
        lines = (line[2:-2].split(" | ") for line in old.splitlines())
        kept = {cells[0]: cells for cells in lines if len(cells) == len(VALIDATION_HEADER)}
        before = kept.get(table_row([name])[2:-2])
        measured, verdict = (before[3], before[6]) if before else ("", verdict)
    figures = (f"{check.expected:.5g}", measured, f"{check.tolerance:g}")
    return (name, escape(check.citation), *figures, check.kind, verdict)


def publish(pages: dict[str, str], folder: Path, check: bool) -> int:
    """Writes the pages that are stale. With ``check`` it shows how they differ, and gives 1."""
    status = 0
    for name, text in pages.items():
        file = folder / name
        old = file.read_text(encoding="utf-8") if file.exists() else ""
        if old != text and check:
            changes = difflib.unified_diff(old.splitlines(), text.splitlines(), name, "new", lineterm="", n=0)
            print(*changes, f"{file} is stale. Run `{COMMAND}`.", sep="\n")
            status = 1
        elif old != text:
            write_whole({file: text})
            print(f"Wrote {file}")
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and exit 1 if a page is stale")
    parser.add_argument("--only", choices=("reference", "validation"), help="validation runs the model")
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="runs at a time (default: usable cores)")
    args = parser.parse_args(arguments)
    folder = project_root() / "docs"
    try:
        pages = {} if args.only == "validation" else reference_pages()
        if args.only != "reference":
            rows = measure([], "embedded", args.jobs)
            pages["validation.md"] = validation_page(folder / "validation.md", rows)
            for skip in skips(rows):
                print(f"note: {skip} Their measured values stay as they are.", file=sys.stderr)
        return publish(pages, folder, args.check)
    except (RekeysimError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
