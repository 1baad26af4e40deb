"""A user's CSV log, from the file to the results."""

import pytest

from rekeysim import RekeysimError
from scenarios import SCENARIOS, simulate

INI = f"""include {SCENARIOS.parents[1]}/ini/common.ini
[General]
sim-time-limit = 10s
*.qkd.typename = "ReplayKeySource"
*.qkd.rateLog = readFile("logs/rates.csv")
*.qkd.rateLog.param-recording = false
"""


def replay(folder, log, results="results", engine="embedded"):
    (folder / "logs").mkdir(exist_ok=True)
    (folder / "logs/rates.csv").write_bytes(log)
    (folder / "own.ini").write_text(INI)
    return simulate(
        folder / results, str(folder / "own.ini"), "General", engine=engine
    ).keyBitsGenerated.item()


@pytest.mark.parametrize("engine", ["embedded", pytest.param("inet", marks=pytest.mark.inet)])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_a_spreadsheet_log_is_found_beside_the_ini_file(tmp_path, engine, encoding):
    log = 'Zeit (s);"Schlüsselrate (kbit/s)"\r\n0;12,5\r\n;\r\n4;0,55\r\n'.encode(encoding)
    assert replay(tmp_path, log, engine=engine) == 4 * 12500 + 6 * 550


def test_an_edited_log_is_read_afresh_and_never_resumes_into_old_results(tmp_path):
    assert replay(tmp_path, b"0,1000") == 10000
    assert replay(tmp_path, b"0,2000", "other") == 20000
    with pytest.raises(RekeysimError, match=r"rates\.csv"):
        replay(tmp_path, b"0,2000")


@pytest.mark.parametrize(
    ("log", "cause"), [(b"0,1\n5,x", "line 2 of the log"), ("0,1".encode("utf-16"), "UTF-16")]
)
def test_a_bad_log_names_its_file_and_the_cause(tmp_path, log, cause):
    with pytest.raises(RekeysimError, match=rf"own\.ini:5.*rates\.csv.*{cause}"):
        replay(tmp_path, log)
