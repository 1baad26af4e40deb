"""Parses NED files into declarations. Expressions stay text until they are needed."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from lark import Lark, Token, Tree, UnexpectedInput

from .entries import Origin
from .values import unquote

_STRING = r'"(\\.|[^"\\])*"'
_GRAMMAR = rf"""
start: (package | IMPORT | PROPERTY ";" | type)*
package: "package" DOTTED ";"
type: KIND NAME bases interfaces _body
bases: ("extends" DOTTED ("," DOTTED)*)?
interfaces: ("like" DOTTED ("," DOTTED)*)?
_body: "{{" _PARAMETERS? _item* (_GATES GATE*)? (_SUBMODULES submodule*)? (_CONNECTIONS _link*)? "}}"
_item: property | parameter | assignment
property: PROPERTY ";"
parameter: VOLATILE? TYPE NAME PROPERTY* ("=" VALUE PROPERTY*)? END
assignment: TARGET "=" VALUE ";"
submodule: NAME SIZE? ":" _choice CONDITION? (";" | _block ";"?)
_choice: DOTTED | LIKE "like" DOTTED
_block: "{{" _PARAMETERS? _item* (_GATES GATE*)? "}}"
_link: connection | group
connection: PORT _ARROW (channel _ARROW)? PORT CONDITION? ";"
channel: LABEL? (CHANNEL | LIKE "like" DOTTED) _block? | LABEL? _block
group: LOOP "{{" _link* "}}" ";"?

KIND: /(simple|module|network|channel)(interface)?\b/
IMPORT: /import\s[^;]*;/
TYPE.2: /(bool|int|double|string|xml|object)(?=\s+\w)/
VOLATILE.2: /volatile\b/
_PARAMETERS.3: /parameters\s*:/
_GATES.3: /gates\s*:/
_SUBMODULES.3: /submodules\s*:/
_CONNECTIONS.3: /connections(\s+allowunconnected)?\s*:/
PROPERTY: /@\w+(\[[^\]]*\])?(\s*\(({_STRING}|\([^()]*\)|[^()"])*\))?/
TARGET: /[\w*?][\w*?.$\[\]{{}}]*/
VALUE: /({_STRING}|[^;"@])+/
GATE: /\w({_STRING}|[^;"{{}}])*;/
SIZE: /\[[^\]]*\]/
LIKE: /<({_STRING}|[^"])*?>(?=\s*like\b)/
CONDITION.2: /if\b({_STRING}|[^;"{{])+/
LOOP.2: /(for|if)\b[^{{]+/
_ARROW.2: /<-->|-->|<--/
LABEL.2: /\w+\s*:/
CHANNEL.1: /[\w.]+(?=\s*(\{{|<--|-->))/
PORT: /\w[\w.$]*(\[[^\]]*\][\w.$]*)*(\+\+)?/
END: ";"
DOTTED: /[A-Za-z_][\w.]*/
NAME: /[A-Za-z_]\w*/
COMMENT.4: /\/\/[^\n]*/
SPACE.4: /\s+/
%ignore COMMENT
%ignore SPACE
"""


@dataclass(frozen=True)
class Property:
    """``@name[index](a, b; key=c)``. The values without a key stand under the empty key."""

    name: str
    index: str
    values: Mapping[str, tuple[str, ...]]

    def first(self, key: str = "") -> str:
        return next(iter(self.values.get(key, ())), "")


@dataclass(frozen=True)
class Assignment:
    """``target`` is a parameter's name, or a pattern for the parameters of submodules."""

    target: str
    text: str
    is_default: bool
    origin: Origin

    @cached_property
    def ending(self) -> str:
        """What the name of any parameter that it sets ends in. That rules out most without a match."""
        return re.split(r"\W", self.target)[-1]


@dataclass(frozen=True, eq=False)
class Declaration:
    name: str
    type: str
    volatile: bool
    properties: Mapping[str, Property]
    comment: str
    origin: Origin

    def setting(self, name: str) -> str:
        """The value of a property such as ``unit``, or the empty string."""
        return self.properties[name].first() if name in self.properties else ""


@dataclass(frozen=True)
class Part:
    """A submodule or a named channel. With ``like``, ``type`` is an interface."""

    name: str
    type: str
    like: bool
    size: str
    condition: str
    assignments: tuple[Assignment, ...]
    origin: Origin


@dataclass(frozen=True)
class Wiring:
    """Connections with named channels, each as its two ``module.gate`` and its channel.
    In a loop, ``variable`` runs from ``first`` to ``last``. They exist only if ``condition`` holds."""

    connections: tuple[tuple[tuple[str, ...], Part], ...]
    variable: str = ""
    first: str = "0"
    last: str = "0"
    condition: str = ""


@dataclass(frozen=True)
class NedType:
    """``all_parts_known`` is false if connections with channels were skipped."""

    kind: str
    name: str
    package: str
    bases: tuple[str, ...]
    interfaces: tuple[str, ...]
    properties: tuple[Property, ...]
    declarations: tuple[Declaration, ...]
    assignments: tuple[Assignment, ...]
    parts: tuple[Part, ...]
    wirings: tuple[Wiring, ...]
    all_parts_known: bool
    comment: str
    origin: Origin

    @property
    def full_name(self) -> str:
        return f"{self.package}.{self.name}" if self.package else self.name


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def read_ned(path: Path) -> list[NedType]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        tree = _parser().parse(text)
    except UnicodeDecodeError:
        raise Origin(path).error("the file is not UTF-8", "Save it as UTF-8.") from None
    except UnexpectedInput as error:
        raise Origin(path, max(error.line, 1)).error(
            f"cannot read the NED text at column {error.column}",
            "Check the syntax. Inner types (types:) need a file of their own.",
        ) from None
    source, package, types = _Source(path, text.split("\n")), "", []
    for node in _trees(tree, "package", "type"):
        if node.data == "package":
            package = _tokens(node, "DOTTED")[0]
        else:
            types.append(source.type(node, str(package)))
    return types


def _trees(tree: Tree[Token], *rules: str) -> list[Tree[Token]]:
    return [child for child in tree.children if isinstance(child, Tree) and child.data in rules]


def _tokens(tree: Tree[Token], *kinds: str) -> list[Token]:
    return [child for child in tree.children if isinstance(child, Token) and child.type in kinds]


def _text(tree: Tree[Token], *kinds: str) -> str:
    return "".join(_tokens(tree, *kinds)).strip()


def _property(text: str) -> Property:
    head, _, body = text.partition("(")
    name, _, index = head.strip("@] \n").partition("[")
    values: dict[str, tuple[str, ...]] = {}
    for group in re.finditer(rf'({_STRING}|[^;"])+', body[:-1]):
        keyed = re.match(r"\s*(\w+)\s*=", group[0])
        items = re.finditer(rf'({_STRING}|[^,"])+', group[0][keyed.end() if keyed else 0 :])
        values[keyed[1] if keyed else ""] = tuple(unquote(item[0].strip()) for item in items)
    return Property(name, index, values)


@dataclass(frozen=True)
class _Source:
    path: Path
    lines: list[str]

    def origin(self, token: Token) -> Origin:
        return Origin(self.path, token.line or 0)

    def type(self, node: Tree[Token], package: str) -> NedType:
        kind, name = _tokens(node, "KIND", "NAME")
        bases, interfaces = (tuple(map(str, each.children)) for each in _trees(node, "bases", "interfaces"))
        wirings = [self.wiring(each) for each in _trees(node, "connection", "group")]
        submodules = [self.part(each, _text(each, "NAME")) for each in _trees(node, "submodule")]
        return NedType(
            kind=str(kind),
            name=str(name),
            package=package,
            bases=bases,
            interfaces=interfaces,
            properties=tuple(_property(_text(each, "PROPERTY")) for each in _trees(node, "property")),
            declarations=tuple(self.declaration(each) for each in _trees(node, "parameter")),
            assignments=tuple(self.assignments(node)),
            parts=tuple(submodules),
            wirings=tuple(each for each in wirings if each and each.connections),
            all_parts_known=all(wirings),
            comment=self.comment_above(kind),
            origin=self.origin(kind),
        )

    def declaration(self, node: Tree[Token]) -> Declaration:
        kind, name, end = _tokens(node, "TYPE", "NAME", "END")
        beside = self.lines[(end.line or 1) - 1][end.column :].strip()
        comment = beside[2:].strip() if beside.startswith("//") else self.comment_above(kind)
        properties = {each.name: each for each in map(_property, _tokens(node, "PROPERTY"))}
        volatile = bool(_tokens(node, "VOLATILE"))
        return Declaration(str(name), str(kind), volatile, properties, comment, self.origin(name))

    def comment_above(self, token: Token) -> str:
        comment: list[str] = []
        for line in reversed(self.lines[: (token.line or 1) - 1]):
            if not line.lstrip().startswith("//"):
                break
            comment.insert(0, line.strip()[2:].removeprefix(" "))
        return "\n".join(comment).strip()

    def assignments(self, node: Tree[Token]) -> Iterator[Assignment]:
        for item in _trees(node, "parameter", "assignment"):
            if value := _text(item, "VALUE"):
                (target,) = _tokens(item, "NAME", "TARGET")
                yield _assignment(str(target), value, self.origin(target))

    def part(self, node: Tree[Token], name: str) -> Part:
        (chosen,) = _tokens(node, "DOTTED", "CHANNEL")
        origin, like = self.origin(chosen), _text(node, "LIKE")
        choice = [_assignment("typename", text, origin)] if (text := like[1:-1].strip()) else []
        size, condition = _text(node, "SIZE")[1:-1], _text(node, "CONDITION")[2:].strip()
        return Part(
            name, str(chosen), bool(like), size, condition, (*choice, *self.assignments(node)), origin
        )

    def wiring(self, node: Tree[Token]) -> Wiring | None:
        """None if a channel is unnamed, not between two ``gate++``, or under two loops or conditions."""
        if not any(node.find_data("channel")):
            return Wiring(())
        is_group, head = node.data == "group", _text(node, "LOOP", "CONDITION")
        loop = re.fullmatch(r"for\s+(\w+)\s*=([^,]+?)\.\.([^,]+)", head)
        condition = re.fullmatch(r"if\b((?:(?!,\s*(?:for|if)\b).)+)", head, re.S)
        if (head and not loop and not condition) or _trees(node, "group"):
            return None
        variable, first, last = map(str.strip, loop.groups() if loop else ("", "0", "0"))
        port = rf"\w+(\[{variable}\])?\.\w+\+\+"
        connections = []
        for connection in _trees(node, "connection") if is_group else [node]:
            ports = _tokens(connection, "PORT")
            for channel in _trees(connection, "channel"):
                name = _text(channel, "LABEL").rstrip(": ")
                named = name and _tokens(channel, "DOTTED", "CHANNEL")
                if (
                    not named
                    or (is_group and _tokens(connection, "CONDITION"))
                    or not all(re.fullmatch(port, p) for p in ports)
                ):
                    return None
                connections.append((tuple(p.removesuffix("++") for p in ports), self.part(channel, name)))
        return Wiring(tuple(connections), variable, first, last, condition[1].strip() if condition else "")


def _assignment(target: str, value: str, origin: Origin) -> Assignment:
    default = re.fullmatch(r"default\s*\((.*)\)", value, re.S)
    return Assignment(target, default[1].strip() if default else value, bool(default), origin)
