"""What IPsec does to the fields of an IP header on INET, and under which cause a drop is counted."""

import pytest
from scapy.layers.inet import ICMP, IP, UDP
from scapy.utils import rdpcap

from scenarios import simulate

pytestmark = pytest.mark.inet

CONGESTED = [
    "--**.link.datarate=0.9Mbps",
    '--*.alice.ppp[0].queue.typename="RedDropperQueue"',
    "--**.red.useEcn=true",
    "--**.red.wq=0.5",
    "--**.red.maxp=0.3",
    "--**.red.maxth=200",
    '--**.controlTransport="udp"',
]
EXPEDITED, ECT0, CE = 46 << 2, 2, 3


def one_run(folder, config, *overrides):
    return simulate(folder, "inet_only.ini", config, *overrides, engine="inet").iloc[0]


def through_tunnel(folder, *overrides):
    """The scalars, the ICMP messages that reach the sender, and the datagrams that reach the receiver."""
    files = {host: folder / f"{host}.pcap" for host in ("aliceHost", "bobHost")}
    options = [f'--*.{host}[0].pcapRecorder[0].pcapFile="{file}"' for host, file in files.items()]
    run = one_run(folder / "results", "Tunnel", *options, *overrides)
    sender, receiver = (rdpcap(str(file)) if file.stat().st_size else [] for file in files.values())
    return (
        run,
        [each[ICMP] for each in sender if ICMP in each],
        [each[IP] for each in receiver if UDP in each],
    )


@pytest.mark.parametrize(("payload", "too_big"), [(1442, 0), (1443, 100)])
def test_a_packet_that_may_not_be_cut_is_too_big_and_not_lost_on_the_link(tmp_path, payload, too_big):
    run = one_run(tmp_path, "DontFragment", f"--**.messageLength={payload}B")
    assert (run.packetsTooBig, run.packetsDeciphered) == (too_big, 100 - too_big)
    assert run.decipheredRatio == 1 - too_big / 100
    assert run.packetsLostOnLink == run.rekeyingLossRatio == 0


def test_ipsec_learns_the_path_mtu_from_a_router(tmp_path):
    overrides = ["--network=Routed", "--*.router.ppp[0].ppp.mtu=576B"]
    run = one_run(tmp_path, "DontFragment", *overrides)
    assert (run.packetsTooBig, run.packetsLostOnLink, run.packetsDiscardedByPolicy) == (100, 0, 0)
    assert run.dataPerKeyMax == 1008  # only the first datagram was protected


def test_a_packet_that_expires_at_a_router_is_not_lost_on_the_link(tmp_path):
    run = one_run(tmp_path, "DontFragment", "--network=Routed", "--*.alice.app[0].timeToLive=1")
    assert (run.packetsNotForwarded, run.packetsTooBig, run.packetsLostOnLink) == (100, 0, 0)
    assert run.decipheredRatio == 0


def test_a_tunnel_clears_dont_fragment_by_default(tmp_path):
    run, errors, arrived = through_tunnel(tmp_path, "--**.app[0].dontFragment=true")
    assert (run.packetsDeciphered, len(errors)) == (100, 0)
    assert [packet.flags.DF for packet in arrived] == [True] * 100


def test_a_tunnel_that_copies_dont_fragment_tells_the_source_what_fits(tmp_path):
    run, errors, arrived = through_tunnel(
        tmp_path, "--**.app[0].dontFragment=true", "--**.copyDontFragment=true"
    )
    assert (run.packetsTooBig, len(arrived)) == (100, 0)
    # 1,500 B less 20 of IP, 8 of ESP header, 8 of IV, 2 of trailer and 12 of ICV.
    assert [(error.type, error.code, error.nexthopmtu) for error in errors] == [(3, 4, 1450)] * 100


def test_a_packet_with_no_time_to_live_does_not_enter_the_tunnel(tmp_path):
    run, errors, arrived = through_tunnel(tmp_path, "--*.aliceHost[0].app[0].timeToLive=1")
    assert (run.packetsSent, len(arrived)) == (0, 0)
    assert [error.type for error in errors] == [11] * 100


@pytest.mark.parametrize("payload", [1400, 1472], ids=["whole", "in fragments"])
def test_a_congestion_mark_is_copied_inward_and_the_dscp_stays(tmp_path, payload):
    options = [f"--*.aliceHost[0].app[0].tos={EXPEDITED | ECT0}", f"--**.messageLength={payload}B"]
    run, _, arrived = through_tunnel(tmp_path, *CONGESTED, *options)
    assert run.packetsDeciphered == len(arrived) == 100
    assert {packet.tos for packet in arrived} == {EXPEDITED | ECT0, EXPEDITED | CE}


def test_an_early_drop_by_red_is_a_drop_in_a_queue(tmp_path):
    run, _, arrived = through_tunnel(tmp_path, *CONGESTED)
    assert run.packetsDroppedInQueue == 100 - len(arrived) > 0
    assert run.packetsLostOnLink == 0
