"""The pages on parameters and on results, from the NED files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from docgen.markup import code, escape, link_pages, notice, page, table
from docgen.ned_checks import RESULT_KINDS, is_fixed, require_described, results
from rekeysim._config.library import Component, Library
from rekeysim._config.ned_syntax import Assignment, Declaration, Part, read_ned
from rekeysim._paths import ned_dirs, project_root

NOTICE = notice("the NED files")

PARAMETERS_HEAD = """\
# Modules and parameters

A simulated network is built from modules, which are described in OMNeT++'s network description language, NED.
This page lists every module type that rekeysim ships, with the parameters that you can set. For example,
this line of an [ini file](ini-files.md) sets a parameter of [RapidRekeying](#rapidrekeying) at both ends of a
tunnel:

```ini
**.rekeying.keyInterval = 50ms
```

- A type also has the parameters of the types that it inherits from, so follow those links too.
- Write a value with its unit. A range is given in the parameter's unit, and includes both ends.
- A `volatile` parameter is read anew at each use, so it can be a distribution or depend on the time.
- A setting that is marked *fixed* is made in NED, and an ini file cannot change it.

[Scalars and vectors](scalars.md) lists what the modules record, and the [glossary](../glossary.md) explains
the abbreviations."""

RESULTS_HEAD = """\
# Scalars and vectors

A run records two kinds of result. A *scalar* is one number for the whole run, such as `goodput`. A *vector*
is a series of values over time, such as the level of a key store. This page lists the names of all results,
each under the [module type](parameters.md) that declares it. A type also has the results of the types that
it inherits from. [Metrics](metrics.md) defines the common scalars exactly.

In the result files, all scalars belong to the module `metrics`, and cover all tunnels and both directions.
The scalars of a protocol, service or encryptor appear only in runs that have one.

Each module records its own vectors. The shipped studies turn vectors off, so ask for them when you run one:

```sh
rekeysim run rrp -c Quick '--**.vector-recording=true'
```"""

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
            yield f"`{ned.full_name}` is defined in `{source.relative_to(project_root()).as_posix()}`."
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
            yield f"Results: {', '.join(self.link(name, 'scalars.md') for name in names)}."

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
        text = link_pages(escape(comment))
        return re.sub(r"(`[^`]+`)|\\~([A-Z]\w*)", lambda found: found[1] or self.link(found[2]), text)


def ned_pages() -> dict[str, str]:
    folders = (*ned_dirs(), project_root() / "examples")
    reference = Reference.of([file for folder in folders for file in sorted(folder.rglob("*.ned"))])
    return {"parameters.md": reference.parameters_page(), "scalars.md": reference.results_page()}
