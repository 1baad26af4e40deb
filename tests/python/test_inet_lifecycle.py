"""INET's ScenarioManager crashes a node or shuts it down at 2 s, and starts it at 3 s.

A run that ends has balanced both ledgers.
"""

import math
import os
import random

import pytest

import rekeysim
from scenarios import simulate

pytestmark = pytest.mark.inet


def run(folder, config, *overrides, filter=None):
    return simulate(folder, "lifecycle.ini", config, *overrides, engine="inet", filter=filter).reset_index()


@pytest.mark.parametrize("config", ["WithoutIke", "WithIke"])
def test_every_protocol_recovers(tmp_path, config):
    runs = run(tmp_path, config)
    assert len(runs) == 3 * 2 * 2
    assert (runs.recovered == 1).all()
    assert (runs.packetsDiscardedByPolicy == 0).all()
    # The other end sends 25 packets a second to a node that is down, until it has no key.
    assert (runs.packetsLostOnLink >= 1).all()
    # Of two senders, one is without a key for a second.
    assert (runs.timeWithoutKey >= 0.5).all()


def test_a_ping_source_skips_its_downtime(tmp_path):
    runs = run(tmp_path, "Ping")
    # Of 12 pings, that at 2.5 s is not sent or not answered.
    assert list(runs.pingsSent) == list(12 - (runs.node == "alice"))
    assert list(runs.pingsSent * runs.pingAnsweredRatio) == pytest.approx([11] * 4)


def test_a_bulk_source_begins_anew_and_a_sink_listens_again(tmp_path):
    runs = run(tmp_path, "Bulk")
    transfers = runs.goodput * 12 / (8 * 10000)
    assert list(transfers) == pytest.approx(list(2 + (runs.node == "alice")))


def test_a_broker_keeps_its_accounts(tmp_path):
    result = run(tmp_path, "Broker").iloc[0]
    assert result.ppksAgreed >= 7
    assert result.ppkFailures == 0


def test_all_tunnels_of_a_gateway_recover(tmp_path):
    runs = run(tmp_path, "Gateway")
    assert (runs.recovered == 1).all()
    assert (runs.recoveryTime < 0.2).all()
    # Whichever gateway is down, all counts that two hosts send in 12 s, at 200 kbit/s and 1,400 B.
    assert list(runs.packetsSent) == [2 * math.ceil(12 * 200_000 / (8 * 1400))] * 4


@pytest.mark.parametrize("config", ["Encryptor", "EncryptorRestart"])
def test_an_encryptor_has_a_new_key_with_its_next_frame(tmp_path, config):
    runs = run(tmp_path, config)
    assert (runs.recovered == 1).all()
    assert (runs.recoveryTime <= 0.035).all()
    # A second of 100 datagrams each way is lost, and those that were in the two encryptors.
    lost = 2 * 600 - runs.goodput * 6 / (8 * 1250)
    assert lost.between(200, 220).all()


def outages(seed, nodes):
    """A script that takes each node down three times, often before it has recovered."""
    draws, steps = random.Random(seed), []
    for node in nodes:
        time = draws.choice([0, draws.uniform(0, 0.1), draws.uniform(1.9, 2)])
        for _ in range(3):
            steps.append((time, draws.choice(["crash", "shutdown"]), node))
            time += draws.choice([0.0001, 0.02, 0.3])
            steps.append((time, "startup", node))
            time += draws.uniform(0.01, 0.04)
    script = "".join(f"<at t='{at:.6f}'><{what} module='{node}'/></at>" for at, what, node in sorted(steps))
    return f'--*.manager.script=xml("<script>{script}</script>")'


@pytest.mark.filterwarnings("ignore:.*is outranked by")
@pytest.mark.parametrize("seed", range(int(os.environ.get("LIFECYCLE_SEEDS", "1"))))
@pytest.mark.parametrize(
    ("config", "nodes"),
    [
        ("WithoutIke", ["alice", "bob"]),
        ("Gateway", ["alice", "bob", "aliceHost[0]", "bobHost[1]"]),
        ("Encryptor", ["left", "right", "bob"]),
    ],
)
def test_any_nodes_may_go_down_at_any_time(tmp_path, config, nodes, seed):
    where = '$operation == "crash"' + ("" if config == "Encryptor" else ' && $node == "bob"')
    assert (run(tmp_path, config, outages(seed, nodes), filter=where).recovered == 1).all()


def test_a_tunnel_end_that_starts_down_is_refused(tmp_path):
    with pytest.raises(rekeysim.RekeysimError, match="crash the node at 0s"):
        run(tmp_path, "Ping", '--*.bob.status.initialStatus="down"', filter="0")
