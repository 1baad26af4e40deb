"""Rare losses: against the formula, a Markov chain of the bursts, and plain runs."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import expm

import rekeysim
from sweeps import study_with

UDP = '**.rekeying.controlTransport = "udp"'
BASE = [
    "sim-time-limit = 10s",
    "**.link.datarate = 100Gbps",
    "**.link.delay = 5ms",
    "**.link.dropProbability = 0.001",
    "**.rekeying.keyInterval = 25ms",
    "**.rekeying.installedSas = 5",
    '*.alice.app[0].pattern = "poisson"',
]
FAST = "*.alice.app[0].dataRate = 60Gbps"


def rare(folder, *lines, **options):
    return rekeysim.rare(
        study_with(folder, *lines, *BASE), "Mine", **{"precision": 0.3, "effort": 2, "jobs": 1} | options
    )


@pytest.mark.slow
def test_it_finds_the_formulas_losses_with_resets_at_60_gbps(tmp_path):
    found = rare(tmp_path, UDP, FAST, "**.rekeying.installedSas = 2", "**.link.dropProbability = 1e-6")
    link = (2, 0.025, 1e-6, 0.005)
    expected = [rekeysim.out_of_sync_probability(*link), rekeysim.rekeying_loss_probability(*link)]
    assert list(found["mean"]) == pytest.approx(expected, rel=0.15, abs=0)
    assert found["trusted"].all()


@pytest.mark.slow
@pytest.mark.parametrize(("sas", "in_burst", "rate"), [(9, 1, FAST), (7, 0.5, "")])
def test_bursts_agree_with_their_markov_chain(tmp_path, sas, in_burst, rate):
    lines = [f"**.rekeying.installedSas = {sas}", f"**.link.burstDropProbability = {in_burst}", rate]
    lines += [
        "**.rekeying.maxCatchUp = 1000",
        "**.link.meanBurstLength = 10ms",
        "**.link.meanBurstGap = 100s",
    ]
    found = rare(tmp_path, UDP, *lines, metrics="outOfSyncRatio")

    # A packet is out of sync if it arrives, and its own request and half a window before that were lost.
    rates, drops = np.array([[-0.01, 0.01], [100, -100]]), np.array([0.001, in_burst])
    stationary = np.array([100, 0.01]) / 100.01
    all_lost = stationary * drops @ np.linalg.matrix_power(expm(0.025 * rates) * drops, sas // 2)
    arrives = np.mean([expm(phase * rates) @ (1 - drops) for phase in np.linspace(0, 0.025, 200)], axis=0)
    expected = all_lost @ arrives / (stationary @ (1 - drops))
    assert expected < 1e-8
    assert found["mean"].item() == pytest.approx(expected, rel=0.3, abs=0)


@pytest.mark.slow
@pytest.mark.parametrize(("tcp", "sas", "burst"), [("MinRtoTcp", 9, 0), ("LinuxTcp", 2, 200)])
def test_over_tcp_it_agrees_with_plain_runs(tmp_path, tcp, sas, burst):
    lines = [f'**.tcp.typename = "{tcp}"', f"**.rekeying.installedSas = {sas}", "warmup-period = 30s"]
    lines += ["**.rekeying.keyInterval = 400ms", "*.alice.app[0].dataRate = 0.03Mbps", "sim-time-limit = 90s"]
    lines += ["**.link.dropProbability = 0.01", f"**.link.meanBurstLength = {burst}ms"]
    found = rare(tmp_path, *lines, metrics="rekeyingLossRatio").iloc[0]
    overrides = ["--repeat=20", "--sim-time-limit=5000s"]
    folder = rekeysim.run(tmp_path / "mine.ini", "Mine", overrides=overrides, result_dir=tmp_path / "out")
    plain = rekeysim.read_scalars(folder).query("name == 'rekeyingLossRatio'")["value"]
    error = np.hypot(plain.sem(), (found["ci_high"] - found["mean"]) / 2)
    assert abs(found["mean"] - plain.mean()) < 3 * error < 0.6 * plain.mean()


def test_too_little_effort_is_not_trusted_and_any_number_of_jobs_gives_the_same(tmp_path):
    one, two = (rare(tmp_path, UDP, effort=0.3, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)
    assert (one["mean"] > 0).all()
    assert not one["trusted"].any()
    assert one["doubt"].str.contains("effort").all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["**.link.dropProbability = 0"], "no link can lose a control packet"),
        (["*.alice.app[0].startTime = 20s"], "no data got through"),
        (["sim-time-limit = 0.5s"], "lengthen sim-time-limit"),
        (["**.rekeying.advanceOnData = true"], "advanceOnData"),
        (["**.rekeying.keyFailureProbability = 1e-9"], "keyFailureProbability"),
        (["**.link.drawPerPacket = true", "**.link.delay = exponential(5ms)"], "overtake"),
        (["**.link.drawPerPacket = true", "**.link.delay = uniform(5ms, 35ms)"], "overtake"),
    ],
)
def test_it_says_why_it_cannot_be_trusted(tmp_path, lines, words):
    row = rare(tmp_path, UDP, *lines, effort=0.05).iloc[0]
    assert not row["trusted"]
    assert words in row["doubt"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"precision": 10}, "Write 10% as 0.1"),
        ({"effort": float("nan")}, "effort must be"),
        ({"jobs": 0}, "at least 1"),
        ({"metrics": "goodput"}, "cannot estimate goodput"),
    ],
)
def test_bad_input_is_named(tmp_path, options, words):
    with pytest.raises(rekeysim.RekeysimError, match=words):
        rare(tmp_path, **options)


def test_other_protocols_are_refused():
    with pytest.raises(rekeysim.RekeysimError, match="Rapid Rekeying, which run 0"):
        rekeysim.rare("ike", "IkeInterval", filter="0", effort=0.01)


def test_the_command_prints_summarys_columns_and_its_doubts(tmp_path, cli):
    ini = study_with(tmp_path, UDP, "**.rekeying.keyInterval = ${keyInterval=25, 50}ms", *BASE)
    result = cli("rare", ini, "-c", "Mine", "--csv", "--effort=0.05", "--**.link.delay=1ms")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert list(table) == ["keyInterval", "metric", "n", "mean", "ci_low", "ci_high", "trusted", "doubt"]
    assert list(table["keyInterval"]) == [25, 25, 50, 50]
    assert "outOfSyncRatio at keyInterval=50 cannot be trusted" in result.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["mine.ini"]
