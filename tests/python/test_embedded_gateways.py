"""Gateways, fragments, ping and bulk TCP on the embedded engine, against formulas and against INET."""

import math
import re

import pandas as pd
import pytest

from rekeysim import RekeysimError
from rekeysim._config import list_configs
from scenarios import SCENARIOS, simulate

CONFIGS = sorted(set(list_configs(SCENARIOS / "tunnels.ini")) - set(list_configs("gateways")))
LOSSLESS = "--**.link.dropProbability=0"
PING = """
**.link.dropProbability = 0
*.aliceHost[0].numApps = 1
*.aliceHost[0].app[0].typename = "PingSource"
*.aliceHost[0].app[0].destAddress = "bobHost[0]"
*.aliceHost[0].app[0].startTime = 1.03s
"""


def own_study(folder, lines, *overrides, base="Short, Gateways"):
    ini = folder / "mine.ini"
    ini.write_text(f"include {SCENARIOS / 'tunnels.ini'}\n[Config Mine]\nextends = {base}\n{lines}\n")
    return simulate(folder / "results", str(ini), "Mine", *overrides)


def seconds_on_link(rate, *ip_lengths):
    return sum(8 * (length + 7) for length in ip_lengths) / rate


@pytest.mark.inet
@pytest.mark.parametrize("config", CONFIGS)
def test_a_seed_gives_the_same_scalars_on_both_engines(tmp_path, config):
    embedded = simulate(tmp_path / "embedded", "tunnels.ini", config)
    inet = simulate(tmp_path / "inet", "tunnels.ini", config, engine="inet")
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9, atol=0)


def test_the_ledger_counts_a_packet_once_whatever_becomes_of_its_fragments(tmp_path):
    runs = simulate(tmp_path, "tunnels.ini", "SmallMtu", "--repeat=10", filter='$policies=="PROTECT"')
    assert (runs[["packetsLostOnLink", "packetsDroppedInQueue", "packetsInFlight"]].sum() > 0).all()


def test_a_ping_takes_the_time_of_its_three_links_each_way_and_is_no_goodput(tmp_path):
    run = own_study(tmp_path, PING).iloc[0]
    # 84 B of IP. ESP adds 8 B of header, 8 of IV, 2 of padding, 2 of trailer and 12 of ICV, and IP 20.
    one_way = seconds_on_link(100e6, 84, 84) + seconds_on_link(10e6, 136) + 0.010
    assert run.pingRtt == pytest.approx(2 * one_way, rel=1e-9)
    assert (run.pingsSent, run.pingAnsweredRatio, run.packetsSent, run.goodput) == (4, 1, 8, 0)


def test_fragments_hold_multiples_of_eight_bytes_and_each_has_a_header(tmp_path):
    lines = PING + "**.app[0].messageLength = 1000B\n*.alice.ppp[0].ppp.mtu = 375B"
    run = own_study(tmp_path, lines).iloc[0]
    # The 1,060 B of ESP would fit three fragments of 355 B, but need four of 352 B.
    there = seconds_on_link(10e6, 372, 372, 372, 24)
    back = seconds_on_link(10e6, 1080)
    assert run.pingRtt == pytest.approx(there + back + 4 * seconds_on_link(100e6, 1028) + 0.020, rel=1e-9)


def test_a_packet_in_two_fragments_is_lost_if_either_is(tmp_path):
    runs = simulate(tmp_path, "tunnels.ini", "ShortMtu", "--sim-time-limit=100s").reset_index()
    for run, fragments in zip(runs.sort_values("payload").itertuples(), (1, 2), strict=True):
        loss = 1 - 0.95**fragments
        deviation = math.sqrt(loss * (1 - loss) / run.packetsSent)
        assert run.packetsLostOnLink / run.packetsSent == pytest.approx(loss, abs=4 * deviation)


def test_a_transfer_delivers_each_byte_once_despite_losses(tmp_path):
    overrides = ["--**.sendBytes=1000003B", "--sim-time-limit=100s", "--warmup-period=0s"]
    runs = simulate(tmp_path, "tunnels.ini", "TwoHosts", *overrides)
    assert list(runs.goodput) == pytest.approx([8 * 1000003 / 100] * 4, rel=1e-12)


def test_traffic_that_no_tunnel_carries_is_held_back(tmp_path):
    run = simulate(tmp_path, "tunnels.ini", "TunnelForEachPort", LOSSLESS, "--**.numTunnels=20").iloc[0]
    assert run.packetsHeldBack / run.packetsSent == pytest.approx(21 / 41, abs=0.07)
    assert run.packetsDeciphered + run.packetsInFlight + run.packetsHeldBack == run.packetsSent


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('**.destAddress = "bobHost[1]"', "no host"),
        ('**.destAddress = "aliceHost[0]"', "only to the other hosts"),
        ('*.alice.rekeying[0].peer = "bobHost[0]"', "no tunnel back"),
        ("*.alice.numTunnels = parentIndex()", "Gateways is not in a vector"),
        ("*.numHosts = 1001", "at most 1000"),
        ("*.alice.ppp[2].ppp.mtu = 576B", "matches no parameter"),
    ],
)
def test_a_fault_is_refused_at_its_line(tmp_path, line, message):
    with pytest.raises(RekeysimError, match=rf"mine\.ini:4: {re.escape(line.split()[0])}.*{message}"):
        own_study(tmp_path, line + PING)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["embedded", pytest.param("inet", marks=pytest.mark.inet)])
@pytest.mark.parametrize(
    ("setting", "tunnels", "others"),
    [
        ("installedSas=100000", 51, []),
        ("installedControlSas=100000", 51, []),
        ("keyBufferSize=10000", 501, ['--**.rekeying[*].typename="Ipseq"']),
        ("keysPerRequest=10000", 251, ['--*.qkd.delivery="etsi014"', "--*.qkd.maxKeysPerRequest=10000"]),
    ],
)
def test_tunnels_that_together_would_exhaust_memory_are_refused(tmp_path, setting, tunnels, others, engine):
    overrides = [f"--**.numTunnels={tunnels}", f"--**.{setting}", *others]
    name = setting.partition("=")[0]
    with pytest.raises(RekeysimError, match=f"{name} adds up to more than the limit of 10 million"):
        simulate(tmp_path, "tunnels.ini", "ShortMtu", *overrides, engine=engine, filter="0")


def test_a_transfer_needs_a_sink_on_a_port_of_its_own(tmp_path):
    with pytest.raises(RekeysimError, match="bob has no sink on TCP port 5002"):
        own_study(tmp_path, "**.destPort = 5002", base="TwoHosts")
    with pytest.raises(RekeysimError, match="needs TCP port 5500"):
        own_study(tmp_path, "**.destPort = 5500\n**.localPort = 5500", base="TwoHosts")
