"""Gilbert-Elliott loss and the recovery time in whole runs."""

import pandas as pd
import pytest

import rekeysim
from scenarios import simulate


@pytest.mark.inet
@pytest.mark.parametrize("config", ["Bursts", "KeyOutage"])
def test_a_seed_gives_the_same_scalars_on_both_engines(tmp_path, config):
    embedded = simulate(tmp_path / "embedded", "bursts.ini", config, "--repeat=1")
    inet = simulate(tmp_path / "inet", "bursts.ini", config, "--repeat=1", engine="inet")
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9, atol=0)


def test_the_link_loses_the_chains_mean(tmp_path):
    runs = simulate(tmp_path, "bursts.ini", "Bursts", "--sim-time-limit=2000s", "--repeat=4")
    lost = runs.packetsLostOnLink.sum() / (runs.packetsSent - runs.packetsHeldBack).sum()
    assert lost == pytest.approx((1.8 * 0.01 + 0.2 * 0.8) / 2, rel=0.06)
    assert "recoveryTime" not in runs


def test_other_control_traffic_meets_the_same_bursts(tmp_path):
    def lost(interval):
        options = [
            "--**.link.dropProbability=0",
            "--**.link.burstDropProbability=1",
            "--**.link.datarate=1Gbps",
            "--**.rekeying.keepaliveTimeout=100s",
            f"--**.rekeying.keyInterval={interval}",
            "--warmup-period=10s",
        ]
        return list(simulate(tmp_path / interval, "bursts.ini", "Bursts", *options).packetsLostOnLink)

    first, second = lost("70ms")
    assert lost("900ms") == [first, second]
    assert 0 < first != second


def test_held_traffic_recovers_when_key_comes_again(tmp_path):
    runs = simulate(tmp_path, "bursts.ini", "KeyOutage").reset_index()
    assert (runs.recovered == 1).all()
    assert (runs.watchFrom + runs.recoveryTime).between(10, 10.5).all()


@pytest.mark.parametrize("option", ["--**.link.meanBurstGap=0s", "--*.metrics.recoveryWindow=0s"])
def test_a_length_of_nothing_is_refused(tmp_path, option):
    with pytest.raises(rekeysim.RekeysimError, match="out of range"):
        simulate(tmp_path, "bursts.ini", "Bursts", option)
