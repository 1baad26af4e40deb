"""The command line."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from .estimates import BLOCK_SECONDS
from .network import Link

PARTS = ("tcp", "bulk", "strongswan")

Number = TypeVar("Number", int, float)


@dataclass(frozen=True)
class Options:
    """None leaves the choice to each part."""

    parts: Sequence[str]
    link: Link | None
    seconds: int | None
    runs: int | None
    congestion_control: str
    output: Path


def _number(kind: type[Number], valid: Callable[[Number], bool], wanted: str) -> Callable[[str], Number]:
    def convert(text: str) -> Number:
        try:
            if valid(value := kind(text)):
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f'"{text}" is not {wanted}')

    return convert


def parse(arguments: Sequence[str] | None = None) -> Options:
    parser = argparse.ArgumentParser(
        prog="testbed", description="Measure Linux TCP and strongSwan in network namespaces. Needs root."
    )
    parser.add_argument("--part", nargs="+", action="extend", choices=PARTS, help="what to measure (all)")
    parser.add_argument(
        "--delay",
        metavar="MS",
        type=_number(float, lambda ms: 0 < ms <= 1000, "a number of milliseconds above 0 and up to 1000"),
        help="one-way delay of your own link, with --loss (the links of the committed results)",
    )
    parser.add_argument(
        "--loss",
        metavar="P",
        type=_number(float, lambda p: 0 <= p <= 0.3, "a probability from 0 to 0.3, such as 0.05 for 5%"),
        help="its probability of losing a packet, in each direction",
    )
    parser.add_argument(
        "--duration",
        metavar="S",
        type=_number(
            int,
            lambda s: 0 < s <= 7200 and s % BLOCK_SECONDS == 0,
            f"a multiple of {BLOCK_SECONDS} seconds, up to 7200",
        ),
        help="seconds of a run (870 for tcp, 120 for strongswan without loss, otherwise 600)",
    )
    parser.add_argument(
        "--runs",
        metavar="N",
        type=_number(int, lambda n: 1 <= n <= 32, "a whole number from 1 to 32"),
        help="runs of each case (8 for tcp, otherwise 4)",
    )
    parser.add_argument("--congestion-control", metavar="NAME", default="cubic", help="for TCP (%(default)s)")
    parser.add_argument(
        "--output",
        metavar="DIR",
        type=Path,
        default="results/testbed",
        help="for the CSV files (%(default)s)",
    )
    given = parser.parse_args(arguments)
    parts = [part for part in PARTS if part in (given.part or PARTS)]
    if (given.delay is None) != (given.loss is None):
        parser.error("a link needs both --delay and --loss, such as --delay 15 --loss 0.05")
    if given.loss == 0 and "bulk" in parts:
        parser.error("without loss, bulk would measure only the processor. Add --part tcp strongswan")
    link = None if given.delay is None else Link(given.delay, given.loss)
    return Options(parts, link, given.duration, given.runs, given.congestion_control, given.output)
