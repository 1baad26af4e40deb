"""IPSeQ's studies, and its agreement between the engines."""

import pandas as pd
import pytest

import rekeysim
from scenarios import assert_ledgers_balance, simulate

CONFIGS = ["Lossy", "Scarce", "Faults", "Forged", "Tunnels"]


def study(folder, config, where, *overrides):
    return simulate(folder, "ipseq", config, "--repeat=1", *overrides, filter=where)


@pytest.mark.inet
@pytest.mark.parametrize("config", CONFIGS)
def test_the_engines_agree_on_delivery_and_goodput(tmp_path, config):
    embedded = simulate(tmp_path / "embedded", "ipseq.ini", config)
    inet = simulate(tmp_path / "inet", "ipseq.ini", config, engine="inet")
    assert_ledgers_balance(inet)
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
