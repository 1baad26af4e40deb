"""Tunnel mode in a stock INET network."""

import pytest

import rekeysim
from rekeysim._paths import project_root

pytestmark = pytest.mark.inet


def offices(folder, *overrides):
    """The example's scalars, by module and name."""
    ini = project_root() / "examples" / "offices" / "omnetpp.ini"
    options = ["--repeat=1", "--**.link.dropProbability=0", *overrides]
    rekeysim.run(ini, engine="inet", result_dir=folder, overrides=options, progress=False)
    scalars = rekeysim.read_scalars(folder)
    return dict(
        zip(scalars.module.str.removeprefix("Offices.") + "." + scalars.name, scalars.value, strict=True)
    )


def test_inets_own_applications_deliver_everything_through_the_tunnel(tmp_path):
    run = offices(tmp_path)
    # 2 MB over TCP, and 160 B every 20 ms for 19 s, less the one datagram on its way at the end.
    assert run["metrics.goodput"] * 20 / 8 == pytest.approx(2e6 + 160 * 950, abs=160)
    assert run["client[0].app[0].pingRxSeq:count"] == 19
    assert run["metrics.packetsDeciphered"] == run["metrics.packetsSent"] - run["metrics.packetsInFlight"]
    assert run["metrics.packetsDiscardedByPolicy"] == 0


def test_a_gateway_forwards_nothing_in_the_clear_for_want_of_a_key(tmp_path):
    run = offices(tmp_path, "--*.qkd.keyRate=0bps")
    assert run["metrics.packetsHeldBack"] == run["metrics.packetsSent"] > 950
    assert run["router[0].ppp[0].ppp.txPk:count"] == 0


def test_a_gateway_refuses_cleartext_that_should_have_come_through_the_tunnel(tmp_path):
    run = offices(tmp_path, '--*.branch.ipsec.policies="BYPASS udp; PROTECT"')
    assert run["metrics.packetsDiscardedByPolicy"] == pytest.approx(950, abs=1)
    assert run["metrics.goodput"] * 20 / 8 == 2e6


def test_a_peer_behind_an_inside_interface_is_refused(tmp_path):
    ini = tmp_path / "wrong.ini"
    ini.write_text(
        "[General]\nnetwork = rekeysim.simulations.Gateways\nsim-time-limit = 1s\n"
        '*.alice.ipsec.outsideInterfaces = "ppp1"\n'
    )
    with pytest.raises(
        rekeysim.RekeysimError, match=r"wrong\.ini:4: .*ppp0, where traffic would leave in the clear"
    ):
        rekeysim.run(ini, engine="inet", result_dir=tmp_path / "results", progress=False)
