"""`rekeysim runs`, and the package's public names."""

import subprocess

import pytest

import rekeysim
from rekeysim._paths import studies_dir


def test_lists_the_chosen_runs(cli):
    result = cli("runs", "rrp", "-c", "Quick", "--repeat=1", "-r", "$installedSas==15 && $keyInterval > 50")
    assert result.stdout.splitlines() == [
        "Run 6: $installedSas=15, $keyInterval=100, $repetition=0",
        "Run 7: $installedSas=15, $keyInterval=200, $repetition=0",
    ]


def test_takes_the_ini_file_of_any_model(cli, tmp_path):
    (tmp_path / "other.ini").write_text("[General]\nnetwork = Ring\n**.nodes = ${n=2, 3}\n")
    assert cli("runs", "other.ini").stdout == "Run 0: $n=2, $repetition=0\nRun 1: $n=3, $repetition=0\n"


@pytest.mark.inet
def test_prints_what_opp_run_prints(cli, opp_env):
    arguments = [studies_dir() / "rrp.ini", "-c", "Transport", "--repeat=2"]
    expected = subprocess.check_output(["opp_run", "-s", "-q", "runs", *arguments], env=opp_env, text=True)
    assert cli("runs", *arguments).stdout.strip() == expected.strip()


def test_python_gives_typed_columns():
    table = rekeysim.runs("rrp", "Drop", overrides=["--repeat=2"])
    assert list(table.columns) == ["runnumber", "dropProbability", "transport", "repetition"]
    assert list(table.iloc[-1]) == [27, 0.2, "udp", 1]


def test_every_public_name_loads(cli):
    assert all(getattr(rekeysim, name) for name in rekeysim.__all__)
    assert not hasattr(rekeysim, "no_such_name")
    assert cli("--version").stdout == f"rekeysim {rekeysim.__version__}\n"
