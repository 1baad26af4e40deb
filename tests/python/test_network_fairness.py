"""The key managers against the linear programme, in 200 seeded random networks with scarce key."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import rekeysim
from key_networks import most_for, random_links, random_pairs

WARM_UP, MEASURED = 600, 1200
# The parts of one run have no link between them, so each is a network of its own. They share the set-up.
PARTS = 10
POLICIES = [("fewestHops", 1), ("widest", 1), ("storeLevel", 1), ("fewestHops", 2), ("widest", 3)]
# What this small store holds after the warm-up is the only key from before.
STORE_BITS = 4096
# A link pays 2 x 128 bits for each order of 4 keys, and Rapid Rekeying's longer key has 280.
LEAST_COST = 1 + 2 * 128 / (4 * 280)
# Each of a tunnel's four streams may have an order under way when the warm-up ends.
UNDER_WAY_BITS = 4 * 4 * 280


@dataclass(frozen=True)
class Outcome:
    seed: int
    links: list
    capacity: np.ndarray
    pairs: list
    fair: np.ndarray
    delivered: np.ndarray

    def bound(self):
        """By what factor the delivered rates could grow before the links' key runs out."""
        paid_for = np.maximum(self.delivered - UNDER_WAY_BITS / MEASURED, 0) * LEAST_COST
        supply = self.capacity + STORE_BITS / MEASURED
        return most_for(self.links, supply, self.pairs, 0 * paid_for, paid_for)


def tables(seed, is_tree):
    random = np.random.default_rng(seed)
    sites = int(random.integers(3, 8))
    links = random_links(random, sites, 0 if is_tree else int(random.integers(1, 4)))
    pairs = random_pairs(random, sites, int(random.integers(2, 7)))
    capacity = random.integers(300, 2000 if is_tree else 900, len(links))
    intervals = random.choice(["0.5s", "1s", "2s", "5s"], len(pairs))

    def named(ends):
        return pd.DataFrame(ends, columns=["a", "b"]).map(lambda site: f"n{seed}s{site}")

    delays = [f"{each}ms" for each in random.integers(1, 10, len(links))]
    link_table = named(links).assign(keyRate=[f"{each}bps" for each in capacity], delay=delays)
    return links, capacity, pairs, link_table, named(pairs).assign(dataRate="100bps", keyInterval=intervals)


def simulate(folder, seeds, is_tree, routing, paths):
    parts = [tables(seed, is_tree) for seed in seeds]
    joined = (pd.concat(part[table] for part in parts) for table in (3, 4))
    limits = rekeysim.network(*joined, folder, effort=0)
    overrides = [
        "--repeat=1",
        f"--warmup-period={WARM_UP}s",
        f"--sim-time-limit={WARM_UP + MEASURED}s",
        f'--**.keyManager.routing="{routing}"',
        f"--**.keyManager.paths={paths}",
        f"--*.qkd_*.capacity={STORE_BITS}b",
        "--**.param-recording=false",
    ]
    results = rekeysim.run(limits.ini, result_dir=folder / "results", overrides=overrides, progress=False)
    scalars = rekeysim.read_scalars(results).query("name == 'keyRateDelivered'")
    rates = scalars.set_index(scalars["module"].str.removeprefix("KeyNetwork."))["value"]
    for seed, (links, capacity, pairs, *_) in zip(seeds, parts, strict=True):
        own = limits.tunnels[limits.tunnels["a"].str.startswith(f"n{seed}s")]
        delivered = rates[own["moduleA"]].to_numpy() + rates[own["moduleB"]].to_numpy()
        yield Outcome(seed, links, capacity, pairs, own["fewestHops"].to_numpy(), delivered)


@pytest.mark.slow
@pytest.mark.parametrize("batch", range(200 // PARTS))
def test_no_tunnels_exceed_the_bound_and_on_trees_they_are_within_5_per_cent_of_fair(tmp_path, batch):
    is_tree, seeds = batch % 2 == 0, range(batch * PARTS, (batch + 1) * PARTS)
    outcomes = list(simulate(tmp_path, seeds, is_tree, *POLICIES[batch // 2 % len(POLICIES)]))
    bounds = [each.bound() for each in outcomes]
    assert min(bounds) >= 1, outcomes[np.argmin(bounds)]
    assert min(bounds) < 1.25, "key is not scarce in any of these networks"
    if is_tree:
        misses = [np.abs(each.delivered / each.fair - 1).max() for each in outcomes]
        assert max(misses) <= 0.05, outcomes[np.argmax(misses)]
