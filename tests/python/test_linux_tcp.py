"""LinuxTcp on both engines. `rekeysim validate` holds it to real Linux."""

import pandas as pd
import pytest

import rekeysim
from captures import dissect, needs_tshark
from scenarios import SCENARIOS, simulate
from sweeps import both_engines

INI = "linux_tcp.ini"


def of_applications(folder, config):
    """A row a run, and a column for each host's scalars."""
    scalars = rekeysim.read_scalars(
        rekeysim.run(SCENARIOS / INI, config, engine="inet", result_dir=folder, progress=False)
    )
    scalars["host"] = scalars["module"].str.split(".").str[1]
    return scalars.pivot_table(index="run", columns=["host", "name"], values="value", aggfunc="max")


@pytest.mark.inet
@pytest.mark.parametrize("config", ["Control", "Cut", "Bulk", "Reordered", "MeetsReno", "Restart"])
def test_a_seed_gives_the_same_scalars_on_both_engines(tmp_path, config):
    embedded, inet = (simulate(tmp_path / each, INI, config, engine=each) for each in ("embedded", "inet"))
    assert (embedded.goodput > 0).all()
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9, atol=0)


def test_it_fills_ten_gigabits_at_one_millisecond(tmp_path):
    # A segment has 1,448 B, and TCP, ESP, IP and PPP add 32, 32, 20 and 7.
    assert simulate(tmp_path, INI, "TenGigabits").goodput.item() == pytest.approx(
        1e10 * 1448 / 1539, rel=0.01
    )


@needs_tshark
@both_engines
def test_tshark_reads_its_segments(tmp_path, engine):
    simulate(tmp_path, INI, "Captured", engine=engine)
    options = ["mss_val", "wscale.shift", "timestamp.tsval", "sack_le"]
    fields = ["tcp.checksum.status", "tcp.len", "_ws.malformed", *(f"tcp.options.{each}" for each in options)]
    segments = dissect(next(tmp_path.glob("*.pcap")), *fields, where="tcp")
    assert len(segments) > 1000
    assert set(segments["tcp.checksum.status"]) == {"1"}
    assert set(segments["_ws.malformed"]) == {""}
    assert set(segments["tcp.len"]) == {"0", "1448"}
    assert list(segments.iloc[0][["tcp.options.mss_val", "tcp.options.wscale.shift"]]) == ["1460", "10"]
    assert (segments["tcp.options.timestamp.tsval"] != "").all()
    assert segments["tcp.options.sack_le"].str.contains(",").any()


@pytest.mark.inet
def test_inets_echo_returns_every_byte_whichever_tcp_it_has(tmp_path):
    runs = of_applications(tmp_path, "Echo")
    assert list(runs["alice", "packetReceived:sum(packetBytes)"]) == [200_000] * 3


@pytest.mark.inet(not_on_oldest="the applications of INET 4.5 cannot read at their own pace")
def test_a_slow_reader_gets_every_byte_in_the_portions_that_it_asks_for(tmp_path):
    bob = of_applications(tmp_path, "SlowReader")["bob"]
    assert bob["packetReceived:sum(packetBytes)"].item() == 200_000
    assert 40 <= bob["packetReceived:count"].item() <= 42


@pytest.mark.inet
def test_a_client_opens_and_closes_one_session_after_another(tmp_path):
    alice = of_applications(tmp_path, "Sessions")["alice"]
    sessions = alice["numSessions:last"].item()
    assert sessions > 30
    assert alice["packetReceived:sum(packetBytes)"].item() == sessions * 2 * 10_000


def test_a_plan_can_use_it():
    link = {"link_rate": "2Mbps", "delay": "15ms", "drop": "5%", "traffic": "100kbps", "duration": "100s"}
    found = rekeysim.plan(
        **link, max_interval="100ms", max_out_of_sync="3%", tcp="linux", effort=0.01, jobs=1
    )
    assert '"LinuxTcp"' in found.ini
    # Real Linux has 6.4% at 5 SAs and 0.2% at 15, where MinRtoTcp has some 20%.
    assert 5 < found.installed_sas < 15
