"""The example of docs/guides/adding-a-protocol.md, on both engines."""

import math

import pandas as pd
import pytest

from scenarios import simulate


def test_a_key_is_missed_when_every_copy_is_lost(tmp_path):
    runs = simulate(tmp_path, "herald", "Copies", "--repeat=3", filter="$dropProbability != 0.1")
    periods = 3 * 600
    for (copies, drop), point in runs.groupby(["copies", "dropProbability"]):
        chance = drop**copies
        error = math.sqrt(chance * (1 - chance) / periods)
        assert point.outOfSyncRatio.mean() == pytest.approx(chance, abs=4 * error)
        assert point.keysMissed.sum() / (2 * periods) == pytest.approx(chance, abs=4 * error)
    assert len(runs) == 3 * 3 * 3


@pytest.mark.inet
def test_the_engines_agree(tmp_path):
    study = ("herald", "Copies", "--repeat=1", "--sim-time-limit=10s")
    where = "$copies == 2 && $dropProbability == 0.3"
    embedded = simulate(tmp_path / "embedded", *study, filter=where)
    inet = simulate(tmp_path / "inet", *study, filter=where, engine="inet")
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9)
    assert inet.packetsOutOfSync.item() > 0


@pytest.mark.inet
def test_the_engines_agree_on_scarce_and_late_keys(tmp_path):
    scarce = ['--*.qkd.typename="BlockKeySource"', "--*.qkd.keyRate=3kbps", "--*.qkd.blockSize=3000b"]
    scarce += ["--*.qkd.arrivalSkew=53ms", '--**.starvationPolicy="hold"']
    study = ("herald", "Copies", "--repeat=1", "--sim-time-limit=10s", *scarce)
    where = "$copies == 1 && $dropProbability == 0"
    embedded = simulate(tmp_path / "embedded", *study, filter=where)
    inet = simulate(tmp_path / "inet", *study, filter=where, engine="inet")
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9)
    assert inet.packetsHeldBack.item() > 0
    assert inet.packetsOutOfSync.item() > 0
