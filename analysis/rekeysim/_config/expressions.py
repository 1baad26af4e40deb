"""Evaluates expressions as far as is possible before a run."""

from collections.abc import Callable
from functools import lru_cache

from . import functions, operators
from .entries import Fault, Unsupported
from .syntax import Node, parse
from .values import Kind, Value, cast, require

Names = Callable[[str], Value]
Reader = Callable[[str], str]
_OF_THE_MODULE = ("parentIndex", "tunnelsToPeer", "earlierTunnelsToPeer")


def evaluate(text: str, names: Names, read: Reader | None = None) -> Value:
    """The value of an expression. ``names`` gives the values of its names, and ``read`` its files."""
    return _evaluate(parse(text), names, read)


@lru_cache(maxsize=8192)
def evaluate_constant(text: str, kind: Kind | None = None, unit: str = "") -> Value:
    """The value of an expression that has no names and draws no random numbers."""
    value = evaluate(text, _no_names)
    if value.code:
        raise Fault("a random or changing value stands where a constant is needed", "Write a constant.")
    return cast(value, kind, unit) if kind else value


def _no_names(name: str) -> Value:
    raise Fault(
        f"{name} has no value here",
        "Write true or false in lower case, a string in double quotes, and a variable with its $.",
    )


def _evaluate(node: Node, names: Names, read: Reader | None) -> Value:
    if node.value is not None:
        return node.value
    if node.operands is None:
        return names(node.name)
    if node.name == "[]":
        raise Unsupported("arrays, objects, indexing and methods in expressions")
    if node.name in _OF_THE_MODULE and not node.operands:
        return names(f"{node.name}()")
    if node.name == "sizeof" and len(node.operands) == 1 and node.operands[0].operands is None:
        return names(f"sizeof({node.operands[0].name})")
    if node.name == "readFile" and read:
        # A sweep notices an edited file only if the line spells out its name.
        name = node.operands[0].value if len(node.operands) == 1 else None
        if name is None or name.kind != "string":
            raise Unsupported("readFile() of anything but a name in quotes")
        return Value("string", text=read(name.text))
    if node.name.isidentifier():
        functions.check_call(node.name, len(node.operands))
        return functions.call(node.name, [_evaluate(operand, names, read) for operand in node.operands])
    first = _evaluate(node.operands[0], names, read)
    if node.name in ("?", "&&", "||") and not require(first, "bool").code:
        # Like OMNeT++, do not look at an operand that cannot matter.
        if node.name == "?":
            return _evaluate(node.operands[1 if first.number else 2], names, read)
        if bool(first.number) == (node.name == "||"):
            return first
    rest = [_evaluate(operand, names, read) for operand in node.operands[1:]]
    if node.name == "?":
        return operators.choice(first, *rest)
    return operators.binary(node.name, first, *rest) if rest else operators.unary(node.name, first)
