"""Users' own networks on both engines: hubs, chains and meshes."""

import re

import pandas as pd
import pytest

from rekeysim import RekeysimError
from rekeysim._config import list_configs
from scenarios import SCENARIOS, simulate

ENGINES = ["embedded", pytest.param("inet", marks=pytest.mark.inet)]
CASES = [
    (ini, config)
    for ini in ("hub.ini", "networks.ini")
    for config in list_configs(SCENARIOS / ini)
    if config != "General"
]
LOSSLESS = ["--*.hub.pppg$o[1].link.dropProbability=0", "--*.spoke[4].pppg$o[0].link.dropProbability=0"]


@pytest.mark.inet
@pytest.mark.parametrize(("ini", "config"), CASES)
def test_a_seed_gives_the_same_scalars_on_both_engines(tmp_path, ini, config):
    embedded = simulate(tmp_path / "embedded", ini, config)
    inet = simulate(tmp_path / "inet", ini, config, engine="inet")
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9, atol=0)


def test_traffic_between_spokes_takes_two_tunnels_and_arrives(tmp_path):
    runs = simulate(tmp_path, "hub.ini", "Short", *LOSSLESS, '--**.pattern="constant"')
    datagrams = 6 * 3 * 1e6 / (8 * 1400)
    assert list(runs.packetsSent) == pytest.approx([2 * datagrams] * 2, abs=12)
    assert list(runs.goodput) == pytest.approx([6e6] * 2, rel=0.005)
    assert list(runs.keyChanges) == pytest.approx([12 * 3 / 0.1] * 2, abs=12)


@pytest.mark.parametrize("config", ["Star", "StarOverUdp", "StarWithBroker", "Mesh"])
def test_every_protocol_serves_several_peers_on_its_default_ports(tmp_path, config):
    runs = simulate(tmp_path, "networks.ini", config, '--**.pattern="constant"', "--**.dropProbability=0")
    flows = 10 if config == "Mesh" else 6
    assert list(runs.goodput) == pytest.approx([flows * 300e3] * len(runs), rel=0.02)
    assert (runs[["packetsDiscardedByPolicy", "packetsHeldBack", "packetsOutOfSync"]] == 0).all().all()


def test_a_hub_that_responds_hears_a_stranger(tmp_path):
    attacked, quiet = (
        simulate(
            tmp_path / start, "networks.ini", "StarWithForger", f"--*.server.app[0].startTime={start}"
        ).iloc[0]
        for start in ("1s", "9s")
    )
    assert attacked.handshakesForged >= 30
    assert attacked.controlBytes > quiet.controlBytes and attacked.keyBitsDrained > quiet.keyBitsDrained


def test_the_ledger_counts_a_packet_once_wherever_its_fragments_end(tmp_path):
    runs = simulate(tmp_path, "networks.ini", "Chain", "--repeat=10")
    assert (runs[["packetsLostOnLink", "packetsDroppedInQueue", "packetsInFlight"]].sum() > 0).all()


def test_a_tunnel_may_go_one_way_and_come_back_another(tmp_path):
    runs = simulate(tmp_path, "networks.ini", "Ring", "--*.alice.numApps=2", "--**.app[0].dataRate=0bps")
    assert (runs.pingAnsweredRatio > 0.95).all()
    # The four other links have 3.1 ms each, and six transmissions take under 4 ms.
    assert runs.pingRtt.between(0.0724, 0.0764).all()


def test_traffic_follows_a_row_of_tunnels_hop_by_hop(tmp_path):
    run = simulate(tmp_path, "networks.ini", "HopByHop").iloc[0]
    assert run.pingAnsweredRatio > 0.95
    assert run.packetsSent == pytest.approx(2 * 3 * run.pingsSent, abs=6)


def test_a_gateway_applies_its_rules_to_a_tunnel_that_passes_through(tmp_path):
    runs = simulate(tmp_path, "networks.ini", "Transit", "--warmup-period=0s")
    assert (
        runs.packetsSent
        == runs.packetsDeciphered + runs.packetsInFlight + runs.packetsHeldBack + runs.packetsNotForwarded
    ).all()
    passed, filtered = runs.iloc[0], runs.iloc[1]
    assert passed.pingAnsweredRatio > 0.9 and passed.packetsDiscardedByPolicy == 0
    assert filtered.pingAnsweredRatio == 0 and filtered.packetsDiscardedByPolicy > 0


@pytest.mark.parametrize("engine", ENGINES)
def test_tunnels_are_numbered_for_each_peer(tmp_path, engine):
    lines = [
        "--*.hub.numTunnels=5",
        "--*.spoke[0].numTunnels=3",
        '--*.hub.rekeying[3..4].peer="spoke[0]"',
    ]
    ini = tmp_path / "Two.ini"
    (tmp_path / "Two.ned").write_text((SCENARIOS / "Networks.ned").read_text().replace("numTunnels = 3;", ""))
    ini.write_text(
        (SCENARIOS / "networks.ini").read_text() + "[Two]\nextends = Spokes\n"
        "**.controlPort.param-recording = true\n" + "\n".join(line[2:] for line in lines)
    )
    run = simulate(tmp_path / "results", str(ini), "Two", engine=engine).iloc[0]
    assert run.keyChanges == pytest.approx(2 * 5 * 3 / 0.43, abs=5)
    (file,) = tmp_path.rglob("*.sca")
    ports = re.findall(r"par Star\.hub\.rekeying\[\d\] controlPort (\d+)", file.read_text())
    assert ports == ["5500", "5500", "5500", "5502", "5504"]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('*.spoke[2].rekeying[0].keySourceModule="<root>.qkd[3]"', "the peer names another key source"),
        ('*.hub.rekeying[2].peer="host[2]"', "no tunnel back to this one"),
        ('*.hub.rekeying[2].peer="hub%ppp3"', "the host's own address"),
        ('*.hub.ipsec.outsideInterfaces="ppp0"', "ppp1, where traffic would leave in the clear"),
        ('*.hub.ipsec.outsideInterfaces="ppp* eth0"', "no interface eth0"),
    ],
)
def test_ends_that_could_not_work_together_are_refused(tmp_path, setting, message, engine):
    with pytest.raises(RekeysimError, match=message):
        simulate(tmp_path, "hub.ini", "Short", f"--{setting}", engine=engine, filter="0")


@pytest.mark.parametrize("path", ["^.^.qkd[2]", "Hub.qkd[2]", "qkd[2]"])
def test_a_key_source_may_be_named_by_any_path(tmp_path, path):
    setting = f'--*.spoke[2].rekeying[0].keySourceModule="{path}"'
    assert simulate(tmp_path, "hub.ini", "Short", setting, filter="0").keyChanges.item() > 0


def test_a_source_that_fails_starves_its_own_tunnel_alone(tmp_path):
    run = simulate(tmp_path, "hub.ini", "Short", *LOSSLESS, '--*.qkd[3].outages="0s.."', filter="0").iloc[0]
    assert run.keyChanges == pytest.approx(10 * 3 / 0.1, abs=10)


@pytest.mark.parametrize(
    ("ini", "config", "setting", "message"),
    [
        ("hub.ini", "Short", '*.hub.rekeying[1].keySourceModule="<root>.qkd"', "no such key source"),
        ("hub.ini", "Short", '*.hub.rekeying[1].keySourceModule="^.ipsec"', "no such key source"),
        ("hub.ini", "Short", '*.hub.ipsec.metricsModule="<root>.hub"', 'Write "<root>.metrics"'),
        ("hub.ini", "Short", '*.hub.rekeying[1].ipsecModule="^.^.spoke[0].ipsec"', "not this node's Ipsec"),
        (
            "hub.ini",
            "Short",
            "*.configurator.addDefaultRoutes=false",
            "addDefaultRoutes other than true.*--engine inet",
        ),
        ("hub.ini", "Short", '*.configurator.config=xml("<config/>")', "matches no parameter.*--engine inet"),
        ("networks.ini", "Chain", "*.routers=32", r"At router\[31\].*no time to live left.*--engine inet"),
        ("networks.ini", "Chain", "*.router[*].numApps=1", "numApps other than 0.*--engine inet"),
        (
            "networks.ini",
            "StarWithForger",
            '*.server.app[0].destAddress="10.9.9.9"',
            "server has no route to 10.9.9.9",
        ),
    ],
)
def test_what_the_embedded_engine_cannot_honour_is_an_error(tmp_path, ini, config, setting, message):
    with pytest.raises(RekeysimError, match=message):
        simulate(tmp_path, ini, config, f"--{setting}", filter="0")


def test_a_packet_lives_through_31_routers(tmp_path):
    quiet = ["--*.routers=31", "--*.alice.numApps=2", "--**.app[0].dataRate=0bps", "--**.dropProbability=0"]
    assert simulate(tmp_path, "networks.ini", "Chain", *quiet, filter="0").pingAnsweredRatio.item() > 0.8
