"""The encryptor module on INET's Ethernet, with a switch between the pair."""

import pytest

import rekeysim
from scenarios import simulate

pytestmark = pytest.mark.inet

DATAGRAMS = 450  # one each 20 us, from 10 us to 9 ms
ARP_FRAMES = 2


def run(folder, config, *overrides):
    return simulate(folder, "encryptor.ini", config, *overrides, engine="inet")


def test_frames_keep_their_order_and_grow_by_the_shim(tmp_path):
    runs = run(tmp_path, "Wire")
    assert (runs.packetsDeciphered == DATAGRAMS + ARP_FRAMES).all()
    assert list(runs.goodput) == pytest.approx([DATAGRAMS * 1472 * 8 / 0.01] * 2)
    for rate, vectors in rekeysim.read_vectors(tmp_path).groupby("shimRate"):
        assert list(vectors[vectors.module.str.contains("bob")].value) == list(range(DATAGRAMS))
        plain = [64] + [1518] * DATAGRAMS
        expected = [length + 8 * (number % rate == 0) for number, length in enumerate(plain)]
        assert list(vectors[vectors.module.str.contains("switch")].value) == expected


def test_key_changes_lose_no_frame(tmp_path):
    result = run(tmp_path, "Rotation").iloc[0]
    assert result.decipheredRatio == 1
    assert result.keyChanges == 2 * 9
    assert result.keyBitsConsumed == 2 * 10 * 256
    assert result.keyAgeMax <= 0.001


def test_a_starved_encryptor_holds_frames_back_when_its_policy_says(tmp_path):
    runs = run(tmp_path, "Starvation")
    assert sorted(runs.timeWithoutKey) == pytest.approx([0.005, 0.008])
    assert sorted(runs.packetsHeldBack) == [200, 350]
    assert list(runs.starvationTime) == pytest.approx([0.008, 0.008])


def test_the_ledger_follows_frames_through_every_kind_of_drop(tmp_path):
    result = run(tmp_path, "Overload").iloc[0]
    for fate in ("Deciphered", "OutOfSync", "LostOnLink", "DroppedInQueue", "InFlight"):
        assert result[f"packets{fate}"] > 0, fate


def test_cleartext_on_the_cipher_side_is_discarded(tmp_path):
    result = run(tmp_path, "Cleartext").iloc[0]
    assert result.packetsDiscardedByPolicy == 2  # the bystander's ARP request, at both encryptors
    assert result.packetsSent == DATAGRAMS + ARP_FRAMES


def test_a_frame_without_room_for_the_shim_is_dropped(tmp_path):
    result = run(tmp_path, "Rotation", "--*.*.maxFrameLength=1518B").iloc[0]
    assert result.framesTooLong == DATAGRAMS
    assert result.goodput == 0


def test_frames_in_processing_count_against_the_queue(tmp_path):
    options = ("--*.left.queueCapacity=10", "--*.left.processingDelay=990us", '--**.arp.typename="GlobalArp"')
    result = run(tmp_path, "Rotation", *options).iloc[0]
    # Ten of the 50 datagrams of each millisecond find a place.
    assert result.packetsDroppedInQueue == DATAGRAMS * 40 / 50
    assert result.packetsOutOfSync == 0


@pytest.mark.parametrize(
    ("peer", "problem"),
    [
        ("bob", "no Encryptor has this name"),
        ("", "no Encryptor has this name"),
        ("right[", "no Encryptor has this name"),
        ("left", "this is the encryptor itself"),
    ],
)
def test_a_wrong_peer_is_refused(tmp_path, peer, problem):
    with pytest.raises(rekeysim.RekeysimError, match=f"left.peer: {problem}"):
        run(tmp_path, "Rotation", f'--*.left.peer="{peer}"')


TWO_PAIRS = """
import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import inet.node.ethernet.Eth10G;
import inet.node.ethernet.EthernetSwitch;
import rekeysim.inet.*;

network TwoPairs
{
    submodules:
        metrics: Metrics;
        configurator: Ipv4NetworkConfigurator;
        qkd: UnlimitedKeySource;
        switch: EthernetSwitch;
        host[4]: IpsecHost {
            rekeying.peer = "host[" + string(index + 1 - 2 * (index % 2)) + "]";
        }
        box[4]: Encryptor {
            peer = "box[" + string(index + 1 - 2 * (index % 2)) + "]";
        }
    connections:
        for i=0..3 {
            host[i].ethg++ <--> Eth10G <--> box[i].plain;
            box[i].cipher <--> Eth10G <--> switch.ethg++;
        }
}
"""

TWO_PAIRS_INI = """
[General]
ned-path = .
network = TwoPairs
warmup-period = 1s
sim-time-limit = 1.2s
**.vector-recording = false
*.metrics.*.scalar-recording = true
**.scalar-recording = false
**.rekeying.keyInterval = 10s
*.host[*].numApps = 1
*.host[*].app[0].typename = "PingSource"
*.host[*].app[0].destAddress = "host[" + string(parent.index + 1 - 2 * (parent.index % 2)) + "]"
*.host[*].app[0].startTime = 1s
*.host[*].app[0].sendInterval = 10ms
*.host[*].app[0].stopTime = 1.095s
"""


def test_two_pairs_share_a_switch_and_ipsec_counts_at_both_layers(tmp_path):
    (tmp_path / "TwoPairs.ned").write_text(TWO_PAIRS)
    (tmp_path / "pairs.ini").write_text(TWO_PAIRS_INI)
    runs = simulate(tmp_path / "results", str(tmp_path / "pairs.ini"), "General", engine="inet")
    result = runs.iloc[0]
    assert (result.pingsSent, result.pingAnsweredRatio) == (40, 1)
    assert result.packetsSent == result.packetsDeciphered == 2 * 2 * 40
