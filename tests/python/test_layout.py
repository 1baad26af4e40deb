"""The core's includes run downward, as CONTRIBUTING.md describes, and so do the package's imports."""

import ast
import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import PurePosixPath

import pytest

from manual import ROOT

CORE = ROOT / "src/rekeysim/core"
# A room may include those before it. The last is the top of the core, with the catalogue.
ROOMS = ["base", "io", "crypto", "metrics", "traffic", "keys", "ipsec", "transport", "protocols", ""]
EXTENSION_POINTS = {f"protocols/ike/{name}.h" for name in ("extensions", "ikev2", "standard_data_plane")}

INCLUDES = [
    (PurePosixPath(file.relative_to(CORE)), PurePosixPath(name))
    for file in CORE.rglob("*.*")
    for name in re.findall(r'#include "rekeysim/(?:core/)?(.*)"', file.read_text())
]


def height(file):
    return ROOMS.index(file.parts[0] if len(file.parts) > 1 else "")


def protocol_of(file):
    return file.parts[1] if file.parts[0] == "protocols" and len(file.parts) > 2 else None


def test_no_include_runs_upward():
    assert len(INCLUDES) > 100
    assert [(user, used) for user, used in INCLUDES if height(used) > height(user)] == []


def test_only_the_extensions_of_ike_include_another_protocol():
    foreign = [
        (user, used)
        for user, used in INCLUDES
        if user.parts[0] == "protocols" and protocol_of(used) not in (None, protocol_of(user))
    ]
    assert {protocol_of(user) for user, _ in foreign} == {"ipseq", "ppk"}
    assert {str(used) for _, used in foreign} == EXTENSION_POINTS


def test_no_protocol_sees_more_of_the_keys_than_its_manager():
    seen = {used.name for user, used in INCLUDES if user.parts[0] == "protocols" and used.parts[0] == "keys"}
    assert seen == {"key_manager.h", "key_feed.h"}


def imports():
    """Each module of the package with each that it imports, within functions and for type checks too."""
    paths = {file: file.relative_to(ROOT / "analysis") for file in (ROOT / "analysis/rekeysim").rglob("*.py")}
    names = {file: ".".join(p.with_suffix("").parts).removesuffix(".__init__") for file, p in paths.items()}
    for file, user in names.items():
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from ((user, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name(
                    "." * node.level + (node.module or ""), ".".join(paths[file].parent.parts)
                )
                for name in (f"{base}.{alias.name}" for alias in node.names):
                    yield user, name if name in names.values() else base


@pytest.mark.parametrize("depth", [2, None], ids=["packages", "modules"])
def test_the_imports_have_no_cycle(depth):
    graph = TopologicalSorter()
    for pair in imports():
        user, used = (".".join(name.split(".")[:depth]) for name in pair)
        if user != used:
            graph.add(user, used)
    order = list(graph.static_order())
    assert order.index("rekeysim._errors") < order.index("rekeysim._cli")
