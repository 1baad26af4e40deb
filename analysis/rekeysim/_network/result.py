"""The programme's answer, as tables and as text."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from rich.cells import cell_len

from rekeysim._network.cuts import Capability
from rekeysim._network.names import module_names
from rekeysim._network.paths import Floats
from rekeysim._network.sharing import TOLERANCE, Demands
from rekeysim._network.tables import Layout
from rekeysim._quantities import show

_MOST_NAMED = 4


@dataclass(frozen=True, eq=False)
class NetworkLimits:
    """What a key network sustains in the long run. Rates are in bit/s, and NaN where they are left out.

    A tunnel's rates are of delivered key, for both directions together: what it would ``need``, and its
    max-min fair share on the ``fewestHops`` paths and under the ``best`` routing.
    """

    #: A row for each tunnel: its `row` in your table, its sites `a` and `b`, `protocol`, `priority`,
    #: `keyInterval`, the rates `need`, `fewestHops` and `best`, and its modules `moduleA` and `moduleB`.
    tunnels: pd.DataFrame
    #: A row for each link: `row`, `a`, `b`, `keyRate`, the share of that in `use` on the paths of fewest
    #: hops, whether the link limits a tunnel (`bindsFewestHops`, `bindsBest`), and its `module`.
    links: pd.DataFrame
    #: A row for each link and each tunnel that starves when that link is cut: their rows `link` and `tunnel`,
    #: the tunnel's `need`, and its rates `fewestHops` and `best` after the cut.
    cuts: pd.DataFrame
    #: What was not read, not written or not worked out.
    notes: tuple[str, ...]
    #: The ini file, if a folder was named.
    ini: Path | None

    def __str__(self) -> str:
        parts = (self.notes, self._tunnel_lines(), self._link_lines(), self._cut_lines())
        return "\n\n".join(text for lines in parts if (text := "\n".join(lines)))

    def _tunnel_lines(self) -> Iterator[str]:
        tunnels = self.tunnels
        yield "Fair key rates, for both directions together (* is short of the need):"
        yield from _aligned(
            ("Row", "Tunnel", "Protocol", "Priority", "Need", "Fewest hops", "Best routing"),
            *(
                (
                    *(
                        str(each["row"]),
                        _title(each["a"], each["b"]),
                        each["protocol"],
                        str(each["priority"]),
                    ),
                    _rate(each["need"]),
                    *(
                        _rate(each[way]) + "*" * _short(each[way], each["need"])
                        for way in ("fewestHops", "best")
                    ),
                )
                for each in tunnels.to_dict("records")
            ),
        )
        hops, best = (_count_short(tunnels, way) for way in ("fewestHops", "best"))
        yield f"Short of key: {hops} of {len(tunnels)} on fewest hops, and {best} under the best routing."

    def _link_lines(self) -> Iterator[str]:
        binding = self.links[self.links["bindsFewestHops"] | self.links["bindsBest"]]
        if binding.empty:
            busiest = self.links.iloc[int(self.links["use"].fillna(0).argmax())]
            title, use = _title(busiest["a"], busiest["b"]), np.nan_to_num(busiest["use"])
            yield f"No link binds. The tunnels draw most on {title}: {use:.1%} of its key."
            return
        yield "Links that bind:"
        yield from _aligned(
            ("Row", "Link", "Key rate", "Fewest hops", "Best routing"),
            *(
                (
                    *(str(each["row"]), _title(each["a"], each["b"]), _rate(each["keyRate"])),
                    *("binds" if each[way] else "-" for way in ("bindsFewestHops", "bindsBest")),
                )
                for each in binding.to_dict("records")
            ),
        )

    def _cut_lines(self) -> Iterator[str]:
        if self.cuts.empty:
            yield "No single cut was found to starve a tunnel."
            return
        links = self.links.set_index("row").to_dict("index")
        yield "Single cuts that starve a tunnel, with the number of those that are then short of key:"
        rows = []
        for link, starved in self.cuts.groupby("link"):
            named = ", ".join(map(str, starved["tunnel"][:_MOST_NAMED]))
            more = f" and {len(starved) - _MOST_NAMED} more" * (len(starved) > _MOST_NAMED)
            counts = (_count_short(starved, "fewestHops"), _count_short(starved, "best"))
            cut_off = str((starved["best"] == 0).sum())
            rows.append(
                (str(link), _title(links[link]["a"], links[link]["b"]), *counts, cut_off, named + more)
            )
        yield from _aligned(
            ("Row", "Link", "Fewest hops", "Best routing", "With no key", "Tunnel rows"), *rows
        )


def _short(rate: float, need: float) -> bool:
    return rate < need * (1 - TOLERANCE)


def _count_short(tunnels: pd.DataFrame, way: str) -> str:
    count = sum(map(_short, tunnels[way], tunnels["need"]))
    if not tunnels[way].isna().any():
        return str(count)
    return f"at least {count}" if count else "?"


def _rate(rate: float) -> str:
    return "?" if math.isnan(rate) else show(rate, "bps")


def _title(*sites: str) -> str:
    """A control character in a name must not reach the terminal."""
    return " -- ".join(name if name.isprintable() else repr(name) for name in sites)


def _aligned(*rows: Sequence[str]) -> Iterator[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        yield "  " + "  ".join(cells).rstrip()


def limits_of(
    layout: Layout,
    capacity: Floats,
    demands: Demands,
    found: Capability,
    notes: Sequence[str],
    ini: Path | None,
) -> NetworkLimits:
    names, sites = module_names(layout), layout.sites
    counts: Counter[int] = Counter()

    def module(site: int) -> str:
        counts[site] += 1
        return f"{names.sites[site]}.rekeying[{counts[site] - 1}]"

    tunnels = pd.DataFrame(
        {
            "row": each.row,
            "a": sites[each.a],
            "b": sites[each.b],
            "protocol": each.protocol.name,
            "priority": each.priority,
            "keyInterval": 1 / each.changes_per_second if each.changes_per_second else math.inf,
            "need": demands.need[place],
            "fewestHops": found.fewest_hops.rates[place],
            "best": found.best.rates[place],
            "moduleA": module(each.a),
            "moduleB": module(each.b),
        }
        for place, each in enumerate(layout.tunnels)
    )
    links = pd.DataFrame(
        {
            "row": each.row,
            "a": sites[each.a],
            "b": sites[each.b],
            "keyRate": capacity[place],
            "use": found.drawn[place] / capacity[place] if capacity[place] else math.nan,
            "bindsFewestHops": found.fewest_hops.binding[place],
            "bindsBest": found.best.binding[place],
            "module": names.links[place],
        }
        for place, each in enumerate(layout.links)
    )
    cuts = pd.DataFrame(
        [
            (layout.links[cut.link].row, layout.tunnels[tunnel].row, demands.need[tunnel], hops, best)
            for cut in found.cuts
            for tunnel, hops, best in zip(cut.tunnels, cut.fewest_hops, cut.best, strict=True)
        ],
        columns=["link", "tunnel", "need", "fewestHops", "best"],
    )
    return NetworkLimits(tunnels, links, cuts, (*notes, *_caveats(layout, capacity, found)), ini)


def _caveats(layout: Layout, capacity: Floats, found: Capability) -> Iterator[str]:
    def rows(numbers: Sequence[int]) -> str:
        return ", ".join(map(str, numbers[:10])) + ", ..." * (len(numbers) > 10)

    if dead := [link.row for link, rate in zip(layout.links, capacity, strict=True) if not rate]:
        yield f"These rows of the links make no key, and count as cut: {rows(dead)}."
    if any(link.outages for link in layout.links):
        yield "The rates leave the outages out. A run has them."
    if overbooked := [link.row for link, over in zip(layout.links, found.overbooked, strict=True) if over]:
        yield (
            f"These rows of the links cannot promise all their reservations: {rows(overbooked)}. "
            "Here those tunnels share the key. A run refuses some of them, which then get none."
        )
    unknown, (on_hops, on_best) = np.isnan(found.best.rates).sum(), found.left_out
    missing = [f"the best routing of {unknown} tunnels and the links that bind them"] * bool(unknown)
    missing += [f"what {on_hops} cuts do on fewest hops"] * bool(on_hops)
    missing += [f"what {on_best} cuts do under the best routing"] * bool(on_best)
    if missing:
        yield f"Left out to save time (?): {'; '.join(missing)}. A higher --effort works out more."
