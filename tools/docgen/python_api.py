"""The page on the Python package, from the signatures and docstrings of its public names."""

import inspect
import re
import types
import typing
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from typing import Any

import rekeysim
from docgen.markup import code, notice, page, prose, table

HEAD = """\
# Python API

The package `rekeysim` runs sweeps and analyses their results, as the [commands](commands.md) do. Its
functions return pandas tables and matplotlib figures. In a clone, start Python as `.venv/bin/python`.
This example runs a short sweep, summarizes it and draws it:

```python
import rekeysim

folder = rekeysim.run("rrp", "Quick")
print(rekeysim.summarize(folder, metrics="goodput"))
rekeysim.plot(folder, "goodput").savefig("goodput.pdf")
```

The names on this page and `rekeysim.__version__` are public, and keep working in later releases. A module
whose name starts with an underscore is internal."""

#: A longer signature gets a line for each parameter.
WIDTH = 80


def python_page() -> str:
    public = [getattr(rekeysim, name) for name in sorted(rekeysim.__all__)]
    functions = [each for each in public if inspect.isfunction(each)]
    returned = (inspect.signature(each).return_annotation for each in functions)
    classes = {e for e in (*public, *returned) if inspect.isclass(e) and e.__module__.startswith("rekeysim.")}
    index = [(f"[{each.__name__}](#{each.__name__})", summary(each)) for each in functions]
    blocks = [notice("the docstrings"), HEAD, table(("Function", "Purpose"), index), "## Functions"]
    for function in functions:
        blocks += [f"### {function.__name__}", signature("rekeysim.", function), described(function)]
        if (result := inspect.signature(function).return_annotation) in classes:
            blocks.append(f"See also the class [{result.__name__}](#class-{result.__name__.lower()}).")
    blocks.append("## Results and errors")
    for each in sorted(classes, key=lambda each: (issubclass(each, Exception), each.__name__)):
        blocks += class_section(each)
    return page(blocks)


def described(item: object) -> str:
    return prose(inspect.getdoc(item) or "")


def summary(item: object) -> str:
    return described(item).split("\n\n")[0]


def class_section(cls: type) -> Iterator[str]:
    yield f"### class {cls.__name__}"
    yield described(cls)
    if issubclass(cls, Exception):
        yield f"Catch it as `rekeysim.{cls.__name__}`. It is a subclass of `{cls.__mro__[1].__name__}`."
    yield table(("Attribute", "Type", "Meaning"), attributes(cls))
    for name, member in vars(cls).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            yield signature(f"{cls.__name__}.", member)
            yield described(member)


def attributes(cls: type) -> Iterator[tuple[str, str, str]]:
    """The fields, each with the ``#:`` comment above it, and then the properties."""
    commented = re.findall(r"((?:^ +#:.*\n)+) +(\w+):", inspect.getsource(cls), re.M)
    comments = {name: " ".join(comment.replace("#:", "").split()) for comment, name in commented}
    for field in fields(cls) if is_dataclass(cls) else ():
        if not field.name.startswith("_"):
            yield code(field.name), code(type_name(field.type)), prose(comments.get(field.name, ""))
    for name, member in vars(cls).items():
        if isinstance(member, property) and member.fget and not name.startswith("_"):
            yield code(name), code(type_name(member.fget.__annotations__["return"])), described(member)


def signature(owner: str, function: Callable[..., Any]) -> str:
    found = inspect.signature(function)
    parts = []
    for each in found.parameters.values():
        if each.kind is each.KEYWORD_ONLY and "*" not in parts:
            parts.append("*")
        if each.name != "self":
            default = "" if each.default is each.empty else f" = {literal(each.default)}"
            parts.append(f"{each.name}: {type_name(each.annotation)}{default}")
    start, end = f"{owner}{function.__name__}(", f") -> {type_name(found.return_annotation)}"
    text = start + ", ".join(parts) + end
    if len(text) > WIDTH:
        text = "\n".join([start, *(f"    {part}," for part in parts), end])
    return f"```python\n{text}\n```"


def type_name(hint: Any) -> str:
    """Without module names, and with aliases written out. Python's own text for a type varies by version."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return " | ".join(map(type_name, arguments))
    if origin is typing.Literal:
        return " | ".join(map(literal, arguments))
    if origin:
        return f"{type_name(origin)}[{', '.join(map(type_name, arguments))}]"
    if isinstance(hint, str):
        return re.sub(r"\b\w+\.(?=\w)", "", hint)
    return {None: "None", types.NoneType: "None", ...: "..."}.get(hint) or str(hint.__name__)


def literal(value: object) -> str:
    return f'"{value}"' if isinstance(value, str) else repr(value)
