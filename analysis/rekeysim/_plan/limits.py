"""The limits that arithmetic and the longest interval show, before any search."""

import math
from collections.abc import Callable
from typing import NoReturn

from rekeysim._errors import RekeysimError
from rekeysim._plan.bounds import risk_of
from rekeysim._plan.economy import is_out_of_range, key_rate, reach
from rekeysim._plan.errors import NoPlanError
from rekeysim._plan.evidence import MIN_INTERVALS, Evidence
from rekeysim._plan.quantities import rounded, show
from rekeysim._plan.targets import BITS_PER_KEY_BIT, DATA_PER_KEY, GOODPUT, LOSSES, UNITS, Target
from rekeysim._plan.trials import Point, Row, mean, share

SHORTEST_INTERVAL = 0.0001
# Beyond these shares, of time and of packets, the keys or the link do not sustain the interval.
_MOST_STARVED = 0.01
_MOST_OVERFLOW = 0.001
_STEADY_SECONDS = 100_000
# Advice leaves this much room, because a bound from runs lies a little above the arithmetic.
_RESERVE = 1.01
_USUAL_SAS = 15
_USUAL_BACKLOG = 20
_WORDS = {BITS_PER_KEY_BIT: "data bits per key bit", DATA_PER_KEY: "under one key"}


def strain(evidence: Evidence, point: Point, rows: list[Row]) -> tuple[str, str] | None:
    """The limit that these runs overtax, and how."""
    if (starved := mean(rows, "starvationTime") / evidence.timing(point).measured) > _MOST_STARVED:
        return "key rate", f"a key change is overdue for {show(starved, '%', 2)} of the time"
    if (dropped := share(rows, "packetsDroppedInQueue")) > _MOST_OVERFLOW:
        return "link capacity", f"{show(dropped, '%', 2)} of the packets overflow a queue"
    # An endless queue drops nothing, and only grows.
    scenario = evidence.trials.scenario
    backlog = mean(rows, "packetsInFlight") - 2 * scenario.packet_rate * scenario.delays[1] - _USUAL_BACKLOG
    if backlog > _MOST_OVERFLOW * mean(rows, "packetsSent"):
        return "link capacity", f"a queue has grown to {backlog + _USUAL_BACKLOG:.0f} packets when a run ends"
    return None


def _in_words(values: dict[str, float]) -> str:
    return " and ".join(f"{show(value, UNITS[metric])} {_WORDS[metric]}" for metric, value in values.items())


class Limits:
    """Finds the range of key intervals, or raises the limit that leaves none."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._economy = evidence, evidence.economy
        self._scenario, wishes = evidence.trials.scenario, evidence.wishes
        self._seconds = evidence.fixed.total if evidence.fixed else _STEADY_SECONDS
        caps = {"max-interval": wishes.max_interval}
        if evidence.fixed:
            caps["the length of a run"] = evidence.fixed.measured / MIN_INTERVALS
        self._cap = min(caps.values())
        if self._cap < SHORTEST_INTERVAL:
            raise RekeysimError(
                f"a run has no time for {MIN_INTERVALS} key intervals. Give a longer duration."
            )
        caps |= {each.metric: self._economy.longest_interval(each) for each in wishes.security}
        #: What keeps the interval from being longer.
        self.bound = min(caps, key=lambda name: caps[name])
        self.longest = caps[self.bound]
        self.supply = self.shortest = math.inf

    @property
    def source_makes(self) -> str:
        mean_of = f" as the mean of {self._scenario.hops} hops" * (self._scenario.hops > 1)
        return f"The source makes {show(self.supply, 'bps')}{mean_of}"

    def settle(self, say: Callable[[str], None]) -> None:
        self._check_link()
        self._check_keys()
        self.longest = self._round(self.longest)
        self._evidence.require_affordable(Point(_USUAL_SAS, self.longest), say)
        self._check_runs()

    def _round(self, interval: float) -> float:
        shorter = (rounded(interval, digits) for digits in range(2, 7))
        return next((each for each in shorter if each >= self.shortest), interval)

    def _check_link(self) -> None:
        evidence, offered = self._evidence, self._scenario.offered
        wire, link = self._economy.wire_rate, evidence.link_rate
        if wire >= link:
            load = self._economy.load(self.longest) - wire
            most = rounded(offered * max(link - load, 0) / wire / len(self._scenario.sources), 3)
            enough = rounded(wire + load, 3, up=True)
            raise NoPlanError(
                "link capacity",
                f"With headers the traffic takes {show(wire, 'bps')}, and the link has {show(link, 'bps')}. "
                f"It needs a link of {show(enough, 'bps')}, or sources of {show(most, 'bps')}.",
                {"link_rate": enough, "traffic": most},
            )
        if self._scenario.drop == 1:
            raise NoPlanError("link loss", "The link drops every packet. For one in a hundred, write 1%.", {})
        for target in evidence.wishes.delivery:
            best, unit = evidence.best_possible(target.metric), UNITS[target.metric]
            if target.metric not in LOSSES and target.limit >= best:
                is_idle = target.metric == GOODPUT and target.limit >= offered
                raise NoPlanError(
                    "traffic" if is_idle else "link loss",
                    f"Of {show(offered, 'bps')} sent, the link drops {show(self._scenario.drop or 0, '%')}. "
                    f"So {target.metric} stays under {show(best, unit)}, and the target is {target}.",
                    {target.metric: best},
                )
        if self.longest <= 0:
            packets = self._economy.packet_bytes
            text = f"One packet of each of a host's sources puts {show(packets, 'B', 6)} under a key"
            raise NoPlanError("traffic", f"{text}, which leaves max-data-per-key no room.", {})
        if self.longest < SHORTEST_INTERVAL:
            least = self._advice(SHORTEST_INTERVAL)
            raise NoPlanError(
                "shortest interval",
                f"The targets need a key interval of {show(self.longest, 's')}. The shortest is "
                f"{show(SHORTEST_INTERVAL, 's')}, which gives {_in_words(least)}.",
                least,
            )

    def _check_keys(self) -> None:
        economy = self._economy
        needed = rounded(economy.demand(self.longest) * _RESERVE, 3, up=True)
        need = (
            f"{self._why_so_short()} That needs {show(needed, 'bps')} of key, for both directions "
            f"and with {show(economy.control_key_rate, 'bps')} for control keys."
        )
        try:
            self.supply = key_rate(self._evidence.trials, self._seconds)
        except RekeysimError as error:
            if not is_out_of_range(error):
                raise
            cause = str(error).partition(": a hop")[2].partition(", in run")[0]
            self._refuse_keys("distance", f"A hop{cause}. {need}", needed, {})
        self.shortest = max(economy.interval_for(self.supply), SHORTEST_INTERVAL)
        if self.shortest <= self.longest:
            return
        reachable = {}
        if not self.supply:
            has = "The source makes no key."
        elif self.shortest == math.inf:
            has = f"{self.source_makes}, which does not even pay for the control keys."
        else:
            interval = rounded(self.shortest, 3, up=True)
            advice = self._advice(interval)
            reachable = {"key_interval": interval, **advice}
            has = f"{self.source_makes}, which allows an interval of {show(interval, 's')}"
            has += f", with {_in_words(advice)}."
            if interval > self._cap:
                has += " That takes a longer max-interval, and runs of ten intervals or more."
        is_dark = not self.supply and "distance" in self._scenario.key_source
        self._refuse_keys("distance" if is_dark else "key rate", f"{need} {has}", needed, reachable)

    def _advice(self, interval: float, rows: list[Row] | None = None) -> dict[str, float]:
        """Security targets that leave this interval open, by arithmetic and by any runs."""
        advice = {}
        for metric in dict.fromkeys([BITS_PER_KEY_BIT, *(t.metric for t in self._evidence.wishes.security)]):
            value = self._economy.expected(metric, interval)
            if rows:
                near = Target(metric, value * _RESERVE)
                value = max(value, self._bound(near, Point(_USUAL_SAS, interval), rows))
            advice[metric] = rounded(value * _RESERVE, 3, up=True)
        return advice

    def _bound(self, target: Target, point: Point, rows: list[Row]) -> float:
        """What a confirmation would show for a security target, going by these runs."""
        evidence = self._evidence
        runs = evidence.checks(point) if evidence.thinning(point.interval) < 1 else evidence.most_runs(point)
        return evidence.spread(target, point, rows).upper(risk_of(2), runs)

    def _why_so_short(self) -> str:
        cause = f"the target for {self.bound}" if self.bound in UNITS else self.bound
        return f"The key interval is limited to {show(self.longest, 's', 3)} by {cause}."

    def _refuse_keys(self, limit: str, text: str, needed: float, reachable: dict[str, float]) -> NoReturn:
        reachable = reachable | {"key_rate": needed}
        source = self._scenario.key_source
        if "distance" in source and not source["relayPositions"].text:
            distance = reach(self._evidence.trials, self._seconds, needed)
            if distance is None:
                text += " No distance gives enough."
            else:
                text += f" The source gives enough up to {show(distance, 'km')}."
                reachable["distance"] = distance
        raise NoPlanError(limit, text, reachable)

    def _check_runs(self) -> None:
        """Runs have the last word: resets, relays and the ends of a run are not in the arithmetic."""
        evidence = self._evidence
        while True:
            point = Point(_USUAL_SAS, self.longest)
            rows = evidence.searched(point, 3, whole=True)
            if found := strain(evidence, point, rows):
                self._refuse_strain(*found)
            if not all(row["packetsSent"] for row in rows):
                raise RekeysimError(
                    f"a run of {show(evidence.timing(point).total, 's')} sends no packet after its warm-up. "
                    "Give more traffic, smaller packets or a longer duration."
                )
            bounds = ((each, self._bound(each, point, rows)) for each in evidence.wishes.security)
            if not (missed := [(target, high) for target, high in bounds if high > target.limit]):
                return
            self.shorten(missed[0][0], point.interval, missed[0][1], 0.999)

    def shorten(self, target: Target, interval: float, high: float, most: float) -> None:
        """Runs at this interval showed `high` for a security target. Leave at `most` that share of it."""
        if interval <= self.shortest:
            least = {target.metric: rounded(high, 4, up=True)}
            raise NoPlanError(
                "key rate" if self.shortest > SHORTEST_INTERVAL else "shortest interval",
                f"At the shortest interval there is, {show(self.shortest, 's')}, runs can confirm "
                f"no less than {_in_words(least)}. The target is {target}.",
                least,
            )
        self.longest = self._round(max(interval * min(target.limit / high, most), self.shortest))
        self.bound = target.metric

    def _refuse_strain(self, limit: str, how: str) -> NoReturn:
        text = f"{self._why_so_short()} Even then, {how}."
        interval = self.longest
        while (interval := rounded(interval * 1.1, 2, up=True)) <= self._cap:
            point = Point(_USUAL_SAS, interval)
            rows = self._evidence.searched(point, 3, whole=True)
            if not strain(self._evidence, point, rows):
                advice = self._advice(interval, rows)
                text += f" An interval of {show(interval, 's')} works, with {_in_words(advice)}."
                raise NoPlanError(limit, text, {"key_interval": interval, **advice})
            if interval > 4 * self.longest:
                interval *= 2
        text += f" No interval up to {show(self._cap, 's')} ends that."
        if limit == "key rate" and self._evidence.fixed:
            text += " If the store is still filling at the start, set a warmup-period or an initialStock."
        raise NoPlanError(limit, text, {})
