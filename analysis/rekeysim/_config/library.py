"""The project's NED types, with inheritance resolved."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from .._paths import ned_dirs
from .ned_syntax import Assignment, Declaration, NedType, Part, Property, Wiring, read_ned

INET_STAND_INS = Path(__file__).with_name("inet.ned")


@dataclass(frozen=True)
class Component:
    """A type and its ancestors, the oldest first. ``unknown_base`` names one that rekeysim lacks."""

    lineage: tuple[NedType, ...]
    unknown_base: str

    @property
    def ned(self) -> NedType:
        return self.lineage[-1]

    @cached_property
    def is_open(self) -> bool:
        """Whether the real type has parameters or submodules that rekeysim does not know."""
        return bool(self.unknown_base) or any(
            ned.origin.file == INET_STAND_INS or not ned.all_parts_known for ned in self.lineage
        )

    @cached_property
    def declarations(self) -> Mapping[str, Declaration]:
        return {each.name: each for ned in self.lineage for each in ned.declarations}

    @cached_property
    def assignments(self) -> Mapping[str, Assignment]:
        """The last assignment to each of the type's own parameters."""
        return {
            each.target: each for ned in self.lineage for each in ned.assignments if "." not in each.target
        }

    @cached_property
    def patterns(self) -> tuple[Assignment, ...]:
        """Assignments to the parameters of submodules, in precedence order."""
        return tuple(each for ned in reversed(self.lineage) for each in ned.assignments if "." in each.target)

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        return tuple(part for ned in self.lineage for part in ned.parts)

    @cached_property
    def wirings(self) -> tuple[Wiring, ...]:
        return tuple(wiring for ned in self.lineage for wiring in ned.wirings)

    def properties(self, name: str) -> list[Property]:
        """The properties of this name, one for each index."""
        return list({p.index: p for ned in self.lineage for p in ned.properties if p.name == name}.values())

    def setting(self, name: str) -> str:
        return next((each.first() for each in self.properties(name)), "")


class Library:
    """NED types by full and by simple name. No two of the project's types share a simple name."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._types: dict[str, NedType] = {}
        for ned in (ned for file in (INET_STAND_INS, *files) for ned in read_ned(file)):
            if other := self._types.get(ned.name):
                raise ned.origin.error(f"{ned.name} is also defined at {other.origin}", "Rename one.")
            self._types[ned.name] = self._types[ned.full_name] = ned
        self._components = {name: self._component(ned) for name, ned in self._types.items()}

    def get(self, name: str) -> Component | None:
        return self._components.get(name)

    def networks(self) -> list[str]:
        return sorted({ned.full_name for ned in self._types.values() if ned.kind == "network"})

    @cached_property
    def optional_parts(self) -> Mapping[str, str]:
        """The submodules and channels that a network has only on a condition, each with that condition."""
        networks = [ned for ned in self._types.values() if ned.kind == "network"]
        conditions = [(part.name, part.condition) for ned in networks for part in ned.parts]
        for wiring in (wiring for ned in networks for wiring in ned.wirings):
            conditions += [(channel.name, wiring.condition) for _, channel in wiring.connections]
        return {name: condition for name, condition in conditions if condition}

    @cached_property
    def drawn_once(self) -> frozenset[str]:
        """The names of the parameters that are drawn once a run, against what users may expect."""
        declarations = (each for ned in self._types.values() for each in ned.declarations)
        return frozenset(each.name for each in declarations if each.setting("drawnOnce"))

    def implementations(self, interface: str) -> list[Component]:
        """The types that can stand where a submodule is ``like`` this interface."""
        return [
            component
            for name, component in self._components.items()
            if name == component.ned.name and self.implements(component, interface)
        ]

    def implements(self, component: Component, interface: str) -> bool:
        waiting = [name for ned in component.lineage for name in ned.interfaces]
        seen = set()
        while waiting:
            name = waiting.pop().rpartition(".")[2]
            if name not in seen and name in self._types:
                waiting += self._types[name].bases
            seen.add(name)
        return interface.rpartition(".")[2] in seen

    def _component(self, ned: NedType) -> Component:
        lineage = [ned]
        while lineage[0].bases:
            base = self._types.get(lineage[0].bases[0])
            if base is None:
                return Component(tuple(lineage), lineage[0].bases[0])
            if any(base is each for each in lineage):
                raise ned.origin.error(f"{base.name} extends itself", "Remove one extends.")
            lineage.insert(0, base)
        return Component(tuple(lineage), "")


@cache
def project_library() -> Library:
    return Library(file for folder in ned_dirs() for file in sorted(folder.rglob("*.ned")))
