"""Packet trains, judged by formulas and by single packets."""

import math

import pandas as pd
import pytest

import rekeysim
from scenarios import SCENARIOS, simulate

TRAINS = "--**.maxTrainDuration=100ms"
ONE = ["--repeat=1"]
FAST = ["--**.link.datarate=100Gbps", "--**.app[0].dataRate=56Gbps", TRAINS]
SLOWER = ["--**.app[0].dataRate=10Mbps", "--sim-time-limit=8s"]


def both_ways(folder, ini, config, *overrides, filter=None):
    return [
        rekeysim.run(
            ini,
            config,
            filter=filter,
            result_dir=folder / name,
            overrides=[*overrides, *more],
            progress=False,
        )
        for name, more in (("single", []), ("trains", [TRAINS]))
    ]


@pytest.mark.slow
def test_compare_finds_no_change_for_any_protocol_under_loss_bursts_and_scarce_key(tmp_path):
    folders = both_ways(tmp_path, SCENARIOS / "trains.ini", "Weather", *SLOWER, "--repeat=8")
    found = rekeysim.compare(*folders)
    assert found.changes.empty, str(found)
    assert (found.table[found.table.metric == "rekeyingLossRatio"].old > 0.01).sum() >= 8
    assert (rekeysim.read_scalars(folders[1]).query("name == 'sourcesInTrains'").value == 1).all()


def test_without_chance_every_limit_falls_on_the_same_packet(tmp_path):
    where = '$pattern == "constant" && $case != "advanceOnData"'
    single, trains = (
        simulate(tmp_path / name, "trains.ini", "Limits", *ONE, *more, filter=where)
        for name, more in (("single", []), ("trains", [TRAINS]))
    )
    counts = ["packetsSent", "packetsOutOfSync", "packetsHeldBack", "keyChanges", "dataPerKeyMax", "goodput"]
    pd.testing.assert_frame_equal(single[counts], trains[counts], rtol=2e-4, atol=0)
    assert (single.keyChanges > 20).all()


@pytest.mark.parametrize(
    ("ini", "config", "overrides"),
    [
        ("hub.ini", "Short", ['--**.pattern="constant"', "--**.dropProbability=0"]),
        ("key_network.ini", "Scarce", ['--**.pattern="constant"', "--**.maxKeyAge=1s"]),
    ],
)
def test_trains_pass_through_gateways_a_hub_and_a_key_network(tmp_path, ini, config, overrides):
    single, trains = (
        rekeysim.summarize(folder, metrics=["packetsSent", "packetsDeciphered", "packetsHeldBack", "goodput"])
        for folder in both_ways(tmp_path, SCENARIOS / ini, config, *ONE, *overrides)
    )
    assert trains["mean"].tolist() == pytest.approx(single["mean"].tolist(), rel=0.002, abs=3)
    assert (rekeysim.read_scalars(tmp_path / "trains").query("name == 'sourcesInTrains'").value == 1).all()


@pytest.mark.parametrize("pattern", ["constant", "poisson"])
def test_at_100_gbit_a_link_loses_a_binomial_share(tmp_path, pattern):
    settings = ["--**.link.dropProbability=1e-6", f'--**.pattern="{pattern}"', "--repeat=40"]
    runs = simulate(tmp_path, "trains.ini", "General", *FAST, *settings)
    sent = 2 * 9 * 56e9 / (8 * 1400)
    assert runs.packetsSent.mean() == pytest.approx(sent, abs=4 * math.sqrt(sent / 40))
    assert runs.packetsSent.var() == (pytest.approx(sent, rel=0.7) if pattern == "poisson" else 0)
    assert runs.packetsLostOnLink.mean() == pytest.approx(90, abs=4 * math.sqrt(90 / 40))
    assert runs.packetsLostOnLink.var() == pytest.approx(90, rel=0.7)


def test_data_never_overtakes_the_request_for_its_key(tmp_path):
    runs = simulate(tmp_path, "trains.ini", "Limits", *FAST, filter='$case == "oneSa" && $pattern != "onOff"')
    assert (runs.packetsOutOfSync == 0).all() and (runs.packetsDeciphered > 8e7).all()


def test_sequence_numbers_run_out_at_32_bits_unless_they_are_extended(tmp_path):
    where = "$linkRate == 400 && $keyInterval == 120"
    runs = simulate(tmp_path, "datacentre", "DataCentre", *ONE, filter=where).reset_index()
    runs = runs.set_index(["protocol", "sequenceBits"])
    packets = 120 * 300e9 / (8 * 700)
    # RFC 4303 section 3.3.3: the counter starts at 1 and must not cycle. A datagram has 8 bytes of header.
    assert runs.dataPerKeyMax["RapidRekeying", 32] == (2**32 - 1) * 708
    assert runs.dataPerKeyMax["RapidRekeying", 64] == pytest.approx(packets * 708, rel=1e-4)
    assert runs.dataPerKeyMax["Ikev2Ppk", 32] < 2**32 * 708 < runs.dataPerKeyMax["Ikev2Ppk", 64]
    for protocol in ("RapidRekeying", "Mkmp"):
        assert runs.rekeyingLossRatio[protocol, 32] == pytest.approx(1 - 2**32 / packets, rel=0.005)
    assert (runs.rekeyingLossRatio > 0).sum() == 2


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("**.link.datarate=33Mbps", "is over 90% loaded"),
        ("**.link.drawPerPacket=true", "link has drawPerPacket"),
        ("**.app[0].drawPerPacket=true", "it has drawPerPacket"),
        ("**.ppp.mtu=1000B", "cut into fragments"),
        ("**.perPacketCost=1us", "IPsec takes time"),
        ('**.policies="DISCARD"', "the policies of alice stop it"),
    ],
)
def test_where_trains_would_be_wrong_the_run_says_so_and_is_exact(tmp_path, capsys, setting, cause):
    single, trains = (
        simulate(tmp_path / name, "trains.ini", "General", *ONE, "--sim-time-limit=4s", f"--{setting}", *more)
        for name, more in (("single", []), ("trains", [TRAINS]))
    )
    assert cause in capsys.readouterr().err
    assert trains.pop("sourcesInTrains").item() == 0
    pd.testing.assert_frame_equal(single, trains)


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        (
            [
                "*.alice.numApps=3",
                '*.alice.app[2].typename="PingSource"',
                '*.alice.app[2].destAddress="bob"',
                "**.sendInterval=100us",
                "*.alice.app[2].messageLength=1400B",
                "**.packetCapacity=100",
                "sim-time-limit=4s",
            ],
            "overflowed, which trains cannot model",
        ),
        (['**.pattern="poisson"', "**.link.delay=0s"], "leave out the time that the packets"),
        (
            ['**.rekeying.typename="Ikev2"', "**.dhCost=1ms", "**.sharesProcessor=true"],
            "do not wait for a processor",
        ),
    ],
)
def test_a_bias_that_remains_is_named(tmp_path, capsys, settings, warning):
    simulate(tmp_path, "trains.ini", "General", *ONE, TRAINS, *(f"--{each}" for each in settings))
    assert warning in capsys.readouterr().err


@pytest.mark.inet
def test_inet_sends_every_packet(tmp_path):
    short = [*ONE, *SLOWER, "--sim-time-limit=4s", "--**.link.dropProbability=0.01"]
    pd.testing.assert_frame_equal(
        simulate(tmp_path / "embedded", "trains.ini", "General", *short),
        simulate(tmp_path / "inet", "trains.ini", "General", *short, TRAINS, engine="inet"),
        rtol=1e-9,
    )


@pytest.mark.parametrize(
    ("settings", "metric"),
    [
        # The receiver's own byte limits remove SAs that packets are still on their way to.
        (
            ['**.rekeying.typename="Strongswan"', "**.rekeyBytes=100kB", "**.link.delay=20ms"],
            "packetsOutOfSync",
        ),
        # Dead peer detection begins when the last packet has come.
        (['**.rekeying.typename="Ikev2"', "**.dpdInterval=1s", "**.app[0].stopTime=4.05s"], "controlBytes"),
    ],
)
def test_a_receiver_acts_as_soon_as_it_would_on_single_packets(tmp_path, settings, metric):
    single, trains = (
        simulate(
            tmp_path / span,
            "trains.ini",
            "General",
            *ONE,
            f"--**.maxTrainDuration={span}",
            *(f"--{each}" for each in settings),
        )[metric].item()
        for span in ("0s", "1s")
    )
    assert trains == pytest.approx(single, rel=0.01) and single > 0
