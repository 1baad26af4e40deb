"""The nodes and links of a network for the embedded engine, which refuses what it could not honour."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NoReturn

from . import routes
from .entries import Entry, Fault, Unsupported, blame, suggestion
from .modules import Module
from .network import Network
from .own_types import check_own_types
from .patterns import matches
from .wiring import End, Link


@dataclass(frozen=True)
class Node:
    path: str
    forwards: bool
    table: routes.Table


@dataclass(frozen=True)
class Interface:
    """One end of a link. ``node`` is a place among the nodes, and ``channel`` is what it sends on."""

    path: str
    node: int
    index: int
    address: int
    far_address: int
    channel: str
    is_outside: bool


@dataclass(frozen=True)
class Topology:
    """Both in the order in which OMNeT++ makes them."""

    nodes: tuple[Node, ...]
    interfaces: tuple[Interface, ...]


@lru_cache(maxsize=1024)
def topology_of(network: Network) -> Topology:
    check_own_types(network)
    nodes = [module for module in network.modules if module.is_node]
    if not nodes and not network.links:
        return Topology((), ())
    _require_helpers(network)
    places = {node.relative_path: place for place, node in enumerate(nodes)}
    links = tuple(_ports(network, link, places) for link in network.links)
    _require_simple(network, links)
    degrees = Counter(node for link in links for node, _ in link)
    for place, node in enumerate(nodes):
        if others := node.gate_sizes.keys() - {"pppg"}:
            _fail(node.entry, Unsupported(f"the gate {min(others)}", "Remove its size."))
        if not degrees[place] or degrees[place] != network.gate_count(node):
            _fail(
                node.entry,
                Unsupported(f"a node or gate without a link, as at {node.relative_path}", "Connect it."),
            )

    forwards = tuple(_forwards(network, node) for node in nodes)
    outside = [_outside(network, node, degrees[place]) for place, node in enumerate(nodes)]
    address = routes.addresses(links)
    return Topology(
        tuple(map(Node, places, forwards, routes.tables(links, forwards))),
        tuple(
            Interface(
                f"{end.module}.ppp[{end.index}]",
                *port,
                address[port],
                address[far],
                network.channels[end].relative_path,
                port[1] in outside[port[0]],
            )
            for link, ports in zip(network.links, links, strict=True)
            for end, port, far in zip(link.ends, ports, ports[::-1], strict=True)
        ),
    )


def _fail(entry: Entry, fault: Fault) -> NoReturn:
    with blame(entry):
        raise fault


def _require_helpers(network: Network) -> None:
    top = network.modules[0]
    if sum(module.is_a("Metrics") for module in network.modules) != 1:
        _fail(top.entry, Unsupported("a network without one Metrics module", "Give it just one."))
    configurators = [each.relative_path for each in network.modules if each.is_a("Ipv4NetworkConfigurator")]
    if configurators != ["configurator"]:
        hint = "Give the network one submodule configurator: Ipv4NetworkConfigurator."
        _fail(top.entry, Unsupported("another source of addresses and routes", hint))


def _ports(network: Network, link: Link, places: dict[str, int]) -> tuple[routes.Port, routes.Port]:
    def port(end: End) -> routes.Port:
        entry = link.connection.entry
        if end.module not in places:
            hint = suggestion(end.module, places, "Name a host, gateway or router that it has.")
            _fail(entry, Fault(f"the network has no node {end.module}", hint))
        if end.gate != "pppg" or end.index is None:
            _fail(entry, Unsupported(f"the gate {end.gate}", "Write pppg++."))
        if end not in network.channels or not network.channels[end].is_a("LossyChannel"):
            _fail(entry, Unsupported("a link that is no LossyChannel", "Write <--> LossyChannel <-->."))
        if end.is_named and not 0 <= end.index < network.gate_count(network.module(end.module)):
            _fail(
                entry, Fault(f"{end.module} has no gate pppg[{end.index}]", "Write pppg++, or set its size.")
            )
        return places[end.module], end.index

    return port(link.ends[0]), port(link.ends[1])


def _require_simple(network: Network, links: routes.Links) -> None:
    """Which of two such links INET takes depends on how it happens to merge routes."""
    seen = set()
    for link, ((a, _), (b, _)) in zip(network.links, links, strict=True):
        if a == b or (pair := frozenset((a, b))) in seen:
            what = f"a second way from {link.ends[0].module} straight to {link.ends[1].module}"
            _fail(link.connection.entry, Unsupported(what, "Remove this link, or put a Router on it."))
        seen.add(pair)


def _forwards(network: Network, node: Module) -> bool:
    parameter = network.parameter(node, "forwarding")
    if parameter.value.code:
        _fail(parameter.source.entry, Unsupported("a network whose shape is random"))
    return bool(parameter.value.number)


def _outside(network: Network, node: Module, interfaces: int) -> set[int]:
    """The interfaces that ``outsideInterfaces`` names. For "auto", the engine adds them with the tunnels."""
    if not any(part.name == "ipsec" for part in node.parts):
        return set()
    parameter = network.parameter(network.module(f"{node.relative_path}.ipsec"), "outsideInterfaces")
    with blame(parameter.source.entry):
        return set(_named(parameter.value.text, interfaces))


def _named(text: str, interfaces: int) -> Iterator[int]:
    if not text.split():
        raise Fault("it is empty", "Name an interface such as ppp0.")
    for pattern in () if text == "auto" else text.split():
        if not (found := [index for index in range(interfaces) if matches(pattern, f"ppp{index}")]):
            raise Fault(f"this host has no interface {pattern}", "Name one such as ppp0.")
        yield from found
