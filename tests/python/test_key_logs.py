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


def replay(folder, log, results="results", engine="embedded", **settings):
    (folder / "logs").mkdir(exist_ok=True)
    (folder / "logs/rates.csv").write_bytes(log)
    (folder / "own.ini").write_text(INI + "".join(f'*.qkd.{k} = "{v}"\n' for k, v in settings.items()))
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


@pytest.mark.parametrize("engine", ["embedded", pytest.param("inet", marks=pytest.mark.inet)])
def test_a_log_in_doubt_is_refused_until_the_parameters_settle_it(tmp_path, engine):
    log = b"Trial in kbit/s\nstep,qber,north\n0,0.02,3\n4000,0.02,1\n"
    settings = {"timeColumn": "1", "rateColumn": "North"}
    with pytest.raises(RekeysimError, match=r"line 2 of the log.*timeColumn and rateColumn"):
        replay(tmp_path, log, engine=engine)
    with pytest.raises(RekeysimError, match=r"line 1 of the log.*kbit/s.*Set rateUnit"):
        replay(tmp_path, log, engine=engine, **settings)
    assert (
        replay(tmp_path, log, engine=engine, timeUnit="ms", rateUnit="kbit/s", **settings)
        == 4 * 3000 + 6 * 1000
    )


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    (tmp_path / "own.ini").write_text(INI.replace("logs/", ""))
    with (tmp_path / "rates.csv").open("wb") as file:
        file.truncate(10**8 + 1)
    with pytest.raises(RekeysimError, match=r"own\.ini:5.*over the limit of 100 MB"):
        simulate(tmp_path / "results", str(tmp_path / "own.ini"), "General")
