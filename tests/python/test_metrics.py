"""The metrics that judge a protocol, for each protocol and on both engines."""

import pytest

from scenarios import simulate

ENGINES = ["embedded", pytest.param("inet", marks=pytest.mark.inet)]


def run(tmp_path, config, engine):
    return simulate(tmp_path, "metrics.ini", config, engine=engine).reset_index()


@pytest.mark.parametrize("engine", ENGINES)
def test_a_faultless_protocol_loses_exactly_nothing_on_a_lossy_and_full_link(tmp_path, engine):
    runs = run(tmp_path, "Faultless", engine)
    assert len(runs) == 5
    assert (runs[["packetsLostOnLink", "packetsDroppedInQueue", "packetsInFlight"]] > 0).all(axis=None)
    assert (runs.rekeyingLossRatio == 0).all()


@pytest.mark.parametrize("engine", ENGINES)
def test_epsilon_has_the_block_of_the_key_in_use_whatever_the_warm_up(tmp_path, engine):
    runs = run(tmp_path, "OneQkdKey", engine)
    assert list(runs.epsilon) == pytest.approx([1e-10] * 8, rel=1e-9, abs=0)
    # One key protects all 100 datagrams and their UDP headers, those of the warm-up too.
    assert (runs.dataPerKeyMax == 100 * 1008).all()


@pytest.mark.parametrize("config", ["NoQkdKey", "FallBack"])
def test_epsilon_is_nan_under_a_key_that_rests_on_no_qkd_key(tmp_path, config):
    runs = run(tmp_path, config, "embedded")
    assert runs.epsilon.isna().all()
    assert (runs.epsilonCipher > 0).all()


@pytest.mark.parametrize("engine", ENGINES)
def test_the_quantiles_of_latency_are_those_of_the_links_delay(tmp_path, engine):
    [result] = run(tmp_path, "Quantiles", engine).itertuples()
    # Four standard errors of the quantiles of 5,000 draws from 10 to 110 ms.
    assert result.latencyMedian == pytest.approx(0.060, abs=0.0029)
    assert result.latencyP99 == pytest.approx(0.109, abs=0.0006)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_written_scalars_add_up_as_the_ledgers_do(tmp_path, engine):
    # A run checks its own counters, but not the names under which it writes them.
    faults = ["--*.qkd.keyMismatchProbability=0.1", "--**.link.dropProbability=0.05"]
    short = ["--repeat=1", "--sim-time-limit=20s"]
    runs = simulate(tmp_path, "keys", "Faults", *short, *faults, engine=engine, filter='$fault == "lost"')
    fates = "Deciphered OutOfSync FailedAuthentication Replayed LostOnLink DroppedInQueue HeldBack InFlight"
    assert (runs.packetsSent == sum(runs[f"packets{fate}"] for fate in fates.split())).all()
    assert (runs.keyBitsGenerated == runs.keyBitsConsumed + runs.keyBitsDiscarded + runs.keyBitsStored).all()
