"""Linux's TCP: how late it delivers key change requests, and how fast it carries bulk data."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from . import estimates
from .lab import Lab
from .network import Link, Pair
from .results import Row
from .traffic import Flow, Messages, Traffic, connect_tcp

REQUEST_LINKS = (Link(15, 0.05), Link(5, 0.1), Link(50, 0.02), Link(100, 0.01))
BULK_LINKS = (*REQUEST_LINKS, Link(15, 0.01), Link(15, 0.001))
KEY_INTERVALS_MS = (25, 50, 100, 200)
INSTALLED_SAS = (5, 15)
REQUEST_BYTES = 32
BULK_WRITE_BYTES = 65536
WARM_UP_SECONDS = 30
# Requests go on for this long after the last that counts, so that it is repaired like any other.
TAIL_SECONDS = 5


def measure_requests(lab: Lab, links: Sequence[Link], seconds: int, runs: int, control: str) -> Iterator[Row]:
    cases = list(product((False, True), KEY_INTERVALS_MS))
    connections = [case for case in cases for _ in range(runs)]
    started = []
    for link in links:
        pair = Pair(lab, link)
        sockets = connect_tcp(pair, control, [nagle for nagle, _ in connections])
        flows = [
            Flow("requests", ends, REQUEST_BYTES, interval_ms / 1000)
            for ends, (_, interval_ms) in zip(sockets, connections, strict=True)
        ]
        started.append((pair, Traffic(pair, flows, WARM_UP_SECONDS + seconds + TAIL_SECONDS)))
    for pair, traffic in started:
        messages, round_trips = traffic.finish()
        pair.cut()
        for (index, (nagle, interval_ms)), sas in product(enumerate(cases), INSTALLED_SAS):
            yield {
                "delayMs": pair.link.delay_ms,
                "loss": pair.link.loss,
                "nagle": str(nagle).lower(),
                "keyIntervalMs": interval_ms,
                "installedSas": sas,
                **request_columns(messages[index * runs :][:runs], pair.link, interval_ms, sas, seconds),
                "runs": runs,
                "seconds": seconds,
                **estimates.round_trip_columns(round_trips),
                "congestionControl": control,
            }


def request_columns(runs: Sequence[Messages], link: Link, interval_ms: int, sas: int, seconds: int) -> Row:
    keys = slice(WARM_UP_SECONDS * 1000 // interval_ms, (WARM_UP_SECONDS + seconds) * 1000 // interval_ms)
    shares = [estimates.out_of_sync(run["sent"], run["delivered"], link.delay_ms / 1000, sas) for run in runs]
    blocks = np.concatenate([estimates.block_means(share[keys], interval_ms / 1000) for share in shares])
    delays = np.concatenate([(run["delivered"] - run["sent"])[keys] for run in runs])
    return {
        **_interval_columns("outOfSyncPercent", 100 * blocks, digits=2),
        **{f"requestDelayP{p}Ms": round(estimates.percentile_ms(delays, p), 0) for p in (50, 90, 99)},
    }


def measure_bulk(lab: Lab, links: Sequence[Link], seconds: int, runs: int, control: str) -> Iterator[Row]:
    started = []
    for link in links:
        pair = Pair(lab, link)
        flows = [
            Flow("bulk", ends, BULK_WRITE_BYTES, 1) for ends in connect_tcp(pair, control, [True] * runs)
        ]
        started.append((pair, Traffic(pair, flows, WARM_UP_SECONDS + seconds + 1)))
    for pair, traffic in started:
        samples, round_trips = traffic.finish()
        pair.cut()
        edges = [run[WARM_UP_SECONDS :: estimates.BLOCK_SECONDS] for run in samples]
        rates = np.concatenate([8 * np.diff(run["bytesDelivered"]) / np.diff(run["sent"]) for run in edges])
        yield {
            "delayMs": pair.link.delay_ms,
            "loss": pair.link.loss,
            **_interval_columns("goodputMbps", rates / 1e6, digits=3),
            "runs": runs,
            "seconds": seconds,
            **estimates.round_trip_columns(round_trips),
            "congestionControl": control,
        }


def _interval_columns(name: str, blocks: estimates.Floats, digits: int) -> Row:
    figures = zip((name, "low", "high"), estimates.bootstrap(blocks), strict=True)
    return {column: round(figure, digits) for column, figure in figures}
