"""Seeded mixes of everything: no crash, no impossible number, and a tunnel that comes back in step.

`MIXED_SEEDS=5000 pytest tests/python/test_mixed_configs.py` tries more. A failure prints its ini file.
"""

import itertools
import os

import pytest

from mixed_configs import DELIVERIES, PACKETS_PER_SECOND, PROTOCOLS, SOURCES, WINDOW, Mixed
from scenarios import simulate

SEEDS = range(int(os.environ.get("MIXED_SEEDS", "72")))
SHARES = ["epsilon", "epsilonCipher", "recovered", "ppkCoverage", "brokerUtilization"]
LOST_TO_REKEYING = ["packetsOutOfSync", "packetsFailedAuthentication", "packetsReplayed", "packetsHeldBack"]
NOT_THE_PROTOCOLS = ["packetsLostOnLink", "packetsDroppedInQueue", "packetsInFlight"]
# For each protocol, a fault that no calm network mends.
LASTING_FAULTS = {
    "RapidRekeying": {
        "*.bob.rekeying*.omitCount": 1000,
        "**.rekeying*.advanceOnData": "false",
        "*.bob.rekeying*.omitAfter": 1,
    },
    "Ikev2": {"*.bob.rekeying*.psk": '"other"'},
    "Ikev2Ppk": {"**.rekeying*.ppkSource": '"static"', "*.bob.rekeying*.ppk": '"other"'},
    "Ipseq": {"**.rekeying*.allowFallback": "false", "*.bob.rekeying*.quantumKeyFault": '"wrongDataKeys"'},
    "Mkmp": {"**.rekeying*.masterKeySource": '"manual"', "**.rekeying*.masterKeyLifetime": "50s"},
    "Herald": {"*.qkd.keyLossProbability": 1, "*.qkd.keyFaultPeriods": '"20s.."'},
}


def run(config, folder, engine="embedded"):
    folder.mkdir(exist_ok=True)
    (folder / "mixed.ini").write_text(config.ini())
    print(config.ini())
    return simulate(folder / "results", str(folder / "mixed.ini"), "Mixed", engine=engine).iloc[0]


def fitting(protocol):
    configs = map(Mixed, itertools.count(PROTOCOLS.index(protocol), len(PROTOCOLS)))
    return (config for config in configs if not config.wild)


def assert_possible(config, scalars):
    defined = scalars.dropna()
    assert defined[defined < 0].empty
    shares = defined[defined.index.str.endswith("Ratio") | defined.index.isin(SHARES)]
    assert shares[shares > 1].empty
    assert scalars.packetsSent > 0
    assert scalars.decipheredRatio == pytest.approx(scalars.packetsDeciphered / scalars.packetsSent)

    lost = scalars[LOST_TO_REKEYING].sum()
    arrived_or_held = scalars.packetsSent - scalars[NOT_THE_PROTOCOLS].sum()
    if arrived_or_held:
        # With no absolute tolerance, a protocol that loses nothing must score exactly 0.
        assert scalars.rekeyingLossRatio == pytest.approx(lost / arrived_or_held, rel=1e-9, abs=0)

    latencies = scalars[["latencyMedian", "latencyP99", "latencyMax"]]
    if scalars.packetsDeciphered:
        assert config.delay <= scalars.latencyMedian <= scalars.latencyP99 <= scalars.latencyMax
        assert scalars.dataPerKeyMax > 0
    else:
        assert latencies.isna().all()
    if scalars.packetsDeciphered and (size := config.steady_size):
        # A key protects no more than comes while it is in use, with the headers of all fragments.
        packets = PACKETS_PER_SECOND * scalars.keyAgeMax + 2
        assert scalars.dataPerKeyMax <= packets * (1.05 * size + 48)


def assert_in_step(config, scalars):
    assert scalars.recovered == 1, "not back in step"
    assert scalars.recoveryTime <= 1
    if config.warmup:
        # `recovered` overlooks packets that vanish, and a tunnel that no longer changes its keys.
        assert scalars.packetsLostOnLink == scalars.packetsDroppedInQueue == 0
        assert scalars.packetsInFlight < 0.05 * scalars.packetsSent
        assert scalars.keyChanges > 0
        # Some key has protected at least the mean. Each direction may start and end under one more.
        keys = scalars.keyChanges + 4 * config.tunnels
        assert scalars.dataPerKeyMax >= scalars.goodput * WINDOW / 8 / keys


def check(config, folder, engine):
    scalars = run(config, folder, engine)
    assert_possible(config, scalars)
    if not config.wild:
        assert scalars.packetsFailedAuthentication == 0
        assert_in_step(config, scalars)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_a_mixed_config_counts_rightly_and_comes_back_in_step(tmp_path, seed):
    check(Mixed(seed), tmp_path, "embedded")


@pytest.mark.inet
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_so_does_one_of_each_protocol_on_inet(tmp_path, protocol):
    check(next(config for config in fitting(protocol) if config.tunnels == 1), tmp_path, "inet")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_tunnel_that_stays_out_of_step_is_caught(tmp_path, protocol):
    config = next(each for each in fitting(protocol) if each.source == "Unlimited")
    assert_in_step(config, run(config, tmp_path / "sound"))
    config.settings = LASTING_FAULTS[protocol] | config.settings | LASTING_FAULTS[protocol]
    scalars = run(config, tmp_path / "faulty")
    with pytest.raises(AssertionError, match="not back in step"):
        assert_in_step(config, scalars)


def test_every_protocol_must_come_back_in_step_with_every_delivery_and_network():
    judged = [config for config in map(Mixed, SEEDS) if not config.wild]
    assert {config.source for config in judged} == set(SOURCES)
    pairs = {(config.protocol, config.delivery, config.gateways) for config in judged}
    assert pairs == set(itertools.product(PROTOCOLS, DELIVERIES, (False, True)))
