"""What a protocol's NED type gives it."""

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
