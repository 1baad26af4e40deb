"""The addresses and routes that INET's Ipv4NetworkConfigurator gives a network of PPP links by default.

Nodes are counted in the order of their modules. A link is two ports, each a node and one of its interfaces.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import networkx as nx

Port = tuple[int, int]
Links = tuple[tuple[Port, Port], ...]
NO_ROUTE = -1
_FIRST_NETWORK = 10 << 24


@dataclass(frozen=True)
class Table:
    """A node's ``number``, and for each run of numbers its first and the interface that leads there."""

    number: int
    routes: tuple[tuple[int, int], ...]


def addresses(links: Links) -> dict[Port, int]:
    """Each link gets a /30 when its first port comes up, which takes the lower address."""
    return {
        port: _FIRST_NETWORK + 4 * place + host
        for place, link in enumerate(sorted(map(sorted, links)))
        for host, port in enumerate(link, 1)
    }


@lru_cache(maxsize=16)
def tables(links: Links, forwards: tuple[bool, ...]) -> list[Table]:
    """Routes of the fewest hops. Among equals, a search from the sender takes neighbours in their order.

    Only nodes on or between cycles need that search. All others hang from them in trees, and the nodes of
    a branch get consecutive numbers, so that one route serves the branch and one more the rest.
    """
    if len(links) == 1:  # Most studies, which need not wait for NetworkX to load.
        return [Table(number, ((0, 0),)) for number in range(2)]
    import networkx as nx

    interface = {(a, b): index for link in links for (a, index), (b, _) in (link, link[::-1])}
    graph: nx.Graph[int] = nx.Graph(sorted(interface))
    core = nx.k_core(graph, 2)
    forest = graph.copy()
    forest.remove_edges_from(core.edges)
    neighbours = {node: sorted(core[node]) for node in core}

    found: dict[int, Table] = {}
    for component in nx.connected_components(graph):
        roots = sorted(node for node in component if node in core) or [min(component)]
        order = [node for root in roots for node in nx.dfs_preorder_nodes(forest, root)]
        number = {node: place for place, node in enumerate(order, len(found))}
        # The number after a node's branch.
        end: dict[int, int] = {}
        for node in reversed(order):
            end[node] = max((end[each] for each in forest[node] if each in end), default=number[node] + 1)
        for node in order:
            routes = [(number[n], interface[node, n]) for n in forest[node] if number[n] > number[node]]
            if above := [interface[node, n] for n in forest[node] if number[n] < number[node]]:
                routes += [(0, above[0]), (end[node], above[0])]
            else:
                first = _first_hops(core, node, neighbours, forwards) if node in core else {}
                routes += [
                    (number[root], interface[node, first[root]] if root in first else NO_ROUTE)
                    for root in roots
                    if root != node
                ]
                routes.append((end[roots[-1]], NO_ROUTE))
            found[node] = Table(number[node], _merged(routes))
    return [found[node] for node in range(len(forwards))]


def _first_hops(
    core: "nx.Graph[int]", source: int, neighbours: Mapping[int, Sequence[int]], forwards: Sequence[bool]
) -> dict[int, int]:
    import networkx as nx

    def onward(node: int) -> Iterator[int]:
        return iter(neighbours[node] if node == source or forwards[node] else ())

    first: dict[int, int] = {}
    for before, node in nx.generic_bfs_edges(core, source, onward):
        first[node] = first.get(before, node)
    return first


def _merged(routes: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    return tuple(next(same) for _, same in groupby(sorted(routes), key=lambda route: route[1]))
