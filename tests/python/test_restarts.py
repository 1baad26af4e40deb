"""The studies of restarts.ini, against each protocol's timers and on both engines."""

import pandas as pd
import pytest

import rekeysim
from scenarios import simulate

ROUND_TRIP = 0.030
PACKET_GAP = 0.010


def recovery(folder, where):
    runs = simulate(folder, "restarts", "Restart", "--repeat=2", filter=f'$timers == "default" && {where}')
    assert (runs.recovered == 1).all()
    return runs.recoveryTime


@pytest.mark.parametrize(
    ("protocol", "victim", "round_trips"),
    [
        ("rrpUdp", "bob", 2),  # the set-up, and a reset
        ("rrpTcp", "bob", 3),  # and TCP's handshake
        ("ikev2", "alice", 2),  # IKE_SA_INIT and IKE_AUTH
        ("mkmpManual", "alice", 2),  # the nonce, and a run
    ],
)
def test_a_peer_that_speaks_up_is_back_in_a_few_round_trips(tmp_path, protocol, victim, round_trips):
    seconds = recovery(tmp_path, f'$protocol == "{protocol}" && $victim == "{victim}"')
    assert seconds.between(
        (round_trips - 0.5) * ROUND_TRIP, (round_trips + 0.5) * ROUND_TRIP + PACKET_GAP
    ).all()


def test_an_ike_responder_waits_for_the_initiator_to_give_it_up(tmp_path):
    back_off = 4 * (1.8**6 - 1) / 0.8
    seconds = recovery(tmp_path, '$protocol == "ikev2" && $victim == "bob"')
    # The next rekeying comes within a second of the crash, and 5 s of its back-off pass in the downtime.
    assert (seconds - (back_off - 5)).between(0, 1.1).all()


def test_peers_that_suspend_differently_are_refused(tmp_path):
    with pytest.raises(rekeysim.RekeysimError, match="maxFailedResets = 7: the peer has another value"):
        simulate(tmp_path, "restarts", "Suspension", "--*.bob.rekeying.maxFailedResets=7", filter="0")


@pytest.mark.inet
@pytest.mark.parametrize(
    ("config", "seconds", "where"),
    [
        ("Restart", 36, '$timers == "short" && ($victim == "bob" || $protocol == "ipseq")'),
        ("Suspension", 110, '$cut == 40 && $suspends == "for60s"'),
        ("InstallCost", 12, "$saInstallCost == 2"),
    ],
)
def test_a_seed_gives_the_same_scalars_on_both_engines(tmp_path, config, seconds, where):
    short = ("--repeat=1", f"--sim-time-limit={seconds}s", "--**.app[0].dataRate=200kbps")
    embedded = simulate(tmp_path / "embedded", "restarts", config, *short, filter=where)
    inet = simulate(tmp_path / "inet", "restarts", config, *short, engine="inet", filter=where)
    pd.testing.assert_frame_equal(embedded, inet, rtol=1e-9, atol=0)
