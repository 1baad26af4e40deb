"""IPSeQ's studies, and its agreement between the engines."""

import pandas as pd
import pytest

import rekeysim
from scenarios import simulate

CONFIGS = ["Lossy", "Scarce", "Faults", "Forged", "Tunnels"]


def study(folder, config, where, *overrides):
    return simulate(folder, "ipseq", config, "--repeat=1", *overrides, filter=where)


@pytest.mark.inet
@pytest.mark.parametrize("config", CONFIGS)
def test_the_engines_agree_on_delivery_and_goodput(tmp_path, config):
    embedded = simulate(tmp_path / "embedded", "ipseq.ini", config)
    inet = simulate(tmp_path / "inet", "ipseq.ini", config, engine="inet")
    pd.testing.assert_series_equal(embedded.decipheredRatio, inet.decipheredRatio, rtol=0, atol=0.02)
    for metric in ("goodput", "keyReuse", "keyBitsDrained", "downgrades"):
        pd.testing.assert_series_equal(embedded[metric], inet[metric], rtol=0.05)


def test_real_encryption_changes_no_result(tmp_path):
    plain = simulate(tmp_path / "plain", "ipseq.ini", "Lossy")
    real = simulate(tmp_path / "real", "ipseq.ini", "Lossy", "--**.ipsec.realCrypto=true")
    assert (plain.keyChanges > 50).all()
    assert (plain.packetsOutOfSync + plain.packetsFailedAuthentication == 0).all()
    pd.testing.assert_frame_equal(plain, real)


def test_each_key_has_its_own_cipher_bound(tmp_path):
    """GCM's bound grows with the square of the data under a key, so with the reuse over all keys."""
    overrides = ("--**.link.dropProbability=0", "--**.keyQueueLength=64")
    short, long = (
        simulate(tmp_path / str(n), "ipseq.ini", "Lossy", f"--**.fixedKeyReuse={n}", *overrides)
        for n in (20, 80)
    )
    assert (long.epsilonCipher / short.epsilonCipher).to_numpy() == pytest.approx(4, rel=0.05)


def test_a_peer_with_plain_ikev2_gives_a_fallback_that_is_recorded_or_refused(tmp_path):
    for peer in ("alice", "bob"):
        runs = simulate(tmp_path / peer, "ipseq.ini", "Mixed", filter=f'$plain == "{peer}"')
        refused, allowed = (runs.xs(value, level="allow").iloc[0] for value in (0, 1))
        assert allowed.downgrades > 0
        assert allowed.decipheredRatio > 0.9
        assert refused.downgradesRefused > 0
        assert refused.downgrades == refused.packetsDeciphered == refused.goodput == 0


def test_fixed_rate_requests_starve_the_bursty_sa_and_fair_buffers_do_not(tmp_path):
    runs = study(tmp_path, "Buffers", "$burstRate == 80", "--sim-time-limit=12s")
    delivered = runs.decipheredRatio.groupby("buffers").mean()
    assert delivered["fair"] > 0.99
    assert delivered["fixedRate"] < 0.7


def test_each_forged_handshake_costs_two_keys_unless_a_limit_drops_it(tmp_path):
    runs = study(tmp_path, "Forgery", "$requestRate == 20", "--sim-time-limit=3.99s")
    free, limited = (runs.xs(value, level="limit").iloc[0] for value in ("none", "2 a second"))
    assert free.handshakesForged == 60
    assert free.keyBitsDrained == 60 * 2 * 256
    # A burst of one second's worth, and two a second after it.
    assert limited.keyBitsDrained <= (2 + 2 * 3) * 2 * 256
    assert limited.handshakesLimited == 60 - limited.keyBitsDrained / 512


def test_contradictory_bounds_name_the_parameter(tmp_path):
    with pytest.raises(rekeysim.RekeysimError, match=r"minKeyReuse.*above maxKeyReuse"):
        simulate(tmp_path, "ipseq.ini", "Lossy", "--**.minKeyReuse=20000")


def test_a_sweep_over_the_protocols_typename_is_one_experiment(tmp_path):
    study(tmp_path, "Latency", None, "--sim-time-limit=1s")
    table = rekeysim.summarize(tmp_path, metrics=["handshakeDelay"]).set_index("protocol")["mean"]
    # Each peer asks its QKI twice, for 0.4 ms each.
    assert table["Ipseq"] - table["Ikev2"] == pytest.approx(4 * 0.0004, rel=0.01)


def one_run(folder, *overrides):
    """2 Mbit/s from alice to bob, for 10 s over a link of 10 ms that loses nothing."""
    clean = ("--**.link.dropProbability=0", "--**.link.delay=10ms", "--warmup-period=0s", "--repeat=1")
    return simulate(folder, "ipseq.ini", "Lossy", *overrides, *clean).iloc[0]


def supply(rate, outages):
    return (
        '--*.qkd.typename="ConstantRateKeySource"',
        f"--*.qkd.keyRate={rate}bps",
        f'--*.qkd.outages="{outages}"',
    )


def test_rekeying_by_ike_does_not_keep_traffic_going_past_the_greatest_key_age(tmp_path):
    limits = ("--**.keyInterval=1s", "--**.maxKeyAge=2s", "--**.fixedKeyReuse=50")
    stock = ("--**.keyQueueLength=1", "--**.keyBufferSize=1")
    run = one_run(tmp_path, *supply(1024, "1s.."), *limits, *stock)
    # The last quantum key comes into use between 0.5 s and 1.5 s, and serves for 2 s.
    assert 0.2 <= run.decipheredRatio <= 0.3
    assert run.packetsOutOfSync == run.downgrades == 0


def test_a_new_child_sa_leaves_neither_a_long_window_nor_an_idle_direction_without_key(tmp_path):
    steady, rekeyed = (
        one_run(tmp_path / interval, f"--**.keyInterval={interval}", "--**.fixedKeyReuse=100000")
        for interval in ("3600s", "1s")
    )
    assert rekeyed.keyChanges >= 18
    assert rekeyed.packetsHeldBack == steady.packetsHeldBack
    assert rekeyed.timeWithoutKey == steady.timeWithoutKey


def test_the_initiators_wait_for_handshake_keys_is_starvation(tmp_path):
    run = one_run(tmp_path, *supply(12800, "0s.."), "--**.quantumKeyWait=3s", "--**.qkiDelay=0s")
    assert run.downgrades == 2
    assert run.starvationTime == pytest.approx(3 / 2)


@pytest.mark.parametrize(("bound", "reuse"), [("minKeyReuse", 200), ("maxKeyReuse", 80)])
def test_the_first_reuse_follows_a_bound_that_excludes_its_default(tmp_path, bound, reuse):
    runs = study(tmp_path, "Latency", '$protocol == "Ipseq"', "--**.fixedKeyReuse=0", f"--**.{bound}={reuse}")
    assert runs.keyReuseMax.tolist() == [reuse]
