"""Finds keys that match nothing, which OMNeT++ would ignore in silence."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache, partial

from .._errors import RekeysimError
from .design import ColumnOrigin
from .entries import Entry, nearest, split_key
from .expressions import evaluate_constant
from .library import project_library
from .lookup import network_of, object_entries
from .modules import Module
from .network import Network
from .options import SWITCHES
from .patterns import matches
from .scalars import declared_scalars, direction_modules
from .settings import applies, object_option
from .study import Run, Study

Target = tuple[str, str]


def check_network_keys(runs: Sequence[Run], networks: Sequence[Network]) -> None:
    """Refuses a key that sets nothing in any of the networks, or only what NED has fixed."""
    run, first = runs[0], networks[0]
    shapes = list({_shape(network): network for network in networks}.values())
    for entry in first.settings.entries:
        if not _is_checked(entry, first.embedded) or _maps_absent_modules(entry, _owners(first)):
            continue
        if _records_all_of_a_module(entry, first):
            continue
        hits = [(n, module, name) for n in shapes for module, name in _hits(n, entry.key)]
        if first.embedded or not _may_reach_inet(first, entry.key):
            _refuse_if_fixed(entry, hits)
        test = partial(_sets_something if first.embedded else _may_set_something, entry.key)
        if not any(map(test, shapes)) and not _used_elsewhere(run, entry, test):
            targets = [target for network in shapes for target in targets_of(network)]
            raise _unmatched(entry, targets, first)


def check_keys(run: Run, parameters: Iterable[Target]) -> None:
    """Refuses a key that matches none of the (full module path, parameter name) pairs of a probe run."""
    targets = list(parameters)
    modules = list(dict.fromkeys(path for path, _ in targets))
    targets += [(path, name) for path in modules for name in ("typename", "rng-0")]
    network = network_of(run, embedded=False)
    for entry in object_entries(run):
        # An empty typename removes its module.
        if not _is_checked(entry, embedded=False) or (object_option(entry.key) and entry.value == '""'):
            continue
        if found := {target for target in targets if applies(entry.key, *target)}:
            if network:
                _refuse_if_fixed(entry, [(network, _owners(network).get(t), t[1]) for t in sorted(found)])
            continue
        if _maps_absent_modules(entry, targets):
            continue
        if _may_be_swapped_out(run.study, entry, modules) or _may_be_resized(run, entry, targets, network):
            continue
        if not _used_elsewhere(run, entry, partial(_sets_something, entry.key)):
            raise _unmatched(entry, targets, network)


def _is_checked(entry: Entry, embedded: bool) -> bool:
    option = object_option(entry.key)
    if option in SWITCHES:
        # Turning off what is never recorded does no harm.
        return embedded and bool(evaluate_constant(entry.value, "bool").number)
    return option in ("", "typename", "rng-0")


def _records_all_of_a_module(entry: Entry, network: Network) -> bool:
    """That is no mistake for a module without statistics: its type may have been swapped."""
    owner = entry.key.removesuffix(".*.statistic-recording")
    return owner != entry.key and any(matches(owner, module.path) for module in network.modules)


def _maps_absent_modules(entry: Entry, targets: Collection[Target]) -> bool:
    """A random stream is no mistake for an optional part, or for absent PPP links or applications."""
    if object_option(entry.key) == "rng-0":
        lacks_ppp = ".pppg$o[" in entry.key and not any(".ppp[" in path for path, _ in targets)
        if lacks_ppp or _absent_part(entry.key, targets):
            return True
    host = entry.key.removesuffix(".app[*].rng-0")
    return host != entry.key and any(name == "numApps" and matches(host, path) for path, name in targets)


def _absent_part(key: str, targets: Collection[Target]) -> str:
    """The optional part that a key names and the network lacks, or the empty string."""
    steps = [step for step in split_key(key)[0].split(".") if re.search(r"[A-Za-z]", step)]
    named = (name for name in project_library().optional_parts for step in steps if fnmatchcase(name, step))
    return next((name for name in named if not any(name in path.split(".") for path, _ in targets)), "")


def _shape(network: Network) -> tuple[tuple[str, int], ...]:
    return tuple((module.path, id(module.component)) for module in network.modules)


def _module_targets(module: Module) -> Iterator[Target]:
    yield from ((module.path, name) for name in ("typename", "rng-0"))
    for name in ("typename", *(declaration.name for declaration in module.declarations)):
        yield from ((module.path, name), (f"{module.path}.{name}", "param-recording"))
    if module.component:
        for statistic in module.component.properties("statistic"):
            yield f"{module.path}.{statistic.index}", "statistic-recording"
            yield f"{module.path}.{statistic.index}:vector", "vector-recording"


@lru_cache(maxsize=64)
def _owners(network: Network) -> dict[Target, Module]:
    owners = {target: module for module in network.modules for target in _module_targets(module)}
    for path, scalar in declared_scalars(network):
        owners[f"{path}.{scalar.index}", "scalar-recording"] = owners[path, "typename"]
    # Of the scalars that `perTunnel` gives each of many modules, one stands for all that no key names.
    keys = " ".join(e.key for e in network.settings.entries if e.key.endswith("scalar-recording"))
    names = {
        "packetsSent",
        *(scalar.index for _, scalar in declared_scalars(network) if scalar.index in keys),
    }
    for path in direction_modules(network):
        owners |= {(f"{path}.{name}", "scalar-recording"): owners[path, "typename"] for name in sorted(names)}
    return owners


def targets_of(network: Network) -> list[Target]:
    return list(_owners(network))


@lru_cache(maxsize=64)
def targets_by_key(network: Network) -> dict[str, list[Target]]:
    """What each of the network's keys matches, whether or not it wins there."""
    found: dict[str, list[Target]] = {}
    for target in _owners(network):
        for key in {entry.key for entry in network.settings.matching(*target)}:
            found.setdefault(key, []).append(target)
    return found


def _hits(network: Network, key: str) -> list[tuple[Module, str]]:
    owners = _owners(network)
    return [(owners[target], target[1]) for target in targets_by_key(network).get(key, ())]


def _refuse_if_fixed(entry: Entry, hits: Sequence[tuple[Network, Module | None, str]]) -> None:
    reasons = (module and _why_fixed(network, module, name) for network, module, name in hits)
    if (reason := next(reasons, "")) and all(reasons):
        raise entry.origin.error(f"{entry.key} has no effect: {reason}", "Remove the line.")


def _why_fixed(network: Network, module: Module, name: str) -> str:
    if name == "typename" and not (module.part and module.part.like):
        return f"the type of {module.relative_path or module.path} is fixed in NED"
    source = network.ned_source(module, name)
    if source and source.fixed:
        return f"{source.entry.origin} fixes {module.relative_path}.{name}, and NED beats the ini file"
    return ""


def _may_reach_inet(network: Network, key: str) -> bool:
    """Whether a key may set something that only INET knows. It cannot if it names our modules alone."""
    owner = split_key(key)[0]
    named = [module for module in network.modules if matches(owner, module.path)]
    return not named or not split_key(owner)[1][:1].isalpha() or any(module.is_open for module in named)


def _sets_something(key: str, network: Network) -> bool:
    return bool(_hits(network, key))


def _may_set_something(key: str, network: Network) -> bool:
    return _sets_something(key, network) or _may_reach_inet(network, key)


def _used_elsewhere(run: Run, entry: Entry, test: Callable[[Network], bool]) -> bool:
    """Whether a line is of use in another run, in another config, or without the lines that outrank it."""
    if isinstance(entry.origin, ColumnOrigin):
        return False
    seen = set()
    for other, entries in _alternatives(run, entry):
        with suppress(RekeysimError):
            network = network_of(other, embedded=False, entries=entries, own_types=True)
            if network and _shape(network) not in seen:
                seen.add(_shape(network))
                if test(network):
                    return True
    return False


def _alternatives(run: Run, entry: Entry) -> Iterator[tuple[Run, tuple[Entry, ...]]]:
    entries, study = object_entries(run), run.study
    blocks = [(each.section, each.origin.file) for each in entries]
    for start in range(1, [each.origin for each in entries].index(entry.origin) + 1):
        if blocks[start] != blocks[start - 1]:
            yield run, entries[start:]
    heirs = [name for name, chain in study.ini.chains.items() if entry.section in chain]
    for other in (study, *(Study(study.ini_path, name, (), study.ini) for name in heirs)):
        with suppress(RekeysimError):
            points = {tuple(each.itervars.values()): each for each in other.runs()}
            yield from ((each, object_entries(each)) for each in points.values())


def _may_be_swapped_out(study: Study, entry: Entry, modules: Sequence[str]) -> bool:
    """Whether the file gives the key's module several types, of which rekeysim does not know all."""
    lines = [each for section in study.ini.sections.values() for each in section.entries]
    lines += [template.entry for template in study.sweep.templates]
    typenames = [each for each in lines if object_option(each.key) == "typename"]
    owner = split_key(entry.key)[0]
    for path in modules:
        offered = [each.value for each in typenames if applies(each.key, path, "typename")]
        varies = len(set(offered)) > 1 or any("${" in value for value in offered)
        names = {name for value in offered for name in re.findall(r"(?<![\w.])[A-Z]\w*|inet\.[\w.]+", value)}
        if varies and not all(map(project_library().get, names)):
            prefixes = [owner[: dot.start()] for dot in re.finditer(r"\.|$", owner)]
            if any(matches(prefix, path) for prefix in prefixes if prefix.strip("*") or prefix == owner):
                return True
    return False


def _may_be_resized(run: Run, entry: Entry, targets: Sequence[Target], network: Network | None) -> bool:
    """Whether a sweep over a user's own network may have the index that the key names in other runs."""
    any_index = re.sub(r"\[[^\]]*\]", "[*]", entry.key)
    return network is None and bool(run.itervars) and any(applies(any_index, *each) for each in targets)


def _unmatched(entry: Entry, targets: Sequence[Target], network: Network | None) -> RekeysimError:
    option = object_option(entry.key)
    what = "result" if option in SWITCHES else "module" if option else "parameter"
    embedded = network is not None and network.embedded
    cause = f"{entry.key} matches no {what}" + (" of the embedded engine" if embedded else "")
    if network and (mend := _other_type(entry.key, network)):
        return entry.origin.error(cause, mend)
    if network and (part := _absent_part(entry.key, targets)):
        switch = project_library().optional_parts[part]
        if any(each.name == switch for each in network.modules[0].declarations):
            return entry.origin.error(cause, f"The network has no {part}. Set *.{switch} = true.")
    close = _nearest_key(entry.key, targets)
    mend = f"Did you mean {close}?" if close else "Correct or remove the line."
    if network and embedded and (option or _may_reach_inet(network, entry.key)):
        mend += " If it is INET's, use --engine inet."
    return entry.origin.error(cause, mend)


def _other_type(key: str, network: Network) -> str:
    """Advice for a parameter that a module would have under another type."""
    for module in network.modules:
        if module.part and module.part.like and module.component:
            others = [
                other
                for other in network.library.implementations(module.part.type)
                if other is not module.component
                and any(applies(key, module.path, n) for n in other.declarations)
            ]
            # A type that lacks a parameter which the NED file assigns cannot take the module's place.
            assigned = {each.target for each in module.part.assignments if each.target.isidentifier()} - {
                "typename"
            }
            names = [f'"{other.ned.name}"' for other in others if assigned <= set(other.declarations)]
            if others:
                mend = (
                    f"set *.{module.relative_path}.typename = {' or '.join(names)}"
                    if names
                    else f"change the module in {module.part.origin}"
                )
                kind = module.component.ned.name
                return f"{module.relative_path} is of type {kind}: remove the line, or {mend}."
    return ""


def _nearest_key(key: str, targets: Sequence[Target]) -> str | None:
    """The key with one name replaced by a near one so that it matches, or else the nearest full name."""
    owner, name = split_key(key)
    kin = [(path, each) for path, each in targets if object_option(each) == object_option(key)]
    if close := nearest(name, {each for path, each in kin if matches(owner, path)}):
        return f"{owner}.{close}"
    same = [path for path, each in kin if matches(split_key(key)[1], each)]
    steps = {step for path in same for step in path.split(".")}
    steps |= {step.partition("[")[0] for step in steps}
    for word in re.finditer(r"[A-Za-z][\w$:]*", owner):
        if close := nearest(word[0], steps - {word[0]}):
            mended = owner[: word.start()] + close + owner[word.end() :]
            if any(matches(mended, path) for path in same):
                return f"{mended}.{name}"
    full = {
        f"*.{path.partition('.')[2]}.{each}".replace("..", ".")
        for path, each in kin
        if not same or each == name
    }
    return nearest(key, full, 0.4 if same else 0.8)
