"""The IP secure tunnel against the measurements of Cheng et al."""

import itertools
from collections.abc import Iterator

from rekeysim._validate.check import Bench, Check

_TABLE_2 = "Cheng, Table 2"
# In Mbit/s, fastest first.
_PROTECTED = (("md5", "keyed MD5", 3.7), ("des", "DES-CBC", 2.0), ("des-md5", "both", 1.6))


def checks(bench: Bench) -> Iterator[Check]:
    yield from _file_transfer(bench)
    yield _fragmentation(bench)


def _file_transfer(bench: Bench) -> Iterator[Check]:
    rates = {
        name: bench.means("mkmp", "Ftp", where=f'$protection == "{name}" && $mss == 1452')["goodput"] / 1e6
        for name in ("plain", *(row[0] for row in _PROTECTED))
    }
    yield Check("FTP in the clear (Mbit/s)", _TABLE_2, 8.1, rates["plain"], 0.05, "calibrated")
    for name, title, expected in _PROTECTED:
        yield Check(f"FTP with {title} (Mbit/s)", _TABLE_2, expected, rates[name], 0.25 * expected)
    falls = sum(faster > slower for faster, slower in itertools.pairwise(rates.values()))
    yield Check("falls of the rate over plain, MD5, DES and both", _TABLE_2, 3, falls, 0)


def _fragmentation(bench: Bench) -> Check:
    def is_fragmented(size: int) -> bool:
        # With 1 ms for each IP packet and no other cost, the latency counts the fragments.
        latency = bench.means(
            "mkmp",
            "ProcessingTime",
            "*.alice.ipsec.ipCost=1ms",
            "*.alice.ipsec.cipherRate=0bps",
            "*.alice.ipsec.macRate=0bps",
            where=f'$datagram == {size} && $suite == "ipst-des-md5" && $direction == "output"',
        )["latency"]
        return bool(latency > 1.5e-3)

    largest = max((size for size in (1280, 1436, 1437, 1492) if not is_fragmented(size)), default=0)
    return Check("largest datagram in one fragment (B)", "Cheng, section 5.1", 1436, largest, 0, "calibrated")
