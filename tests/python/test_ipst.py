"""The IP secure tunnel of Cheng et al., and the studies of their paper."""

import pandas as pd
import pytest

import rekeysim
from scenarios import simulate

# The goodput of the two flows of ipst.ini.
FIRST, SECOND = 1_160_000, 580_000


def by(runs, *variables):
    return runs.reset_index().set_index(list(variables))


def test_every_suite_carries_traffic_from_firewall_to_firewall(tmp_path):
    runs = simulate(tmp_path, "ipst.ini", "Firewalls")
    assert list(runs.packetsDeciphered) == [300] * 4
    assert list(runs.goodput) == pytest.approx([FIRST + SECOND] * 4)


def test_a_datagram_with_less_than_the_required_protection_is_discarded(tmp_path):
    runs = by(simulate(tmp_path / "weak", "ipst.ini", "InputFilter"), "sent")
    assert runs.goodput.to_dict() == pytest.approx({"ipst-des-md5": FIRST + SECOND, "ipst-md5": FIRST})
    assert runs.packetsDiscardedByPolicy.to_dict() == {"ipst-des-md5": 0, "ipst-md5": 100}
    runs = by(simulate(tmp_path / "clear", "ipst.ini", "Cleartext"), "atBob")
    assert runs.goodput.to_dict() == pytest.approx({"BYPASS": FIRST + SECOND, "PROTECT": FIRST})


def test_a_forwarded_datagram_must_pass_the_output_filter(tmp_path):
    runs = by(simulate(tmp_path, "ipst.ini", "OutputFilter"), "at")
    assert list(runs.goodput) == pytest.approx([FIRST, FIRST])
    assert list(runs.packetsDiscardedByPolicy) == [100, 100]
    assert runs.packetsDeciphered.to_dict() == {"alice": 200, "bob": 300}


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("**.ipsec.realCrypto=true", "sizes and costs alone"),
        ("**.ipsec.capture=true", "sizes and costs alone"),
        ('**.rekeying[*].typename="Ipseq"', "IPST has none"),
        ('**.ipsec.outputFilter="PROTECT"', "a filter protects nothing"),
        ('**.ipsec.outputFilter="ALLOW"', "is no action"),
        ("**.ipsec.macRate=1e-300bps", "too slow"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, override, message):
    with pytest.raises(rekeysim.RekeysimError, match=message):
        simulate(tmp_path, "ipst.ini", "Firewalls", f"--{override}", filter="0")


def test_processing_time_follows_table_1(tmp_path):
    runs = simulate(tmp_path, "mkmp", "ProcessingTime", filter="$datagram > 1400").reset_index()
    assert runs.groupby(["suite", "direction"], observed=True).ngroups == 8
    for run in runs.itertuples():
        iv, mac = 8 * ("des" in run.suite), 16 * ("md5" in run.suite)
        largest = 1492 - 20 - 12 - iv - mac
        assert {largest, largest + 1} <= set(runs.datagram)
        seconds = (1 if run.datagram <= largest else 2) * 478e-6
        seconds += 8 * run.datagram / 4.3e6 if iv else 0
        seconds += 8 * (12 + iv + run.datagram) / 25.6e6 if mac else 0
        assert run.latency == pytest.approx(seconds, abs=1e-7)


@pytest.mark.inet
@pytest.mark.parametrize(
    ("ini", "config", "seconds", "only"),
    [
        ("ipst.ini", "InputFilter", 2, None),
        ("ipst.ini", "Cleartext", 2, "1"),
        ("ipst.ini", "OutputFilter", 2, None),
        ("mkmp", "Ftp", 6, '$mss == 1452 && ($protection == "plain" || $protection == "des-md5")'),
        ("mkmp", "ProcessingTime", 2, '$suite == "ipst-des-md5" && $datagram == 1437'),
        ("mkmp", "RefreshPeriod", 12, "$period < 1"),
    ],
)
def test_the_engines_agree(tmp_path, ini, config, seconds, only):
    embedded, inet = (
        simulate(tmp_path / engine, ini, config, f"--sim-time-limit={seconds}s", engine=engine, filter=only)
        for engine in ("embedded", "inet")
    )
    assert (embedded.goodput > 0).all()
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9, atol=0)
