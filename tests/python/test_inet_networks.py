"""Our modules among INET's own applications, fragmentation, Ethernet and routers."""

import pytest

from rekeysim import RekeysimError
from scenarios import simulate

pytestmark = pytest.mark.inet


def one_run(folder, config, *overrides):
    return simulate(folder, "inet_only.ini", config, *overrides, engine="inet").iloc[0]


def test_inets_udp_applications_are_protected_and_measured(tmp_path):
    run = one_run(tmp_path, "OwnUdpApps")
    assert run.packetsSent == run.packetsDeciphered == 19 / 0.01
    assert run.goodput == pytest.approx(1900 * 1000 * 8 / 21)


def test_goodput_counts_each_byte_of_a_tcp_transfer_once(tmp_path):
    run = one_run(tmp_path, "OwnTcpApps")
    assert run.packetsLostOnLink > 0
    assert run.goodput == pytest.approx(300_000 * 8 / 60)


def test_goodput_is_the_same_whichever_application_is_handed_the_bytes(tmp_path):
    runs = simulate(tmp_path, "inet_only.ini", "TcpServers", engine="inet")
    assert list(runs.goodput) == [100_000 * 8 / 10] * 3


def test_goodput_counts_an_echo_at_both_ends(tmp_path):
    run = one_run(tmp_path, "DontFragment", '--*.bob.app[0].typename="UdpEchoApp"')
    # The source closes its socket 10 ms after its last datagram, so a round trip of 28 ms costs two echoes.
    assert run.goodput == pytest.approx((100 + 98) * 1000 * 8 / 3)


def test_sack_survives_timeouts(tmp_path):
    runs = simulate(tmp_path, "inet_only.ini", "Sack", engine="inet")
    assert list(runs.keyChanges) == pytest.approx([2 * 30 / 0.025] * 4, rel=0.3)


def test_a_packet_is_lost_when_either_of_its_two_fragments_is(tmp_path):
    run = one_run(tmp_path, "Fragments", "--sim-time-limit=50s")
    assert run.packetsLostOnLink / run.packetsSent == pytest.approx(1 - 0.9**2, abs=0.02)
    assert run.packetsInFlight <= 3


def test_drops_at_a_router_enter_the_ledger_of_a_users_own_network(tmp_path):
    run = one_run(tmp_path, "Routed")
    # 1,067 B frames at 100 a second are 0.85 Mbit/s, offered to a link of 0.7 Mbit/s.
    assert run.packetsDroppedInQueue / run.packetsSent == pytest.approx(1 - 0.7 / 0.8536, abs=0.03)
    assert run.packetsLostOnLink > 0


def test_a_minimum_rto_that_the_tcp_algorithm_would_ignore_is_refused(tmp_path):
    with pytest.raises(RekeysimError, match="ignores minRexmitTimeout"):
        one_run(tmp_path, "OwnUdpApps", "--**.minRexmitTimeout=0.2s", '--**.tcpAlgorithmClass="TcpNewReno"')
