"""What a protocol's NED type gives it on both engines."""

import itertools
import re
import subprocess

import pytest

import rekeysim
from rekeysim._config import load_study, make_plan
from rekeysim._paths import engine_program
from scenarios import simulate

NETWORK = "[General]\nnetwork = rekeysim.simulations.PointToPoint\nsim-time-limit = 1s\n"


@pytest.mark.inet
def test_inet_takes_the_core_name_of_the_type_and_not_of_its_base(tmp_path):
    (tmp_path / "Heir.ned").write_text(
        "simple Heir extends rekeysim.inet.RapidRekeying like rekeysim.inet.IRekeyingProtocol\n"
        "{ @core(heir); }"
    )
    ini = tmp_path / "heir.ini"
    ini.write_text(f'{NETWORK}ned-path = .\n**.rekeying.typename = "Heir"\n')
    with pytest.raises(rekeysim.RekeysimError, match='no protocol "heir"'):
        simulate(tmp_path / "results", str(ini), "General", engine="inet")


@pytest.mark.parametrize("engine", ["embedded", pytest.param("inet", marks=pytest.mark.inet)])
def test_a_protocols_own_metric_reaches_the_scalar_file(tmp_path, engine):
    ini = tmp_path / "ike.ini"
    ours_only = "*.metrics.*.scalar-recording = true\n**.scalar-recording = false\n"
    ini.write_text(f'{NETWORK}{ours_only}**.rekeying.typename = "Ikev2"\n**.link.delay = 10ms\n')
    runs = simulate(tmp_path / "results", str(ini), "General", engine=engine)
    assert runs.handshakeDelay.item() > 0.04, "IKE_SA_INIT and IKE_AUTH take a round trip each"
    (file,) = tmp_path.rglob("*.sca")
    assert re.search(r"metrics handshakeDelay \S+\nattr title .*handshake.*\nattr unit s\n", file.read_text())


def test_a_tally_that_no_type_declares_fails_the_embedded_run(tmp_path):
    run = load_study("herald", "Copies", ["--sim-time-limit=1s"]).runs()[0]
    plan = make_plan(run, tmp_path / "run.sca", tmp_path / "run.vec", result_dir=str(tmp_path))
    undeclared = re.sub(r"scalar\tkeysMissed.*\n", "", plan)
    answer = subprocess.run([engine_program()], input=undeclared, capture_output=True, text=True).stdout
    assert answer.startswith("error") and "@metric[keysMissed]" in answer
    assert not (tmp_path / "run.sca").exists()


SPEAKS = {
    "RapidRekeying": "Rapid Rekeying",
    "Mkmp": "MKMP",
    "Herald": "Herald",
    "Ikev2": "IKEv2",
    "Ipseq": "IKEv2",
    "Ikev2Ppk": "IKEv2",
}
PAIRS = list(itertools.permutations(SPEAKS, 2))


def join(folder, alice, bob, engine="embedded"):
    ini = folder / "pair.ini"
    ini.write_text(
        f'{NETWORK}*.alice.rekeying.typename = "{alice}"\n*.bob.rekeying.typename = "{bob}"\n'
        '**.dataSuite = "aes256gcm16"\n**.mode = "transport"\n'
        + ("**.ppkRequired = false\n" if "Ikev2Ppk" in (alice, bob) else "")
        + '*.*.numApps = 1\n*.bob.app[0].typename = "UdpTrafficSink"\n'
        '*.alice.app[0].typename = "UdpTrafficSource"\n*.alice.app[0].destAddress = "bob"\n'
        "*.metrics.*.scalar-recording = true\n**.scalar-recording = false\n"
    )
    return simulate(folder / "results", str(ini), "General", engine=engine)


@pytest.mark.parametrize(
    ("alice", "bob", "engine"),
    [
        *((alice, bob, "embedded") for alice, bob in PAIRS if SPEAKS[alice] < SPEAKS[bob]),
        pytest.param("RapidRekeying", "Ikev2", "inet", marks=pytest.mark.inet),
    ],
)
def test_protocols_that_cannot_talk_are_refused(tmp_path, alice, bob, engine):
    message = f"tunnel 0 speaks {SPEAKS[alice]} and the other {SPEAKS[bob]}.*same typename"
    with pytest.raises(rekeysim.RekeysimError, match=message):
        join(tmp_path, alice, bob, engine)


@pytest.mark.parametrize(("alice", "bob"), [pair for pair in PAIRS if SPEAKS[pair[0]] == SPEAKS[pair[1]]])
def test_the_variants_of_ikev2_fall_back_on_it(tmp_path, alice, bob):
    runs = join(tmp_path, alice, bob)
    assert runs.decipheredRatio.item() > 0.9
    assert runs.downgrades.item() == 2 - (alice, bob).count("Ikev2")


def test_each_tunnel_of_a_gateway_may_have_a_protocol_of_its_own(tmp_path):
    ini = tmp_path / "mixed.ini"
    ini.write_text(
        NETWORK.replace("PointToPoint", "Gateways")
        + '**.numTunnels = 3\n**.rekeying[0].typename = "Ikev2"\n**.rekeying[1].typename = "Herald"\n'
    )
    assert simulate(tmp_path / "same", str(ini), "General").timeWithoutKey.item() < 0.1
    with pytest.raises(rekeysim.RekeysimError, match="tunnel 2 speaks Rapid Rekeying and the other MKMP"):
        simulate(tmp_path / "other", str(ini), "General", '--*.bob.rekeying[2].typename="Mkmp"')
