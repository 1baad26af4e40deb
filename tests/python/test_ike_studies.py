"""The studies of ike.ini against arithmetic, and against INET."""

import pandas as pd
import pytest

from scenarios import simulate


def test_without_overlap_a_rekeying_loses_what_is_in_flight(tmp_path):
    # Alice alone rekeys, and sends under the old SA for a round trip after Bob has dropped it.
    only_alice = ("--*.bob.rekeying.keyInterval=0s", "--*.alice.rekeying.rekeyJitter=0.1", "--repeat=1")
    runs = simulate(tmp_path, "ike", "IkeInterval", *only_alice, filter="$keyInterval == 1")
    none, overlapping = runs.sort_index(level="overlap").itertuples()
    packets_a_round_trip = 2 * 0.015 * 2e6 / (8 * 1400)
    assert none.packetsOutOfSync / (none.keyChanges / 2) == pytest.approx(packets_a_round_trip, rel=0.1)
    assert overlapping.packetsOutOfSync == 0


def test_a_restart_costs_the_wait_for_the_next_probe_and_its_back_off(tmp_path):
    where = "$dpdInterval == 1"
    runs = simulate(tmp_path, "ike", "IkeRestart", "--repeat=2", filter=where).reset_index()
    back_off = 4 * (1.8 ** (runs.retransmitTries + 1) - 1) / 0.8
    lost_seconds = (1 - runs.decipheredRatio) * 355
    assert (lost_seconds - back_off).between(0, 1.3).all()


def test_a_random_key_interval_runs_with_every_seed(tmp_path):
    # Half of the draws are below the shortest interval, which as a constant is an error.
    random = ("--**.keyInterval=uniform(0s, 200us)", "--repeat=6", "--sim-time-limit=0.2s")
    runs = simulate(tmp_path, "ike", "IkeHandshake", *random, filter="0..5")
    assert list(runs.handshakes) == [1] * 6


@pytest.mark.inet
@pytest.mark.parametrize(
    ("config", "seconds", "where"),
    [
        ("IkeInterval", 15, "$keyInterval == 0.25"),
        ("IkeVolume", 15, "$kilobytes == 100"),
        ("IkeLoss", 60, "$dropProbability == 0.1"),
        ("IkeRestart", 110, "$dpdInterval == 1 && $retransmitTries == 2"),
    ],
)
def test_a_seed_gives_the_same_scalars_on_both_engines(tmp_path, config, seconds, where):
    short = ("--repeat=1", f"--sim-time-limit={seconds}s")
    embedded = simulate(tmp_path / "embedded", "ike", config, *short, filter=where)
    inet = simulate(tmp_path / "inet", "ike", config, *short, engine="inet", filter=where)
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9, atol=0)
