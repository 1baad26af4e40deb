"""Refusals of the planner. Each line of advice is read from the message, followed, and must give a plan."""

import math
import pickle
import re

import pytest

from rekeysim import NoPlanError, RekeysimError
from test_plan import CONTROL_KEY_RATE, DATA_KEYS, PROTECTED, plan

pytestmark = pytest.mark.slow

# Advice leaves 5% of the key to spare.
NEEDED = 1.05 * PROTECTED / 50
KEY_INTERVAL = DATA_KEYS / (1000 / 1.05 - CONTROL_KEY_RATE)


def refusal(**arguments):
    arguments = {"max_out_of_sync": "5%", "duration": "30s", "effort": 0.01} | arguments
    with pytest.raises(RekeysimError) as caught:
        plan(**arguments)
    error = pickle.loads(pickle.dumps(caught.value))
    lines = re.findall(r"^  (--.*)", str(error), re.MULTILINE)
    assert lines
    for line in lines:
        advice = {flag.replace("-", "_"): value for flag, value in re.findall(r"--(\S+?)=(\S+)", line)}
        if "warmup_period" in advice:
            advice["overrides"] = [f"--warmup-period={advice.pop('warmup_period')}"]
        plan(**(arguments | advice))
    return error


def test_the_key_rate_binds_with_both_directions_and_control_keys():
    # Bursts of loss must not disturb the arithmetic.
    bursts = ["--**.link.meanBurstLength=0.2s", "--**.link.meanBurstGap=20s"]
    error = refusal(key_rate="1kbps", max_data_bits_per_key_bit=50, max_out_of_sync="20%", overrides=bursts)
    expected = {
        "key_interval": KEY_INTERVAL,
        "dataBitsPerKeyBit": 1.05 * PROTECTED / 1000,
        "key_rate": NEEDED,
    }
    assert (error.limit, error.reachable) == ("key rate", pytest.approx(expected, rel=0.035))


def test_advice_changes_all_that_keeps_the_interval_short():
    error = refusal(key_rate="1kbps", max_data_per_key="2kB", max_interval="300ms", duration="12s")
    assert error.limit == "key rate"
    assert error.reachable["dataPerKeyMax"] == pytest.approx(PROTECTED / 8 * KEY_INTERVAL + 258, rel=0.035)
    assert {"max_interval", "duration"} < set(error.reachable)


def test_a_key_cannot_have_less_than_a_packet_under_it():
    assert "258B" in str(refusal(max_data_per_key="250B", duration="4s"))


def test_each_hop_of_a_relay_chain_pays_for_the_key():
    relays = '--**.qkd.relayPositions="25km, 50km"'
    error = refusal(distance="75km", max_data_bits_per_key_bit=5, overrides=[relays])
    assert error.reachable["dataBitsPerKeyBit"] == pytest.approx(1.05 * PROTECTED / (3 * 3300), rel=0.05)


def test_a_distance_beyond_the_source_gives_the_reach():
    points = '--**.qkd.points="10km: 8kbps, 30km: 500bps"'
    error = refusal(distance="40km", max_data_bits_per_key_bit=50, overrides=[points])
    reach = 10 + 20 * math.log(8000 / NEEDED) / math.log(8000 / 500)
    assert (error.limit, error.reachable["distance"]) == ("distance", pytest.approx(reach, abs=0.4))


def test_the_link_binds_with_its_headers():
    # 250 bytes, UDP 8, ESP 8 + 8 + 2 + 12, IPv4 20 and PPP 7. The advice keeps the load under 90%.
    error = refusal(link_rate="120kbps")
    assert error.limit == "link capacity"
    assert error.reachable["link_rate"] == pytest.approx(100_000 * 315 / 250 / 0.88, rel=0.015)


def test_control_traffic_that_overloads_the_link_binds():
    queue = "--**.ppp[*].queue.packetCapacity=1000000"
    assert (
        refusal(link_rate="140kbps", max_data_bits_per_key_bit=10, overrides=[queue]).limit == "link capacity"
    )


@pytest.mark.parametrize(
    ("target", "limit", "metric", "best"),
    [
        ({"min_deciphered": "96%"}, "link loss", "decipheredRatio", 0.95),
        ({"min_goodput": "1Mbps"}, "traffic", "goodput", 95_000),
    ],
)
def test_no_more_arrives_than_the_link_lets_through(target, limit, metric, best):
    error = refusal(drop="5%", max_interval="500ms", **target)
    assert error.limit == limit
    assert 0.97 * best < error.reachable[metric] < best


def test_the_most_sas_bind():
    error = refusal(drop="20%", max_sas=2, max_interval="100ms", max_out_of_sync="3%")
    assert (error.limit, error.reachable["max_sas"]) == ("most SAs", 4)


def test_a_target_too_small_to_confirm_is_not_confirmed():
    # The argument for a link without loss is not made for random traffic.
    error = refusal(max_out_of_sync=1e-9, overrides=['--**.app[*].pattern="poisson"'])
    assert isinstance(error, NoPlanError)
    assert error.limit == "evidence"


def test_a_run_without_a_packet_is_too_short():
    assert "sends no packet" in str(refusal(traffic="100bps", duration="12s", max_out_of_sync="30%"))


@pytest.mark.parametrize("overrides", [[], ["--warmup-period=10s"]])
def test_a_run_of_too_many_packets_is_refused_with_a_duration_that_is_taken(overrides, monkeypatch):
    monkeypatch.setattr("rekeysim._plan.interval._QUICK_RUN_PACKETS", 5000)
    link = {"link_rate": "10Gbps", "delay": "10us", "jitter": "1ns", "traffic": "6Gbps"}
    error = refusal(**link, duration="40s", overrides=overrides)
    assert "the limit is 100,000,000" in str(error)
    assert ("warmup" in str(error)) == bool(overrides)
