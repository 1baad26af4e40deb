"""Lines of OMNeT++'s result format, version 3."""

import re
from collections.abc import Iterator
from functools import lru_cache

from .entries import split_key
from .iterations import PREDEFINED
from .modules import Parameter
from .network import Network
from .settings import object_option
from .study import Run
from .values import quote, without_quotes

_ATTRIBUTES = sorted(PREDEFINED - {"runid"})
_NEEDS_QUOTES = re.compile(r'["\\\x00-\x20\x7f]|^$')


@lru_cache(maxsize=8192)
def _line(kind: str, *fields: str) -> str:
    return " ".join([kind, *(quote(field) if _NEEDS_QUOTES.search(field) else field for field in fields)])


@lru_cache(maxsize=8192)
def _config(key: str, value: str) -> str:
    is_parameter = split_key(key)[0] and not object_option(key)
    return _line("config", key, value if is_parameter else without_quotes(value))


def header(run: Run, result_dir: str) -> list[str]:
    """The lines that start both result files."""
    variables = {**run.variables, "resultdir": result_dir}
    return [
        "version 3",
        _line("run", variables["runid"]),
        *(_line("attr", name, variables[name]) for name in _ATTRIBUTES),
        # OMNeT++ records an unnamed variable in the attribute iterationvars alone.
        *(_line("itervar", *pair) for pair in sorted(run.itervars.items()) if not pair[0].isdigit()),
        *(_config(entry.key, entry.value) for entry in run.entries),
        "",
    ]


def parameter_records(network: Network) -> Iterator[str]:
    """The ``par`` lines that ``param-recording`` leaves on, with their attributes."""
    parameters = {(each.module, each.declaration.name): each for each in network.parameters()}
    for module in network.modules:
        if module.component and network.settings.enabled(f"{module.path}.typename", "param-recording"):
            yield _line("par", module.path, "typename", quote(module.component.ned.full_name))
        for declaration in module.declarations:
            if network.settings.enabled(f"{module.path}.{declaration.name}", "param-recording"):
                yield from _record(parameters[module, declaration.name])


def _record(parameter: Parameter) -> Iterator[str]:
    declaration, value = parameter.declaration, parameter.value
    text = parameter.source.entry.value if value.code else str(value)
    yield _line("par", parameter.module.path, declaration.name, text)
    for name, each in sorted(declaration.properties.items()):
        if name != "defaultOnly":
            yield _line("attr", name, ",".join(each.values.get("", ())))
