"""Refuses what a user's NED types say that the embedded engine would otherwise pass over in silence."""

from collections.abc import Iterator

from .entries import Entry, Fault, Unsupported, blame, suggestion
from .library import INET_STAND_INS
from .modules import Module
from .ned_syntax import Assignment
from .network import Network
from .patterns import matches

# These need no connection, and may stand anywhere.
_FREE_STANDING = ("KeySourceBase", "Metrics", "Ipv4NetworkConfigurator", "LossyChannel")


def check_own_types(network: Network) -> None:
    if not network.library.own_files:
        return
    for module in network.modules:
        _check_type(network, module)
        _check_place(network, module)
    _check_assignments(network)


def _check_type(network: Network, module: Module) -> None:
    for ned in module.component.lineage if module.component else ():
        if not network.library.is_own(ned.origin):
            continue
        with blame(Entry("type", ned.name, ned.origin)):
            needs_class = ned.kind in ("simple", "channel") and not ned.bases
            if needs_class or any(each.name == "class" for each in ned.properties):
                raise Unsupported(f"the C++ class of {ned.name}", "Extend one of rekeysim's types.")
            if ned.wirings and module.parent:
                raise Unsupported("connections inside a module", "Make them in the network itself.")


def _check_place(network: Network, module: Module) -> None:
    if not (module.part and module.component and network.library.is_own(module.part.origin)):
        return
    if module.is_node:
        fits = module.parent is network.modules[0]
    else:
        is_group = all(network.library.is_own(ned.origin) for ned in module.component.lineage)
        fits = is_group or any(map(module.is_a, _FREE_STANDING))
    if not fits:
        with blame(module.entry):
            raise Unsupported(f"a {module.component.ned.name} at {module.relative_path}")


def _own_assignments(network: Network, module: Module) -> Iterator[Assignment]:
    """Those whose targets start at this module."""
    lineage = module.component.lineage if module.component else ()
    for ned in lineage:
        if network.library.is_own(ned.origin):
            yield from ned.assignments
    if module.part and network.library.is_own(module.part.origin):
        yield from module.part.assignments


def _check_assignments(network: Network) -> None:
    """Each must set a parameter that the engine has. INET's types have many that it lacks."""
    starts = {module: list(_own_assignments(network, module)) for module in network.modules}
    unused = {each: module for module, assignments in starts.items() for each in assignments}
    for module in network.modules:
        names = [each.name for each in module.declarations] + ["typename"] * bool(
            module.part and module.part.like
        )
        owner: Module | None = module
        while owner:
            for assignment in filter(unused.__contains__, starts[owner]):
                paths = (f"{module.path}.{name}"[len(owner.path) + 1 :] for name in names)
                if any(
                    path.endswith(assignment.ending) and matches(assignment.target, path) for path in paths
                ):
                    del unused[assignment]
            owner = owner.parent

    # A pattern may be meant for an application or a protocol that this run does not have.
    ours = {each.name for each in network.library.declarations() if each.origin.file != INET_STAND_INS}
    for assignment, module in unused.items():
        target = assignment.target
        if "." in target and (assignment.ending in ours or "app[" in target):
            continue
        hint = suggestion(target, [each.name for each in module.declarations])
        with blame(Entry(target, assignment.text, assignment.origin)):
            if "." in target or module.is_open:
                raise Unsupported(f"a parameter {target} in {module.relative_path or module.path}", hint)
            raise Fault(f"{module.relative_path} has no parameter {target}", hint or "Remove the line.")
