"""IKEv2 against strongSwan: its documented back-off, and the messages of two of its daemons."""

from collections.abc import Iterator

from rekeysim._validate.check import Bench, Check

_IP_AND_UDP = 28
_ALICE_REKEYS = "*.alice.rekeying.keyInterval=10s"
# The IKE messages of strongSwan 5.9.8 with aes256gcm16-prfsha256-ecp256 in tunnel mode, in bytes.
_REKEYINGS = (
    ("a child SA with PFS", (_ALICE_REKEYS,), (269, 257, 69, 69)),
    ("a child SA without PFS", (_ALICE_REKEYS, "**.pfs=false"), (189, 177, 69, 69)),
    ("the IKE SA", ("**.ikeInterval=10s",), (213, 213, 65, 57)),
)


def checks(bench: Bench) -> Iterator[Check]:
    idle = ("repeat=1", "*.alice.app[0].dataRate=0bps")
    cut = ("**.link.dropProbability=1", "sim-time-limit=200s", "warmup-period=0s")
    seconds = bench.means("ike", "General", *idle, *cut)["giveUpTime"]
    yield Check(
        "time at which a request is given up (s)", "strongSwan's manual", 165, seconds, 0.5, "verified"
    )

    for name, settings, sizes in _REKEYINGS:
        run = bench.means(
            "ike", "General", *idle, "sim-time-limit=15s", '**.rekeying.mode="tunnel"', *settings
        )
        expected = sum(sizes) + len(sizes) * _IP_AND_UDP
        yield Check(f"rekeying {name} (B)", "strongSwan 5.9.8", expected, run["controlBytes"], 0, "verified")
