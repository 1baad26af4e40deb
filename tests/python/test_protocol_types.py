"""What a protocol's NED type gives it on both engines."""

import re

import pytest

import rekeysim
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
