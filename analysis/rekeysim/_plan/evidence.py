"""How a point is measured: the length of its runs, their number, their seeds, and what they show."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from rekeysim._errors import RekeysimError
from rekeysim._plan.bounds import Spread
from rekeysim._plan.economy import Economy
from rekeysim._plan.quantities import exact, rounded, show
from rekeysim._plan.targets import (
    BITS_PER_KEY_BIT,
    DATA_PER_KEY,
    DECIPHERED,
    GOODPUT,
    OUT_OF_SYNC,
    Target,
    Wishes,
)
from rekeysim._plan.trials import MEASURED, Point, Row, Timing, Trials, settings

#: The search has the first block of seed sets, and each confirmation a block of its own.
SEED_BLOCK = 50_000
MAX_ATTEMPTS = 9
MIN_INTERVALS = 10
MAX_PACKETS_A_RUN = 100_000_000

# Costs are counted in packets and not in seconds, so that a plan does not depend on the machine.
_BUDGET = 6_000_000
_MOST_BUDGETS = 10
_COST_OF_A_RUN = 3000
_EVENTS_TO_RESOLVE = 12
_FEWEST_RUNS = 30
_FEWEST_CHECKS = 5
_BUSY = 0.9
_USUAL_KEEPALIVE = 10


@dataclass
class Evidence:
    """`fixed` is the user's timing. Without one, runs suit the interval and start in a steady state."""

    trials: Trials
    economy: Economy
    wishes: Wishes
    fixed: Timing | None
    effort: float
    seed: int
    _searched: dict[tuple[Point, bool], list[Row]] = field(default_factory=dict)

    def timing(self, point: Point, *, thin: bool = False) -> Timing:
        if self.fixed:
            return self.fixed
        seconds = min(max(500_000 / self.trials.scenario.packet_rate, 20), 600)
        # Thin runs can afford to be long. Only the deciphered share feels that, by the packets in flight.
        if thin and all(each.metric != DECIPHERED for each in self.wishes.delivery):
            seconds = 600
        seconds = min(seconds, max(6000 * point.interval, 20))
        if self._is_busy(point.interval):
            seconds *= 2
        intervals = max(math.ceil(rounded(seconds, 1) / point.interval), MIN_INTERVALS)
        # No packet can be out of sync before the master has had the time to leave the window.
        warmup = math.ceil(10 + min(point.sas // 2 + 1, 20) * point.interval)
        return Timing(warmup, intervals * point.interval)

    def lines(self, point: Point) -> dict[str, str]:
        """What makes the scenario this point's config."""
        scenario = self.trials.scenario
        lines = settings(point, self.timing(point))
        source = scenario.key_source
        if not (self.fixed or scenario.has_unlimited_keys or source["initialStock"].number):
            # A link that has been up for a while has the keys for both windows in its store.
            stock = (point.sas + 8) * self.economy.bits_per_change + 4096
            stock += source["blockSize"].number * source["inBlocks"].number
            if source["store"].text == "q3p":
                stock += 2 * (source["q3pThreshold"].number + source["q3pChunkSize"].number)
            lines["**.qkd.initialStock"] = f"{int(min(stock, source['capacity'].number))}b"
        return lines

    def _is_busy(self, interval: float) -> bool:
        return self.economy.load(interval) > _BUSY * self.link_rate

    @property
    def link_rate(self) -> float:
        return min(each["datarate"].number for each in self.trials.scenario.links)

    def thinning(self, interval: float) -> float:
        """The share of the traffic that is enough to measure the delivery targets: 1 for all of it."""
        scenario = self.trials.scenario
        # Under reordering, the anti-replay window drops more of a faster stream.
        replays = scenario.reorders and any(each.metric != OUT_OF_SYNC for each in self.wishes.delivery)
        if replays or not scenario.control_ignores_data or self._is_busy(interval):
            return 1
        part = len(scenario.sources) * max(4 / interval, 4) / scenario.packet_rate
        if any(each.metric != OUT_OF_SYNC for each in self.wishes.delivery):
            part *= 4
        return part if part <= 0.25 else 1

    def _cost(self, point: Point, part: float) -> float:
        scenario = self.trials.scenario
        control = (16 if scenario.over_tcp else 12) / point.interval + 5
        return _COST_OF_A_RUN + self.timing(point, thin=part < 1).total * (
            part * scenario.packet_rate + control
        )

    def require_affordable(self, point: Point, say: Callable[[str], None]) -> None:
        if (cost := self._cost(point, 1)) > MAX_PACKETS_A_RUN:
            raise RekeysimError(
                f"one run of {show(self.timing(point).total, 's')} would have {cost:,.0f} packets, and the "
                f"limit is {MAX_PACKETS_A_RUN:,}. Give a shorter duration or max-interval."
            )
        if cost > _BUDGET:
            say(
                f"A run of {show(self.timing(point).total, 's')} has {cost / 1e6:.0f} million packets, so "
                "this takes a while. A shorter duration or max-interval is quicker."
            )

    def most_runs(self, point: Point) -> int:
        """Those of a confirmation: what the budget buys, and more where a target leaves little room."""
        part = self.thinning(point.interval)
        bought, measured = _BUDGET / self._cost(point, part), self.timing(point, thin=part < 1).measured
        needed = max(
            _EVENTS_TO_RESOLVE * self._event(each, point, measured) / max(self._room(each), 1e-300)
            for each in self.wishes.delivery
        )
        runs = self.effort * min(max(bought, needed), _MOST_BUDGETS * bought)
        return int(min(max(runs, _FEWEST_RUNS), SEED_BLOCK))

    def checks(self, point: Point) -> int:
        """The runs with all the traffic that go with a confirmation on part of it."""
        return int(min(max(_BUDGET / 4 / self._cost(point, 1), _FEWEST_CHECKS), _FEWEST_RUNS))

    def best_possible(self, metric: str) -> float:
        """What the link's own loss leaves."""
        scenario = self.trials.scenario
        arriving = 1 - (scenario.drop or 0)
        return {DECIPHERED: arriving, GOODPUT: arriving * scenario.offered}.get(metric, 0.0)

    def _room(self, target: Target) -> float:
        return target.ceiling - target.sign * self.best_possible(target.metric)

    def _event(self, target: Target, point: Point, measured: float) -> float:
        """What one event that no run has shown could do to a run's value."""
        scenario = self.trials.scenario
        if target.metric == BITS_PER_KEY_BIT:
            return target.limit * point.interval / measured
        if target.metric == DATA_PER_KEY:
            return self.economy.packet_bytes
        protocol = scenario.protocols[0]
        seconds = point.interval
        if scenario.drop != 0 or self._is_busy(point.interval):
            # TCP stalls until the keepalive ends it. UDP loses a key's data, and repeats a lost reset.
            udp = seconds + protocol["retryInterval"].number + 2 * scenario.delays[1]
            stall = protocol["keepaliveTimeout"].number or _USUAL_KEEPALIVE
            seconds = stall if scenario.over_tcp else udp if scenario.drop is not None else max(udp, stall)
        return min(seconds / measured, 1) * (scenario.offered if target.metric == GOODPUT else 1)

    def spread(self, target: Target, point: Point, rows: list[Row]) -> Spread:
        return target.spread(rows, self._event(target, point, rows[0][MEASURED]))

    def searched(self, point: Point, runs: int, *, whole: bool = False) -> list[Row]:
        """At least so many runs on the search's seeds, which are the same at every point."""
        if self.trials.scenario.ignores_sas_behind and point.sas > 1:
            point = Point(point.sas // 2 * 2, point.interval)
        whole = whole or self.thinning(point.interval) == 1
        rows = self._searched.setdefault((point, whole), [])
        if runs > len(rows):
            rows += self._simulate(point, self.first_seed(0) + len(rows), runs - len(rows), whole)
        return rows

    def fresh(self, point: Point, attempt: int, runs: int, *, whole: bool = False) -> list[Row]:
        return self._simulate(point, self.first_seed(attempt), runs, whole)

    def first_seed(self, attempt: int) -> int:
        """Block 0 is left to the user's own runs of the plan."""
        return SEED_BLOCK * (1 + self.seed * (MAX_ATTEMPTS + 1) + attempt)

    def _simulate(self, point: Point, first_seed: int, runs: int, whole: bool) -> list[Row]:
        scenario, lines = self.trials.scenario, self.lines(point)
        part = 1 if whole else self.thinning(point.interval)
        timing = self.timing(point, thin=part < 1)
        if part < 1:
            # Poisson arrivals sample all phases of the key interval alike. A slow constant stream would not.
            rate = part * scenario.offered / len(scenario.sources)
            lines |= {"**.app[*].dataRate": exact(rate, "bps"), "**.app[*].pattern": '"poisson"'}
        rows = self.trials.simulate(lines | settings(point, timing), first_seed, runs)
        for row in rows:
            row[MEASURED] = timing.measured
            if part < 1:
                # After a warm-up, its packets in flight make up for those at the end.
                ended = row["packetsSent"] - row["packetsInFlight"] * bool(timing.warmup)
                row[GOODPUT] = scenario.offered * row["packetsDeciphered"] / max(ended, 1)
        return rows
