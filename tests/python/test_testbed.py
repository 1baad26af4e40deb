"""The parts of the testbed that need no root, and its committed results."""

import csv
import math
import os

import numpy as np
import pytest
from scapy.layers.inet import IP, UDP

from manual import ROOT
from testbed import charon, estimates, linux, machine, options, results, wire
from testbed.lab import MeasurementError
from testbed.network import Link
from testbed.traffic import MESSAGE


def test_a_late_request_costs_the_keys_that_wait_for_it():
    # Request 1 arrives at 0.465 s. With 5 SAs it installs key 3, whose data arrives from 0.315 to 0.415 s.
    # Request 2 waits behind it, and installs key 4 half way through.
    sent = np.arange(7) * 0.1
    delivered = np.maximum(sent + 0.015, [0, *[0.465] * 6])
    assert estimates.out_of_sync(sent, delivered, 0.015, 5) == pytest.approx([0, 0, 0, 1, 0.5, 0])
    assert estimates.out_of_sync(sent, delivered, 0.015, 7) == pytest.approx([0, 0, 0, 0, 0.5, 0])


def test_a_request_that_never_arrives_costs_every_later_key():
    delivered = np.array([0.5, *[math.inf] * 4])
    assert list(estimates.out_of_sync(np.arange(5.0), delivered, 0.5, 3)) == [0, 0, 1, 1]
    assert estimates.percentile_ms(delivered, 90) == math.inf


@pytest.mark.parametrize("sas", [2, 5, 15])
def test_out_of_sync_equals_a_count_of_single_packets(sas):
    random = np.random.default_rng(sas)
    sent = np.arange(400) * 0.025
    delivered = np.maximum.accumulate(
        sent + 0.015 + random.exponential(0.3, 400) * (random.random(400) < 0.1)
    )
    packets = np.linspace(0, sent[-1], 100_000, endpoint=False)
    key = np.searchsorted(sent, packets, side="right") - 1
    newest_installed = np.searchsorted(delivered, packets + 0.015, side="right") - 1 + sas // 2
    counted = np.mean(key > newest_installed)
    assert counted > 0.05
    assert estimates.out_of_sync(sent, delivered, 0.015, sas).mean() == pytest.approx(counted, abs=1e-3)


def test_neither_the_warm_up_nor_the_tail_counts():
    run = np.zeros(950, MESSAGE)
    run["sent"] = np.arange(950) * 0.1
    run["delivered"] = run["sent"] + 0.015
    run["delivered"][:200] = 20
    run["delivered"][900:] = math.inf
    columns = linux.request_columns([run], Link(15, 0.05), 100, 5, 60)
    assert list(columns.values()) == [0, 0, 0, 15, 15, 15]


def test_blocks_are_whole():
    assert list(estimates.block_means(np.arange(8.0), estimates.BLOCK_SECONDS / 3)) == [1, 4]


def test_the_bootstrap_of_many_normal_blocks_gives_the_normal_interval():
    blocks = np.random.default_rng(1).normal(10, 2, 200)
    mean, low, high = estimates.bootstrap(blocks)
    assert [mean - low, high - mean] == pytest.approx([1.96 * blocks.std() / math.sqrt(200)] * 2, rel=0.05)


def test_four_runs_have_students_interval():
    assert estimates.half_width(np.array([1.0, 2, 3, 4])) == pytest.approx(3.1824 * math.sqrt(5 / 12), 1e-4)


def test_one_value_has_no_interval(tmp_path):
    one = np.array([2.0])
    row = {"mean": 2.0, "low": estimates.bootstrap(one)[1], "half": estimates.half_width(one)}
    results.write(tmp_path / "one.csv", [row])
    assert (tmp_path / "one.csv").read_text() == "mean,low,half\n2,,\n"


@pytest.mark.parametrize(("arrivals", "gap"), [([1, 2, 8, 9], 6), ([1, 2, math.inf], 8), ([math.inf], 10)])
def test_a_gap_may_last_to_the_end(arrivals, gap):
    assert estimates.longest_gap(np.array(arrivals, float), 0, 10) == gap


def test_a_slow_round_trip_is_reported():
    rows = [{"delayMs": 15, "roundTripMs": 30.3}, {"delayMs": 5, "roundTripMs": 12.0}]
    (warning,) = results.disturbances(rows)
    assert "12 ms instead of 10 ms" in warning


def test_rekeys_exchanges_and_control_bytes_are_counted_from_the_wire():
    alice, bob = "192.0.2.1", "192.0.2.2"

    def packet(source, payload, port=4500):
        return bytes(IP(src=source, dst=bob) / UDP(sport=port, dport=port) / payload).ljust(64, b"\0")[:64]

    def ike(source, exchange, flags, message_id):
        header = bytes(4) + b"S" * 16 + bytes([46, 0x20, exchange, flags]) + message_id.to_bytes(4)
        return packet(source, header.ljust(72, b"\0"))

    control = [ike(alice, 36, 8, 2)] * 2 + [ike(bob, 36, 0x20, 2), ike(bob, 36, 0, 2), ike(alice, 37, 8, 3)]
    data = [packet(alice, spi * 40) for spi in (b"a", b"a", b"b", b"c")] + [packet(bob, b"d" * 40)]
    other = [packet(alice, b"\xff"), packet(alice, bytes(8), port=40000)]
    assert wire.count(control + data + other, alice) == wire.Counts(2, 2, 500)


def test_a_message_gets_the_size_that_its_own_thread_logged():
    log = """
05[NET] received packet: from 192.0.2.1[4500] to 192.0.2.2[4500] (69 bytes)
11[NET] received packet: from 192.0.2.1[4500] to 192.0.2.2[4500] (57 bytes)
05[ENC] parsed INFORMATIONAL request 3 [ D ]
11[ENC] parsed INFORMATIONAL response 1 [ ]
"""
    assert list(charon.received_messages(log)) == [
        charon.Message("INFORMATIONAL", "request", "D", 69),
        charon.Message("INFORMATIONAL", "response", "", 57),
    ]


def test_options_name_a_link_and_parts():
    given = options.parse(["--part", "bulk", "tcp", "--delay", "2.5", "--loss", "0.01", "--duration", "60"])
    assert (given.parts, given.link, given.seconds) == (["tcp", "bulk"], Link(2.5, 0.01), 60)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--delay 15", "both --delay and --loss"),
        ("--delay 15ms --loss 0.05", "a number of milliseconds"),
        ("--delay nan --loss 0.05", "a number of milliseconds"),
        ("--delay 15 --loss 5", "0.05 for 5%"),
        ("--delay 15 --loss 0", "Add --part tcp strongswan"),
        ("--duration 100", "a multiple of 30"),
        ("--runs 0", "from 1 to 32"),
        ("--part udp", "invalid choice"),
    ],
)
def test_a_bad_option_is_explained(arguments, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        options.parse(arguments.split())
    assert message in capsys.readouterr().err


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="the testbed needs Linux")
def test_what_is_missing_is_named(monkeypatch):
    with pytest.raises(MeasurementError, match=r'lacks the congestion control "absent".*one of .*reno'):
        machine.check_congestion_control("absent")
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    with pytest.raises(MeasurementError, match=r"charon is missing.*strongswan-charon"):
        charon.program()
    monkeypatch.setattr("os.geteuid", lambda: 0)
    with pytest.raises(MeasurementError, match="Install iproute2"):
        machine.check()
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    with pytest.raises(MeasurementError, match="needs root"):
        machine.check()


@pytest.mark.parametrize(("name", "count"), [("linux-tcp", 64), ("linux-bulk", 6), ("strongswan", 13)])
def test_the_committed_results_are_whole_and_undisturbed(name, count):
    rows = list(csv.DictReader((ROOT / f"testbed/results/{name}.csv").read_text().splitlines()))
    assert len(rows) == count
    assert all(all(row.values()) for row in rows)
    assert results.disturbances(rows) == []
