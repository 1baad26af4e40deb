"""The third node of the shipped networks."""

import re

import pandas as pd
import pytest

import rekeysim
from scenarios import simulate


def test_a_ping_to_the_server_takes_the_link_of_its_sender(tmp_path):
    runs = simulate(tmp_path, "server.ini", "Pings")
    # 56 B with the headers of ICMP, IP and PPP, each way at 100 Mbit/s.
    sending = 2 * (56 + 8 + 20 + 7) * 8 / 100e6
    assert list(runs.pingRtt) == pytest.approx([0.006 + sending, 0.014 + sending])
    assert (runs.packetsSent == 0).all()


def test_hosts_gateways_and_the_server_have_the_documented_addresses(tmp_path):
    runs = simulate(tmp_path, "server.ini", "Gateways")
    assert runs.packetsDiscardedByPolicy.item() == 0
    assert runs.pingAnsweredRatio.item() == 1


def test_the_servers_traffic_disturbs_no_draw_of_the_link_or_the_traffic(tmp_path):
    runs = simulate(tmp_path, "server.ini", "Quiet")
    without, with_server = (runs.iloc[i].drop("packetsDiscardedByPolicy") for i in range(2))
    assert runs.packetsDiscardedByPolicy.max() > 0 and without.packetsLostOnLink > 0
    pd.testing.assert_series_equal(without, with_server, check_names=False)


@pytest.mark.inet
@pytest.mark.parametrize("config", ["Pings", "Busy", "Gateways"])
def test_a_seed_gives_the_same_scalars_on_both_engines(tmp_path, config):
    embedded = simulate(tmp_path / "embedded", "server.ini", config)
    inet = simulate(tmp_path / "inet", "server.ini", config, engine="inet")
    assert (embedded.packetsDiscardedByPolicy == 0).all()
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9, atol=0)


@pytest.mark.parametrize("engine", ["embedded", pytest.param("inet", marks=pytest.mark.inet)])
def test_a_service_runs_on_any_node_and_its_metrics_reach_the_scalar_file(tmp_path, engine):
    runs = simulate(tmp_path, "server.ini", "Services", engine=engine)
    assert runs.brokerRequests.item() == 0
    (file,) = tmp_path.rglob("*.sca")
    assert re.search(r"metrics brokerWait \S+\nattr title .*queue.*\nattr unit s\n", file.read_text())


def test_traffic_for_the_server_that_enters_the_tunnel_is_an_error(tmp_path):
    with pytest.raises(rekeysim.RekeysimError, match=r"circles between gateways.*BYPASS remote=server"):
        simulate(tmp_path, "server.ini", "Tunnelled")


@pytest.mark.parametrize("line", ["*.server.numApps = 1", "**.*ServerLink.delay = 1ms"])
def test_a_line_for_an_absent_server_says_how_to_add_it(tmp_path, line):
    ini = tmp_path / "absent.ini"
    ini.write_text(f"[General]\nnetwork = rekeysim.simulations.PointToPoint\nsim-time-limit = 1s\n{line}\n")
    with pytest.raises(rekeysim.RekeysimError, match=r"absent\.ini:4: .*Set \*\.hasServer = true"):
        rekeysim.run(ini, result_dir=tmp_path / "results", progress=False)
