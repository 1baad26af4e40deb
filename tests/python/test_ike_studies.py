"""The studies of ike.ini, strongswan.ini and hybrid.ini against arithmetic, and against INET."""

import pandas as pd
import pytest

import rekeysim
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


def test_strongswan_sends_eleven_of_thirteen_packets_at_ten_a_key(tmp_path):
    # An SA expires with its eleventh packet, and two more come before the response does.
    where = '$case == "10-packets-one" && $loss == 0'
    run = simulate(tmp_path, "strongswan", "Measured", "--repeat=1", "--sim-time-limit=14s", filter=where)
    assert run.decipheredRatio.item() == pytest.approx(11 / 13, abs=0.002)


def test_ml_dsa_brings_a_certificate_of_its_size(tmp_path):
    where = '$keys != "classical" && $mtu == 1500 && $fragments == "ip" && $dropProbability == 0'
    options = ("--repeat=1", "--sim-time-limit=1s", "--**.ppp[*].ppp.mtu=20000B")
    sent = simulate(tmp_path, "hybrid", "HybridHandshake", *options, filter=where).controlBytes
    # FIPS 204: a public key of 1952 bytes and signatures of 3309. Both peers ask for the certificate.
    each = (14 + 3309 - 32) + (5 + 1952 + 3309 + 288) + 25
    assert sent.max() - sent.min() == 2 * each


@pytest.mark.parametrize(("protocol", "key_bits"), [("Ikev2Ppk", 256), ("Ipseq", 512)])
def test_ml_kem_combines_with_qkd(tmp_path, protocol, key_bits):
    options = (
        *("--repeat=1", "--sim-time-limit=2s", "--warmup-period=0s", "--*.alice.app[0].startTime=1s"),
        *(f'--**.rekeying.typename="{protocol}"', '--**.additionalKeyExchanges="mlkem768 mlkem1024"'),
        *(['--**.ppkSource="qkd"'] if protocol == "Ikev2Ppk" else []),
    )
    [run] = simulate(tmp_path, "ike", "General", *options).itertuples()
    assert run.handshakeDelay > 4 * 0.03
    assert run.keyBitsConsumed >= key_bits
    assert run.downgrades == 0
    assert run.packetsDeciphered + run.packetsInFlight == run.packetsSent > 100


def test_ipseq_refuses_strongswans_rules(tmp_path):
    options = ('--**.rekeying.typename="Ipseq"', '--**.childSaRules="strongswan"', "--repeat=1")
    with pytest.raises(rekeysim.RekeysimError, match=r"childSaRules.*one key each"):
        simulate(tmp_path, "ike", "General", *options)


@pytest.mark.inet
@pytest.mark.parametrize(
    ("study", "config", "seconds", "where"),
    [
        ("ike", "IkeInterval", 15, "$keyInterval == 0.25"),
        ("ike", "IkeVolume", 15, "$kilobytes == 100"),
        ("ike", "IkeLoss", 60, "$dropProbability == 0.1"),
        ("ike", "IkeRestart", 110, "$dpdInterval == 1 && $retransmitTries == 2"),
        ("strongswan", "Measured", 20, '$case == "10-packets-both" || $case == "1s-defaults"'),
        ("hybrid", "HybridHandshake", 2000, '$keys == "mldsa" && $mtu == 1280 && $dropProbability == 0.1'),
    ],
)
def test_a_seed_gives_the_same_scalars_on_both_engines(tmp_path, study, config, seconds, where):
    short = ("--repeat=1", f"--sim-time-limit={seconds}s")
    embedded = simulate(tmp_path / "embedded", study, config, *short, filter=where)
    inet = simulate(tmp_path / "inet", study, config, *short, engine="inet", filter=where)
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9, atol=0)
