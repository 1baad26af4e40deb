"""The paper's laboratory experiments and future work, against what their settings imply."""

import numpy as np
import pandas as pd
import pytest

from scenarios import simulate

# Seconds, a run filter and further overrides.
SHORT = {
    "OmitSingle": (20, "$omitAfter == 10 && $installedSas <= 5"),
    "OmitBurst": (30, None),
    "LinkCut": (50, "$cutLength == 2s || $cutLength == 15s"),
    "KeyFailure": (10, "$keyFailureProbability == 0.1"),
    "KeyPeriod": (2.2, '$keyPeriod == "20ms"', "--**.link.datarate=10Mbps"),
    "Endurance": (30, None),
    "Adaptive": (36, "$target == 200 && ($dataRate == 0.3 || $dataRate == 1.5)"),
    "Epsilon": (10, "$keyInterval == 200"),
}


def study(folder, config, seconds, where=None, *overrides, engine="embedded"):
    options = ["--repeat=1", f"--sim-time-limit={seconds}s", *overrides]
    return simulate(folder, "rrp", config, *options, filter=where, engine=engine).reset_index()


@pytest.mark.inet
@pytest.mark.parametrize("config", SHORT)
def test_the_engines_agree(tmp_path, config):
    embedded = study(tmp_path / "embedded", config, *SHORT[config])
    inet = study(tmp_path / "inet", config, *SHORT[config], engine="inet")
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9, atol=0)


@pytest.mark.inet
def test_the_engines_agree_on_a_slave_that_lacks_keys(tmp_path):
    embedded, inet = (
        simulate(tmp_path / engine, "starvation.ini", "LateSlave", engine=engine, filter="$keyInterval < 1")
        for engine in ("embedded", "inet")
    )
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9, atol=0)


def test_a_slave_that_lacks_keys_causes_no_reset_and_recovers(tmp_path):
    whole = simulate(tmp_path / "whole", "starvation.ini", "LateSlave")
    assert (whole.resets == 0).all()
    assert (whole.query("keyInterval < 1").packetsOutOfSync > 0).all(), "the slave did lack keys"
    late = simulate(tmp_path / "late", "starvation.ini", "LateSlave", "--warmup-period=190s")
    assert (late.packetsDeciphered + late.packetsInFlight == late.packetsSent).all()
    assert (late.controlKeyChanges > 0).all()


def test_a_single_omitted_request_costs_nothing_with_an_sa_ahead(tmp_path):
    runs = study(tmp_path, "OmitSingle", 60, "$omitAfter == 10").set_index("installedSas")
    assert (runs.resets == 0).all()
    assert runs.pingAnsweredRatio.tolist() == [pytest.approx(10 / 11, abs=0.02), 1, 1]


def test_a_burst_resets_each_cycle_and_loses_what_lies_beyond_the_window(tmp_path):
    runs = study(tmp_path, "OmitBurst", 126, None, "--*.*.app[0].sendInterval=37ms")
    assert runs.resets.tolist() == [10, 10]
    assert runs.pingAnsweredRatio.tolist() == pytest.approx([1 - 25 / 250, 1], abs=0.003)


def test_only_a_long_cut_resets_and_the_tunnel_always_recovers(tmp_path):
    where = "$cutLength == 2s || $cutLength == 32s"
    assert study(tmp_path / "whole", "LinkCut", 70, where).resets.tolist() == [0, 0, 2, 2]
    after = study(tmp_path / "after", "LinkCut", 70, where, "--warmup-period=60s")
    assert (after.pingAnsweredRatio == 1).all()


def test_a_key_change_fails_at_either_end(tmp_path):
    (run,) = study(tmp_path, "KeyFailure", 600, "$keyFailureProbability == 0.1").itertuples()
    # Each attempt fails at the master, or else counts as a change and may fail at the slave.
    expected = run.keyChanges / 0.9 * (1 - 0.9**2)
    assert run.resets == pytest.approx(expected, abs=4 * np.sqrt(expected))


def test_the_period_holds_the_target_until_the_key_rate_limits_it(tmp_path):
    runs = study(tmp_path, "Adaptive", 120, "$target == 100 && ($dataRate == 0.3 || $dataRate == 1.5)")
    saturated = 2 * 1.5e6 * 1408 / 1400 / 12500
    assert runs.dataBitsPerKeyBit.tolist() == pytest.approx([100, saturated], rel=0.02)
    assert (runs.starvationTime == 0).all()


@pytest.mark.parametrize("suite", ["aes256gcm16", "aes256ccm12", "chacha20poly1305"])
def test_epsilon_is_the_sum_over_keys(tmp_path, suite):
    # From the first second on, each key protects 100 packets of 90 blocks with the associated data.
    overrides = ["--**.link.dropProbability=0", "--*.alice.app[0].dataRate=1.12Mbps"]
    overrides += ["--**.link.delay=1ms", '--**.rekeying.controlTransport="udp"']
    overrides += ["--*.alice.app[0].startTime=1.005s", "--*.alice.app[0].stopTime=11s"]
    where = f'$keyInterval == 1000 && $suite == "{suite}"'
    (run,) = study(tmp_path, "Epsilon", 12, where, *overrides).itertuples()
    q, length, forgeries = 100, 90, 12
    expected = {
        "aes256gcm16": 10 * (q * length + q + 1) ** 2 / 2**129 + 2 * forgeries * (length + 1) / 2**128,
        "aes256ccm12": 10 * ((2 * length * q) ** 2 + (2 * length * (q + 1)) ** 2) / 2**128
        + forgeries / 2**96,
        "chacha20poly1305": forgeries * (length + 1) / 2**103,
    }
    # CCM's second term takes each key's own v, which is 2 for the first.
    assert run.epsilonCipher == pytest.approx(expected[suite], rel=1e-3 if "ccm" in suite else 1e-8, abs=0)
    assert run.dataPerKeyMax == q * 1408
    assert run.epsilon == pytest.approx(-(-run.keyBitsConsumed // 100000) * 1e-10, rel=1e-9, abs=0)


def test_epsilon_is_nan_for_a_suite_without_a_bound(tmp_path):
    runs = study(tmp_path, "Laboratory", 3, None, '--**.rekeying.dataSuite="aes256cbc-sha256"')
    assert runs[["epsilon", "epsilonCipher"]].isna().all(axis=None)
