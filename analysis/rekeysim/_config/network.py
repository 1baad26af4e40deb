"""Builds a run's modules from the NED types and the ini entries, with OMNeT++'s precedence."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from itertools import dropwhile, product
from pathlib import Path
from typing import NoReturn, cast, get_args

from . import values
from .entries import Entry, Fault, Origin, Unsupported, shown, split_key, suggestion
from .expressions import evaluate
from .library import INET_STAND_INS, Component, project_library
from .limits import self_contained_value, within_limits
from .ned_syntax import Assignment, Declaration, Part
from .patterns import matches
from .settings import Settings
from .study import Run
from .values import Kind, Value

_MAX_MODULES = 50_000
_MAX_FILE_MB = 100
_KINDS = get_args(Kind)


@dataclass(frozen=True, eq=False)
class Module:
    """A module or channel. ``component`` is None for a type that only INET knows."""

    path: str
    component: Component | None
    parent: "Module | None" = None
    part: Part | None = None
    index: int | None = None

    @property
    def relative_path(self) -> str:
        return self.path.partition(".")[2]

    @property
    def declarations(self) -> list[Declaration]:
        return list(self.component.declarations.values()) if self.component else []

    @property
    def is_open(self) -> bool:
        return self.component is None or self.component.is_open


@dataclass(frozen=True)
class Source:
    """The text that gives a value. Bare names in it belong to ``scope``, and ``this`` is ``owner``."""

    entry: Entry
    scope: Module
    owner: Module
    fixed: bool = False


@dataclass(frozen=True)
class Parameter:
    module: Module
    declaration: Declaration
    source: Source
    value: Value


class _Unknowable(Exception):
    """On INET, a value that rekeysim cannot work out. It is left to OMNeT++."""


@dataclass(eq=False)
class Network:
    """The modules of one parameter point. Parameters are evaluated when first asked for."""

    settings: Settings
    embedded: bool
    origin: Origin
    modules: list[Module] = field(default_factory=list)
    _parameters: dict[tuple[str, str], Parameter] = field(default_factory=dict)
    _gate_sizes: Counter[str] = field(default_factory=Counter)
    _evaluating: dict[tuple[str, str], Entry] = field(default_factory=dict)
    _files: dict[Path, bytes] = field(default_factory=dict)

    def parameters(self) -> list[Parameter]:
        """All parameters that can be worked out, each after those that it refers to."""
        for module in self.modules:
            for declaration in module.declarations:
                if (module.path, declaration.name) not in self._parameters:
                    with suppress(_Unknowable):
                        self._parameter(module, declaration)
        return list(self._parameters.values())

    def is_read_again(self, module: Module, declaration: Declaration) -> bool:
        """Whether the module reads a parameter during the run, and not only at its start."""
        if module.component and (switch := declaration.setting("volatileIf")):
            value = self._parameter(module, module.component.declarations[switch]).value
            return bool(value.code or value.number)
        return declaration.volatile and "drawnOnce" not in declaration.properties

    def is_stale(self) -> bool:
        """Whether a file that a parameter was read from has changed since."""
        return any(not path.is_file() or path.read_bytes() != data for path, data in self._files.items())

    @cached_property
    def streams(self) -> dict[Module, int]:
        """The random stream that each module's ``rng-0`` maps to."""
        streams = dict.fromkeys(self.modules, 0)
        for module in self.modules:
            if entry := self.settings.first(module.path, "rng-0"):
                with suppress(_Unknowable):
                    streams[module] = int(self._constant(Source(entry, module, module), "int").number)
        return streams

    def check_streams(self, count: int) -> None:
        for module, stream in self.streams.items():
            if not 0 <= stream < count and (entry := self.settings.first(module.path, "rng-0")):
                mend = f"Raise num-rngs, or choose a stream from 0 to {count - 1}."
                self._fail(entry, Fault(f"there is no stream {stream}, because num-rngs is {count}", mend))

    def source(self, module: Module, name: str) -> Source | None:
        """A NED assignment beats the ini file, which beats a NED default."""
        ned = self.ned_source(module, name)
        entry = self.settings.first(module.path, name)
        wants_default = entry and entry.value in ("default", "") and name != "typename"
        if entry is None or wants_default or (ned and ned.fixed):
            return ned
        return Source(entry, module, module)

    def ned_source(self, module: Module, name: str) -> Source | None:
        """The innermost fixed assignment, or else the outermost default."""
        found = None
        for assignment, scope, owner in _ned_assignments(module, name):
            entry = Entry(assignment.target, assignment.text, assignment.origin)
            found = Source(entry, scope, owner, fixed=not assignment.is_default)
            if found.fixed:
                break
        return found

    def add(self, module: Module) -> None:
        self.modules.append(module)
        if module.component is None:
            return
        ned = module.component.ned
        if self.embedded and (module.component.unknown_base or not ned.all_parts_known):
            self._fail(Entry("type", ned.name, ned.origin), Unsupported(f"all that {ned.name} is made of"))
        channels: list[Part] = []
        with suppress(_Unknowable):
            channels += self._channels(module, module.component)
        for part in (*module.component.parts, *channels):
            try:
                for child in self._children(module, part):
                    self.add(self._typed(child, part))
            except _Unknowable:
                self.modules.append(Module(f"{module.path}.{part.name}", None, module, part))

    def _channels(self, parent: Module, component: Component) -> Iterator[Part]:
        """A two-way connection has a channel behind the output half of each of its gates."""
        for wiring in component.wirings:
            part = wiring.connections[0][1]
            if not self._holds(parent, part, wiring.condition):
                continue
            first, last = (
                self._own(parent, part, "the loop of", end, "int") for end in (wiring.first, wiring.last)
            )
            for index, (ports, channel) in product(range(first, last + 1), wiring.connections):
                for port in ports:
                    gate = port.replace(f"[{wiring.variable}]", f"[{index}]")
                    path = f"{parent.path}.{gate}"
                    yield replace(channel, name=f"{gate}$o[{self._gate_sizes[path]}].{channel.name}")
                    self._gate_sizes[path] += 1

    def _own(self, parent: Module, part: Part, what: str, text: str, kind: Kind) -> int:
        entry = Entry(f"{what} {part.name}", text, part.origin)
        return int(self._constant(Source(entry, parent, parent), kind).number)

    def _holds(self, parent: Module, part: Part, condition: str) -> bool:
        return not condition or bool(self._own(parent, part, "the condition of", condition, "bool"))

    def _children(self, parent: Module, part: Part) -> Iterator[Module]:
        path = f"{parent.path}.{part.name}"
        if not self._holds(parent, part, part.condition):
            return
        if not part.size:
            yield Module(path, None, parent, part)
            return
        if gate := re.fullmatch(r"sizeof\((\w+)\)", part.size):
            size = self._gate_sizes[f"{parent.path}.{gate[1]}"]
        else:
            size = self._own(parent, part, "the size of", part.size, "int")
        if len(self.modules) + size > _MAX_MODULES:
            entry = self.settings.first(parent.path, part.size) or Entry(part.name, part.size, part.origin)
            self._fail(entry, Unsupported(f"room for over {_MAX_MODULES:,} modules", "Use fewer."))
        for index in range(size):
            yield Module(f"{path}[{index}]", None, parent, part, index)

    def _typed(self, module: Module, part: Part) -> Module:
        library = project_library()
        if not part.like:
            component = library.get(part.type)
            if component is None and self.embedded:
                self._fail(Entry(part.name, part.type, part.origin), Unsupported(f"the type {part.type}"))
            return replace(module, component=component)
        source = self.source(module, "typename")
        if source is None:
            example = next(iter(_choices(part)), "Type")
            raise self._origin_of_size(module).error(
                f"{module.relative_path} has no type",
                f'Add a line such as *.{module.relative_path}.typename = "{example}".',
            )
        name = source.entry.value
        # In an ini file typename is an option, whose value is an expression only if it starts with a quote.
        if name.startswith('"') or source.entry not in self.settings.entries:
            name = self._constant(source, "string").text
        component = library.get(name)
        if component and not library.implements(component, part.type):
            mend = f"Write one of: {', '.join(_choices(part))}."
            self._fail(source.entry, Fault(f"{name} cannot stand at {module.relative_path}", mend))
        if self.embedded and component is None:
            hint = suggestion(name, _choices(part), f"Write one of: {', '.join(_choices(part))}.")
            self._fail(source.entry, Unsupported(f'the module type "{name}"', hint))
        return replace(module, component=component)

    def _origin_of_size(self, module: Module) -> Origin:
        size = module.parent and module.part and self.settings.first(module.parent.path, module.part.size)
        return size.origin if size else self.origin

    def _parameter(self, module: Module, declaration: Declaration) -> Parameter:
        key = (module.path, declaration.name)
        if key in self._parameters:
            return self._parameters[key]
        source = self.source(module, declaration.name)
        if source is None:
            name = f"{module.relative_path}.{declaration.name}".lstrip(".")
            blamed = self.settings.first(*key) or self.settings.first(module.path, "typename")
            raise (blamed.origin if blamed else self.origin).error(
                f"{name} has no value and no default", f"Add a line *.{name} = VALUE."
            )
        if key in self._evaluating:
            cycle = [self._evaluating[each] for each in dropwhile(key.__ne__, self._evaluating)]
            entry = next((each for each in cycle if each in self.settings.entries), cycle[0])
            self._fail(entry, Fault("the value depends on itself", "Give one of the parameters a value."))
        self._evaluating[key] = source.entry
        try:
            value = self._value(source, declaration)
            if "simTime" in value.code.split():
                self._check_read_again(module, declaration)
            if self.embedded and "defaultOnly" in declaration.properties:
                self._check_default(module, declaration, value)
        except Fault as fault:
            self._fail(source.entry, fault)
        finally:
            del self._evaluating[key]
        self._parameters[key] = Parameter(module, declaration, source, value)
        return self._parameters[key]

    def _value(self, source: Source, declaration: Declaration) -> Value:
        if declaration.type not in _KINDS:
            raise Unsupported(f"parameters of type {declaration.type}")
        if source.entry.value == "ask":
            raise Fault("a sweep cannot ask for a value", "Write the value.")
        limited = self.embedded or declaration.origin.file != INET_STAND_INS
        if limited and (value := self_contained_value(source.entry.value, declaration)):
            return value
        value = self._evaluate(source, cast(Kind, declaration.type), declaration.setting("unit"))
        if not limited:
            return value
        try:
            return within_limits(value, declaration)
        except Fault as fault:
            if declaration.origin.file != INET_STAND_INS:
                raise
            raise Fault(
                f"{fault.cause} on the embedded engine", f"{fault.mend} Or use --engine inet."
            ) from None

    def _check_read_again(self, module: Module, declaration: Declaration) -> None:
        if not self.is_read_again(module, declaration):
            switch = declaration.setting("volatileIf")
            raise Fault(
                f"{declaration.name} is read once, at the start, so simTime() is always 0s",
                f"Set {switch} = true." if switch else "Write a value that does not depend on time.",
            )

    def _check_default(self, module: Module, declaration: Declaration, value: Value) -> None:
        ned = self.ned_source(module, declaration.name)
        if ned and value != (default := self._value(ned, declaration)):
            raise Unsupported(f"a {declaration.name} other than {default}")

    def _constant(self, source: Source, kind: Kind) -> Value:
        try:
            value = self._evaluate(source, kind, "")
            if value.code:
                raise Unsupported("a network whose shape is random")
        except Fault as fault:
            self._fail(source.entry, fault)
        return value

    def _evaluate(self, source: Source, kind: Kind, unit: str) -> Value:
        text = source.entry.value
        try:
            value = evaluate(text, partial(self._lookup, source), partial(self._read, source))
            return values.cast(value, kind, unit)
        except Fault as fault:
            if per_second := re.search(r"[\d\s]([kMGT]?)(?:b|bit)/s\b", text):
                raise Fault("OMNeT++ has no such unit", f"Write {per_second[1]}bps.") from fault
            if kind != "string" or not text.isascii() or re.search(r"""["'(]|^(this|parent)\.""", text):
                raise
            raise Fault("a string needs quotes", f"Write {values.quote(text)}.") from fault

    def _read(self, source: Source, name: str) -> str:
        file = source.entry.origin.file
        path = (file.parent if file else Path.cwd()) / name
        try:
            if path.stat().st_size > _MAX_FILE_MB * 10**6:
                raise Fault(f"{path} is over the limit of {_MAX_FILE_MB} MB", "Thin it out, or cut it short.")
            self._files[path] = path.read_bytes()
        except OSError as error:
            mend = "Give the path from the folder of the file that holds this line."
            raise Fault(f"{path} cannot be read ({error.strerror})", mend) from None
        return io.TextIOWrapper(io.BytesIO(self._files[path]), "utf-8", errors="replace").read()

    def _lookup(self, source: Source, name: str) -> Value:
        if name in ("index", "parentIndex()"):
            element = source.owner if name == "index" else source.owner.parent or source.owner
            if element.index is None:
                raise Fault(
                    f"{element.relative_path or element.path} is not in a vector", f"Do without {name}."
                )
            return values.integer(element.index)
        qualifier, _, simple = name.rpartition(".")
        module = {"": source.scope, "this": source.owner, "parent": source.owner.parent}.get(qualifier)
        if module is None or name == "typename":
            raise Unsupported(f"the reference {name}", "Refer to this.NAME or parent.NAME.")
        known = module.component.declarations if module.component else {}
        if simple not in known:
            hint = suggestion(simple, [*known, "true", "false"])
            if module.is_open and not (hint and not qualifier):
                raise Unsupported(f"a parameter {simple} in {module.relative_path}", hint)
            raise Fault(f"{module.relative_path} has no parameter {simple}", hint or "Write a value.")
        parameter = self._parameter(module, known[simple])
        if not parameter.value.code:
            return parameter.value
        # Two references to one draw are not independent, so the span is no longer certain.
        return replace(parameter.value, code=f"@{module.relative_path}:{simple}", span=None)

    def _fail(self, entry: Entry, fault: Fault) -> NoReturn:
        if isinstance(fault, Unsupported) and not self.embedded:
            raise _Unknowable
        raise entry.origin.error(f"{shown(entry)}: {fault.cause}", fault.mend) from None


def _choices(part: Part) -> list[str]:
    """The types for a submodule, those made for its very interface first."""
    found = project_library().implementations(part.type)
    direct = [each for each in found if part.type in each.ned.interfaces]
    return [each.ned.name for each in direct or found]


def _ned_assignments(module: Module, name: str) -> Iterator[tuple[Assignment, Module, Module]]:
    """What NED assigns to a parameter, from the inside out, each with its scope and its owner."""
    if module.component and name in module.component.assignments:
        yield module.component.assignments[name], module, module
    inner = module
    while inner.parent and inner.part and inner.parent.component:
        outer = inner.parent
        for assignments, owner in ((inner.part.assignments, inner), (inner.parent.component.patterns, outer)):
            for assignment in assignments:
                if name.endswith(assignment.ending) and matches(
                    assignment.target, f"{module.path}.{name}"[len(owner.path) + 1 :]
                ):
                    # The <...> of a submodule is evaluated before that submodule exists.
                    yield assignment, outer if assignment.target == "typename" else owner, owner
                    break
        inner = outer


def object_entries(run: Run) -> tuple[Entry, ...]:
    return tuple(entry for entry in run.entries if split_key(entry.key)[0])


def network_of(run: Run, embedded: bool, entries: tuple[Entry, ...] | None = None) -> Network | None:
    """A run's network, or None on INET if the network is not the project's."""
    entry = run.option_entry("network")
    if entry is None:
        mend = f"Add a line such as network = {project_library().networks()[0]}."
        raise run.study.section.origin.error(f"config {run.study.config} names no network", mend)
    name, library = run.variables["network"], project_library()
    component = library.get(name)
    if component and component.ned.kind == "network":
        if embedded and (feature := component.setting("inetOnly")):
            lack = Unsupported(f"{feature}, which the network {component.ned.name} needs")
            raise entry.origin.error(lack.cause, lack.mend)
        # OMNeT++ finds a simple name only in the package of the ini file's folder.
        home = component.ned.origin.file
        if name == component.ned.full_name or (home and home.parent.samefile(run.study.ini_path.parent)):
            entries = object_entries(run) if entries is None else entries
            build = partial(_build, name, entries, embedded, run.study.section.origin)
            if not (network := build()).is_stale():
                return network
            _build.cache_clear()
            return build()
    if not embedded and not name.startswith("rekeysim."):
        return None
    names = library.networks()
    same = [each for each in names if each.endswith(f".{name}")]
    hint = suggestion(same[0] if same else name, names, f"Write one of: {', '.join(names)}.")
    fault = (
        Unsupported(f"the network {name}", hint) if embedded else Fault(f"there is no network {name}", hint)
    )
    raise entry.origin.error(fault.cause, fault.mend)


@lru_cache(maxsize=1024)
def _build(name: str, entries: tuple[Entry, ...], embedded: bool, origin: Origin) -> Network:
    network = Network(Settings(entries), embedded, origin)
    network.add(Module(name.rpartition(".")[2], project_library().get(name)))
    return network
