"""The IP secure tunnel against the measurements of Cheng et al."""

import itertools
from collections.abc import Iterator

from rekeysim._validate.check import Bench, Check, last_step

_TABLE_2 = "Cheng, Table 2"
# In Mbit/s, fastest first.
_PROTECTED = (("md5", "keyed MD5", 3.7), ("des", "DES-CBC", 2.0), ("des-md5", "both", 1.6))
_FRAGMENTS = (
    "Table 1's cipher speeds, the calibrated plain rate, and our assumption that every segment is cut in two "
    "fragments that each cost as much as a whole packet. The tolerance of 25% is our choice."
)
_IP_AND_UDP = 28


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
        row = f"FTP with {title} (Mbit/s)"
        yield Check(row, _TABLE_2, expected, rates[name], 0.25 * expected, "predicted", rests_on=_FRAGMENTS)
    falls = sum(faster > slower for faster, slower in itertools.pairwise(rates.values()))
    yield Check("falls of the rate over plain, MD5, DES and both", _TABLE_2, 3, falls, 0, "verified")


def _fragmentation(bench: Bench) -> Check:
    def is_whole(payload: int) -> bool:
        # With 1 ms for each IP packet and no other cost, the latency counts the fragments.
        latency = bench.means(
            "mkmp",
            "General",
            "**.link.datarate=1000Gbps",
            "*.alice.ipsec.ipCost=1ms",
            "*.*.numApps=1",
            '*.alice.app[0].typename="UdpTrafficSource"',
            '*.alice.app[0].destAddress="bob"',
            f"*.alice.app[0].messageLength={payload}B",
            "*.alice.app[0].dataRate=10kbps",
            '*.bob.app[0].typename="UdpTrafficSink"',
        )["latency"]
        return bool(latency < 1.5e-3)

    largest = _IP_AND_UDP + last_step(is_whole, 1024)
    return Check("largest datagram in one fragment (B)", "Cheng, section 5.1", 1436, largest, 0, "calibrated")
