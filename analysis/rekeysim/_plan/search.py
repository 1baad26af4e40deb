"""The search for the fewest SAs, and its confirmation on fresh seeds."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NoReturn

from rekeysim._formula.probability import MAX_SPREAD, out_of_sync_probability
from rekeysim._plan.bounds import Spread, risk_of
from rekeysim._plan.errors import NoPlanError
from rekeysim._plan.evidence import MAX_ATTEMPTS, SEED_BLOCK, Evidence
from rekeysim._plan.limits import Limits, strain
from rekeysim._plan.quantities import rounded, show
from rekeysim._plan.targets import LOSSES, SECURITY, Estimate, Target
from rekeysim._plan.trials import Point, Row, share

MAX_SAS = 100_000

# The search goes over the same ground twice, with these shares of a confirmation's runs.
_DEPTHS = (1 / 16, 1 / 3)
# Later attempts may take less risk, and get this many times the runs.
_SECOND_WIND = 3
_FIRST_RUNS = 8
_FEWEST_CONFIRMING = 30
_SEARCH_RISK = 0.005
# A candidate must clear its predicted interval by this factor, or half of all confirmations would fail.
_MARGIN = 1.5
_SHORTER = (0.7, 0.5, 0.25, 0.1)


@dataclass(frozen=True)
class Confirmation:
    point: Point
    attempt: int
    estimates: tuple[Estimate, ...]
    #: The runs that had all the traffic.
    rows: list[Row]


def least(holds: Callable[[int], bool], guess: int, low: int, high: int) -> int | None:
    """The first number from `low` to `high` that holds, if all later ones do. A near `guess` saves calls."""
    if low > high:
        return None
    at = min(max(guess, low), high)
    step = max(1, at // 8)
    if holds(at):
        while at > low and holds(below := max(at - step, low)):
            at, step = below, 2 * step
        if at == low:
            return low
    else:
        while at < high and not holds(above := min(at + step, high)):
            at, step = above, 2 * step
        if at == high:
            return None
        below, at = at, above
    return below + 1 + bisect_left(range(below + 1, at), True, key=holds)


@dataclass
class Search:
    evidence: Evidence
    limits: Limits
    say: Callable[[str], None]
    attempt: int = 1
    # For each interval, the fewest SAs that no confirmation has failed.
    _floors: dict[float, int] = field(default_factory=dict)
    # A candidate that failed only for want of runs.
    _again: Point | None = None

    @property
    def _delivery(self) -> tuple[Target, ...]:
        return self.evidence.wishes.delivery

    def find(self) -> Confirmation:
        point = Point(self._guess(), self.limits.longest)
        while self.attempt <= MAX_ATTEMPTS:
            point = self._again or self._candidate(point.sas) or self._refuse()
            if confirmation := self._confirm(point):
                return confirmation
        raise NoPlanError(
            "evidence",
            f"{MAX_ATTEMPTS} confirmations failed, the last with {_name(point)}. Raise the effort.",
            {},
        )

    def _guess(self) -> int:
        """The formula's answer. It is exact for UDP, and TCP needs more."""
        scenario, interval = self.evidence.trials.scenario, self.limits.longest
        limit = min((each.limit for each in self._delivery if each.metric in LOSSES), default=0.001)
        low, high = scenario.delays
        delay = (low, high) if scenario.reorders and high - low < MAX_SPREAD * interval / 50 else high

        def meets(sas: int) -> bool:
            return out_of_sync_probability(sas, interval, scenario.drop or 0, delay) <= limit

        return least(meets, 1, 1, MAX_SAS) or 1

    def _candidate(self, guess: int) -> Point | None:
        """The longest interval usually needs the fewest SAs. A shorter one wins only by needing fewer."""
        longest, most = self.limits.longest, self.evidence.wishes.max_sas
        best = self._fewest(longest, guess, most)
        for interval in self._shorter_intervals():
            most = best.sas - 1 if best else most
            hopeful = most > 0 and self._promises(Point(most, interval), _DEPTHS[0])
            if hopeful and (point := self._fewest(interval, most, most)) and self._sustains(point):
                best = point
        return best

    def _shorter_intervals(self) -> list[float]:
        limits = self.limits
        edge = rounded(limits.shortest, 3, up=True)
        intervals = (max(rounded(limits.longest * part, 2), edge) for part in _SHORTER)
        return [each for each in dict.fromkeys(intervals) if each < limits.longest]

    def _sustains(self, point: Point) -> bool:
        return not strain(self.evidence, point, self.evidence.searched(point, 2, whole=True))

    def _fewest(self, interval: float, guess: int, most: int) -> Point | None:
        found: int | None = guess
        for depth in _DEPTHS:

            def holds(sas: int, depth: float = depth) -> bool:
                return self._promises(Point(sas, interval), depth)

            found = least(holds, found or most, self._floors.get(interval, 1), most)
        if found and found % 2 and found > 1 and self.evidence.trials.scenario.ignores_sas_behind:
            found = min(found + 1, most)
        return Point(found, interval) if found else None

    def _spreads(self, point: Point, rows: list[Row]) -> list[tuple[Target, Spread]]:
        return [(each, self.evidence.spread(each, point, rows)) for each in self._delivery]

    def _promises(self, point: Point, depth: float) -> bool:
        """Whether a confirmation is likely to succeed. Runs are added only while that is open."""
        most = self._most_runs(point)
        enough = max(int(self.evidence.most_runs(point) * depth), _FIRST_RUNS)
        rows = self.evidence.searched(point, enough // 4 if enough > 4 * _FIRST_RUNS else min(enough, 12))
        while True:
            spreads = self._spreads(point, rows)
            if any(self._is_out_of_reach(target, spread, most) for target, spread in spreads):
                return False
            if len(rows) >= enough or self._would_pass(spreads, len(rows)):
                return self._would_pass(spreads, most)
            rows = self.evidence.searched(point, min(3 * len(rows), enough))

    def _most_runs(self, point: Point) -> int:
        return min(self.evidence.most_runs(point) * (1 if self.attempt == 1 else _SECOND_WIND), SEED_BLOCK)

    def _is_out_of_reach(self, target: Target, spread: Spread, runs: int) -> bool:
        """Whether even the luckiest reading of the sample would not be confirmed."""
        lucky = replace(spread, mean=max(spread.lower(_SEARCH_RISK), spread.least), deviation=0)
        return lucky.upper(risk_of(self.attempt), runs) > target.ceiling

    def _would_pass(self, spreads: list[tuple[Target, Spread]], runs: int, margin: float = _MARGIN) -> bool:
        risk = risk_of(self.attempt)
        return all(s.mean + margin * (s.upper(risk, runs) - s.mean) <= t.ceiling for t, s in spreads)

    def _confirm(self, point: Point) -> Confirmation | None:
        """The number of runs is fixed before the first of them, and they are looked at once."""
        evidence, attempt, risk = self.evidence, self.attempt, risk_of(self.attempt)
        most, runs = self._most_runs(point), _FEWEST_CONFIRMING
        spreads = self._spreads(point, evidence.searched(point, _FIRST_RUNS))
        while runs < most and (attempt > 1 or not self._would_pass(spreads, runs, 2.5)):
            runs = min(math.ceil(1.25 * runs), most)
        self.say(f"Confirming {_name(point)} on {runs} fresh runs")
        rows = whole = evidence.fresh(point, attempt, runs)
        if evidence.thinning(point.interval) < 1:
            whole = evidence.fresh(point, attempt, evidence.checks(point), whole=True)
        self.attempt, self._again = attempt + 1, None

        spreads = self._spreads(point, rows)
        spreads += [(each, evidence.spread(each, point, whole)) for each in evidence.wishes.security]
        missed = [t.estimate(s, risk) for t, s in spreads if s.upper(risk) > t.ceiling]
        contradicted = [
            t.estimate(s, risk) for t, s in self._spreads(point, whole) if s.lower(risk) > t.ceiling
        ]
        missed += contradicted
        strained = strain(evidence, point, whole)
        if not (missed or strained):
            return Confirmation(point, attempt, tuple(t.estimate(s, risk) for t, s in spreads), whole)

        self.say(f"Not confirmed: {strained[1] if strained else missed[0]}")
        if strained and point.interval == self.limits.longest:
            text = f"The targets need {_name(point)}, and then {strained[1]}."
            raise NoPlanError(strained[0], text, {})
        if strained:
            self._floors[point.interval] = MAX_SAS + 1
        elif missed[0].metric in SECURITY:
            target = next(each for each in evidence.wishes.security if each.metric == missed[0].metric)
            self.limits.shorten(target, point.interval, missed[0].high, 0.99)
        elif attempt == 1 and self._would_pass(spreads, self._most_runs(point)) and not contradicted:
            self._again = point
        else:
            self._floors[point.interval] = point.sas + max(1, attempt * point.sas // 16)
        return None

    def greatest_miss(self, point: Point) -> tuple[int, Estimate] | None:
        """The most SAs below the plan's whose whole interval misses a target, at the plan's key interval."""
        misses: dict[int, Estimate] = {}

        def is_open(sas: int) -> bool:
            other = Point(sas, point.interval)
            most = self.evidence.most_runs(other)
            for depth in _DEPTHS:
                rows = self.evidence.searched(other, max(int(most * depth), _FIRST_RUNS))
                spreads = self._spreads(other, rows)
                for target, spread in spreads:
                    if spread.lower(risk_of(1)) > target.ceiling:
                        misses[sas] = target.estimate(spread, risk_of(1))
                        return False
                if all(spread.mean <= target.ceiling for target, spread in spreads):
                    break
            return True

        least(is_open, point.sas - 1, 1, point.sas - 1)
        return max(misses.items(), key=lambda miss: miss[0], default=None)

    def _confirmable(self, target: Target, point: Point, spread: Spread) -> Target:
        """The nearest target that runs like these confirm. A looser one gets fewer runs, hence the loop."""
        while True:
            others = tuple(target if each.metric == target.metric else each for each in self._delivery)
            runs = replace(self.evidence, wishes=replace(self.evidence.wishes, targets=others)).most_runs(
                point
            )
            bound = max(
                target.sign * (spread.mean + _MARGIN * (spread.upper(risk_of(1), runs) - spread.mean)), 0
            )
            looser = Target(target.metric, rounded(bound, 2 if target.sign > 0 else 5, up=target.sign > 0))
            if looser.ceiling <= target.ceiling:
                return target
            target = looser

    def _refuse(self) -> NoReturn:
        evidence, longest = self.evidence, self.limits.longest
        point = Point(evidence.wishes.max_sas, longest)
        most = evidence.most_runs(point)
        rows = evidence.searched(point, max(most // 8, _FIRST_RUNS))
        spreads = self._spreads(point, rows)
        risk = risk_of(1)
        target, spread = max(
            spreads, key=lambda t: (t[1].mean > t[0].ceiling, not self._would_pass([t], most))
        )
        estimate = target.estimate(spread, risk)
        reachable = {target.metric: estimate.mean}
        text = f"{_name(point)} give {estimate}, and the target is {target}."

        wider = self._fewest(longest, point.sas + 1, max(point.sas, 10_000))
        if wider and wider.sas > point.sas:
            text += f" About {wider.sas} SAs would meet it."
            raise NoPlanError("most SAs", text, reachable | {"max_sas": wider.sas})
        widest = Point(max(point.sas, 10_000), longest)
        rows = evidence.searched(widest, max(most // 8, _FIRST_RUNS))
        spread = evidence.spread(target, widest, rows)
        if spread.mean <= target.ceiling:
            sure = self._confirmable(target, widest, spread)
            mend = (
                "Raise the effort." if most < SEED_BLOCK else "That is the most runs. Give a longer duration."
            )
            text += (
                f" {most} runs cannot rule out the rare events that would break it. A plan can confirm "
                f"{sure}. {mend}"
            )
            raise NoPlanError("evidence", text, {target.metric: sure.limit})
        causes = {
            "packetsLostOnLink": ("link loss", "are lost on the link"),
            "packetsHeldBack": ("link loss", "are held back while the tunnel resets"),
            "packetsOutOfSync": ("link loss", "are out of sync while the control channel recovers"),
            "packetsReplayed": ("reordering", "fall behind the anti-replay window"),
            "packetsInFlight": ("delay", "are still in flight when a run ends"),
        }
        if target.metric in LOSSES:
            del causes["packetsLostOnLink"], causes["packetsInFlight"]
        fates = {fate: share(rows, fate) for fate in sorted(causes, key=lambda fate: -share(rows, fate))}
        named = [f"{show(part, '%', 3)} {causes[fate][1]}" for fate, part in fates.items() if part > 1e-5]
        text += f" More SAs do not help. Of the packets sent with {widest.sas}, "
        text += f"{', '.join(named) or 'all arrive'}."
        raise NoPlanError(causes[next(iter(fates))][0] if named else "traffic", text, reachable)


def _name(point: Point) -> str:
    return f"{point.sas} SA{'s' * (point.sas != 1)} at {show(point.interval, 's', 6)}"
