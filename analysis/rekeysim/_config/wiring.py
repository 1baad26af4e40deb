"""Unrolls the loops and conditions of a network's connections."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NoReturn

from .entries import Entry, Fault, Unsupported
from .ned_syntax import Connection, Loop, Wiring
from .values import Kind

MAX_LOOP_STEPS = 1_000_000
_PORT = re.compile(r"(\w+)(?:\[(.*?)\])?\.(\w+)(?:\[(.*)\]|\s*(\+\+))?", re.S)

Variables = Mapping[str, int]


@dataclass(frozen=True)
class End:
    """A gate of a submodule such as ``spoke[2]``. ``is_named`` if the NED text gives its index."""

    module: str
    gate: str
    index: int | None
    is_named: bool

    @property
    def output(self) -> str:
        """The half of the gate behind which OMNeT++ puts the channel."""
        return f"{self.module}.{self.gate}$o" + ("" if self.index is None else f"[{self.index}]")


@dataclass(frozen=True)
class Link:
    """One two-way connection, with the values that the loops around it had."""

    ends: tuple[End, End]
    connection: Connection
    variables: Variables


@dataclass
class Unroller:
    """``number`` evaluates an expression of the network, and ``fail`` reports a fault."""

    number: Callable[[Entry, Kind, Variables], int]
    fail: Callable[[Entry, Fault], NoReturn]
    _steps: int = 0
    _used: defaultdict[tuple[str, str], set[int]] = field(default_factory=lambda: defaultdict(set))
    _first_free: dict[tuple[str, str], int] = field(default_factory=dict)

    def links(self, items: Iterable[Wiring | Connection], variables: Variables) -> Iterator[Link]:
        for item in items:
            if isinstance(item, Wiring):
                for inner in self._turns(item, item.guards, variables):
                    yield from self.links(item.items, inner)
            elif not item.is_two_way:
                self.fail(item.entry, Unsupported("one-way connections", "Write <-->."))
            else:
                left, right = (self._end(item, port, variables) for port in item.ports)
                yield Link((left, right), item, variables)

    def _turns(self, wiring: Wiring, guards: Sequence[Loop | str], known: Variables) -> Iterator[Variables]:
        if not guards:
            yield known
        elif isinstance(guard := guards[0], str):
            if self.number(Entry("the condition", guard, wiring.origin), "bool", known):
                yield from self._turns(wiring, guards[1:], known)
        else:
            ends = [Entry(f"the loop over {guard.variable}", end, wiring.origin) for end in guard.ends]
            first, last = (self.number(end, "int", known) for end in ends)
            self._steps += max(0, last - first + 1)
            if self._steps > MAX_LOOP_STEPS:
                self.fail(ends[1], Unsupported(f"time for over {MAX_LOOP_STEPS:,} loop steps", "Use fewer."))
            for value in range(first, last + 1):
                yield from self._turns(wiring, guards[1:], {**known, guard.variable: value})

    def _end(self, connection: Connection, port: str, variables: Variables) -> End:
        parts = _PORT.fullmatch(port)
        if parts is None:
            self.fail(connection.entry, Unsupported(f"the gate {port}", "Write node.pppg++."))
        module, element, gate, named, takes_next = parts.groups()

        def number(text: str) -> int:
            return self.number(Entry(f"the index in {port}", text, connection.entry.origin), "int", variables)

        module += f"[{number(element)}]" if element else ""
        if not named and not takes_next:
            return End(module, gate, None, False)
        used = self._used[module, gate]
        if named:
            if (index := number(named)) in used:
                self.fail(connection.entry, Fault(f"{module}.{gate}[{index}] is taken", f"Write {gate}++."))
        else:
            index = self._first_free.get((module, gate), 0)
            while index in used:
                index += 1
            self._first_free[module, gate] = index
        used.add(index)
        return End(module, gate, index, bool(named))
