"""INET is the judge of the embedded engine."""

import re
from pathlib import Path

import pandas as pd
import pytest

import rekeysim
from scenarios import SCENARIOS, simulate

FEATURES = re.findall(r"^\[Config (\w+)\]", (SCENARIOS / "features.ini").read_text(), re.MULTILINE)
BASELINE = Path(__file__).parents[1] / "baselines" / "agreement-inet.csv"


@pytest.mark.inet
@pytest.mark.parametrize("config", FEATURES)
def test_a_seed_gives_the_same_scalars_on_both_engines(tmp_path, config):
    embedded = simulate(tmp_path / "embedded", "features.ini", config)
    inet = simulate(tmp_path / "inet", "features.ini", config, engine="inet")
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9, atol=0)


@pytest.mark.parametrize("config", FEATURES)
def test_no_key_is_ever_wrong(tmp_path, config):
    runs = simulate(tmp_path, "features.ini", config)
    assert (runs.packetsFailedAuthentication == 0).all()


@pytest.mark.slow
def test_both_ratios_are_within_two_points_of_the_inet_baseline(tmp_path):
    ratios = ["decipheredRatio", "outOfSyncRatio"]
    keys = ["installedSas", "keyInterval", "transport", "metric"]
    folder = rekeysim.run("rrp", "Agreement", result_dir=tmp_path, progress=False)
    embedded = rekeysim.summarize(folder, metrics=ratios).set_index(keys)["mean"]
    inet = pd.read_csv(BASELINE).set_index(keys)["mean"]

    gaps = (embedded - inet.reindex(embedded.index)).abs()
    assert gaps.count() == 16 * 2 * len(ratios)
    assert gaps.max() <= 0.02, gaps.idxmax()
