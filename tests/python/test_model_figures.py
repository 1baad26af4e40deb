"""The whole model against the paper's figures and against arithmetic."""

import pytest

from rekeysim import RekeysimError
from scenarios import simulate

pytestmark = pytest.mark.slow

CLEAN_LINK = ("--**.link.delay=10ms", "--**.link.dropProbability=0", "--repeat=1", "--sim-time-limit=61s")


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    """Means of Table III at 1.5 Mbit/s, by SAs and key interval."""
    runs = simulate(tmp_path_factory.mktemp("paper"), "rrp", "TableIII", filter="$dataRate==1.5")
    return runs.groupby(["installedSas", "keyInterval"]).mean()


def test_five_sas_at_200_ms_decipher_about_80_percent(paper):
    assert paper.decipheredRatio[5, 200] == pytest.approx(0.80, abs=0.05)


def test_fifteen_sas_give_the_papers_effective_data_rates(paper):
    assert paper.goodput[15, 100] == pytest.approx(1.1e6, abs=0.12e6)
    assert paper.goodput[15, 200] == pytest.approx(1.35e6, abs=0.07e6)


def test_out_of_sync_falls_as_sas_or_the_interval_grow(paper):
    table = paper.outOfSyncRatio.unstack()
    assert (table.diff(axis=0).iloc[1:] < 0).all(axis=None)
    assert (table.diff(axis=1).iloc[:, 1:] < 0).all(axis=None)


def test_a_clean_link_gives_what_arithmetic_predicts(tmp_path):
    run = simulate(tmp_path, "rrp", "General", *CLEAN_LINK, "--warmup-period=1s").iloc[0]
    # 1,400 B of payload, UDP 8, ESP with CCM-12 32, IPv4 20 and PPP 7, at 2 Mbit/s.
    assert run.latency == pytest.approx(0.010 + 1467 * 8 / 2e6, abs=1e-4)
    assert run.packetsOutOfSync == run.packetsHeldBack == run.timeWithoutKey == run.resets == 0
    assert run.goodput == pytest.approx(1.5e6, rel=1e-3)
    assert run.keyChanges == 2 * 60 / 0.1
    assert run.controlKeyChanges == 2 * 60 / 3
    assert run.keyAge == pytest.approx(0.1 / 2, rel=0.02)
    key_bits = run.keyChanges * 280 + run.controlKeyChanges * 256
    assert run.dataBitsPerKeyBit == pytest.approx(1.5e6 * 60 * 1408 / 1400 / key_bits, rel=1e-3)


def test_keys_change_no_faster_than_the_key_rate_allows(tmp_path):
    scarce = ('--*.qkd.typename="ConstantRateKeySource"', "--*.qkd.keyRate=2000bps")
    run = simulate(tmp_path, "rrp", "General", *CLEAN_LINK, *scarce).iloc[0]
    assert run.keyBitsGenerated == 2000 * 61
    assert 0.85 * 2000 * 61 <= run.keyChanges * 280 <= 2000 * 61
    assert run.keyChangesPostponed > 0


@pytest.mark.parametrize(("transport", "cut_end", "resets"), [("tcp", 15, 0), ("tcp", 45, 2), ("udp", 45, 2)])
def test_only_a_cut_longer_than_the_keepalive_timeout_resets_the_masters(
    tmp_path, transport, cut_end, resets
):
    cut = f"--**.link.dropProbability=simTime() > 10s && simTime() < {cut_end}s ? 1 : 0"
    options = (cut, "--**.link.drawPerPacket=true", f'--**.controlTransport="{transport}"', "--repeat=1")
    whole = simulate(tmp_path / "whole", "rrp", "General", *options, "--sim-time-limit=80s").iloc[0]
    after = simulate(
        tmp_path / "after", "rrp", "General", *options, "--sim-time-limit=80s", "--warmup-period=60s"
    ).iloc[0]
    assert whole.resets == resets
    assert after.packetsDeciphered == after.packetsSent - after.packetsInFlight > 0


@pytest.mark.parametrize("setting", ['controlTransport="udp"', "controlPort=6000"])
def test_peers_that_could_never_talk_are_refused(tmp_path, setting):
    with pytest.raises(RekeysimError, match="the peer has another value"):
        simulate(tmp_path, "rrp", "General", f"--*.alice.rekeying.{setting}")


def test_data_from_the_port_of_the_control_channel_stays_data(tmp_path):
    udp = ('--**.controlTransport="udp"', "--**.controlPort=1025")
    run = simulate(tmp_path, "rrp", "General", *CLEAN_LINK, *udp).iloc[0]
    assert run.packetsSent == pytest.approx(1.5e6 * 61 / (1400 * 8), abs=1)
