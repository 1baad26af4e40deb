"""MKMP's session key protocol through the NED type, on both engines."""

import pandas as pd
import pytest

import rekeysim
from scenarios import simulate


def test_every_suite_is_keyed_and_refreshed_without_loss(tmp_path):
    runs = simulate(tmp_path, "mkmp.ini", "Suites")
    refreshes = 20 // (1.8 + 0.02)
    assert (runs.keyChanges == 2 * refreshes).all()
    assert (runs.controlBytes == (refreshes + 1) * 3 * (20 + 8 + 52)).all()
    assert (runs.packetsDeciphered + runs.packetsInFlight == runs.packetsSent).all()


def test_an_expired_manual_master_key_is_recorded_even_in_the_warm_up(tmp_path):
    runs = simulate(tmp_path, "mkmp.ini", "Expiry", "--warmup-period=11s")
    assert runs.masterKeyExpiries.item() == 2
    assert runs.packetsHeldBack.item() == runs.packetsSent.item() > 0
    assert runs.goodput.item() == 0


def test_peers_that_disagree_on_the_lifetime_are_refused(tmp_path):
    with pytest.raises(rekeysim.RekeysimError, match="the peer has another value"):
        simulate(tmp_path, "mkmp.ini", "Expiry", "--*.bob.rekeying.keyInterval=3s")


@pytest.mark.inet
def test_the_engines_agree(tmp_path):
    embedded = simulate(tmp_path / "embedded", "mkmp.ini", "Lossy")
    inet = simulate(tmp_path / "inet", "mkmp.ini", "Lossy", engine="inet")
    assert (embedded.retransmissions > 0).all()
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9)
