from collections.abc import Iterator

from rekeysim._validate.check import Bench, Check


def checks(bench: Bench) -> Iterator[Check]:
    yield from ()
