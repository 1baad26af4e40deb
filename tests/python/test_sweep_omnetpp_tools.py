"""OMNeT++'s own tools on our model and our result files."""

import csv
import shutil
import subprocess

import pytest

import rekeysim
from rekeysim._paths import project_root, studies_dir

pytestmark = pytest.mark.inet

LAUNCHER = project_root() / "simulations" / "run"
TABLE_III = ("-f", studies_dir() / "rrp.ini", "-c", "TableIII", "--sim-time-limit=5s")
CHOSEN = "0,1,700,1919"


def scalars(folder):
    return {
        file.name: [line for line in file.read_text().splitlines() if line.startswith("scalar ")]
        for file in folder.glob("*.sca")
    }


@pytest.fixture(scope="module")
def batch(opp_env, inet_library, tmp_path_factory):
    """Four runs of Table III in one process, through plain opp_runall."""
    folder = tmp_path_factory.mktemp("batch")
    command = ["opp_runall", "-j2", "-b4", LAUNCHER, *TABLE_III, "-r", CHOSEN, f"--result-dir={folder}"]
    subprocess.run(command, cwd=folder, env=opp_env, check=True)
    found = scalars(folder)
    assert len(found) == 4
    assert all(any(" goodput " in line for line in lines) for lines in found.values())
    return found


def test_a_batch_equals_its_runs_one_by_one(batch, opp_env, tmp_path):
    for number in CHOSEN.split(","):
        subprocess.run(
            [LAUNCHER, "-u", "Cmdenv", *TABLE_III, "-r", number, f"--result-dir={tmp_path}"],
            cwd=tmp_path,
            env=opp_env,
            check=True,
        )
    assert scalars(tmp_path) == batch


def test_our_runner_gives_the_files_and_numbers_of_plain_opp_runall(batch, tmp_path):
    rekeysim.run(
        "rrp", "TableIII", engine="inet", filter=CHOSEN, result_dir=tmp_path, overrides=[TABLE_III[-1]]
    )
    assert scalars(tmp_path) == batch


def test_the_launcher_opens_the_shipped_study_in_its_own_folder(opp_env, inet_library):
    command = ["./run", "-c", "Quick", "-s", "-q", "numruns"]
    assert subprocess.check_output(command, cwd=LAUNCHER.parent, env=opp_env, text=True).strip() == "24"


def test_the_launcher_refuses_a_stale_library(opp_env, inet_library, tmp_path):
    for folder in ("simulations", "src/rekeysim/core", "src/rekeysim/inet"):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy2(inet_library, tmp_path / "src")
    (tmp_path / "src/rekeysim/core/edited.cc").touch()
    launcher = shutil.copy(LAUNCHER, tmp_path / "simulations")
    result = subprocess.run([launcher, *TABLE_III], env=opp_env, capture_output=True, text=True)
    assert result.returncode == 1
    assert "edited.cc is newer than the library" in result.stderr


def test_opp_scavetool_reads_the_embedded_engines_files(opp_env, tmp_path):
    overrides = ["--sim-time-limit=5s", "--**.vector-recording=true"]
    rekeysim.run("rrp", "Quick", filter="3", result_dir=tmp_path, overrides=overrides)
    (sca,) = tmp_path.glob("*.sca")
    command = ["opp_scavetool", "export", "-F", "CSV-R", "-o", "all.csv", sca, sca.with_suffix(".vec")]
    subprocess.run(command, cwd=tmp_path, env=opp_env, check=True)
    rows = list(csv.DictReader((tmp_path / "all.csv").read_text().splitlines()))

    assert len({row["run"] for row in rows}) == 1
    assert {row["attrname"]: row["attrvalue"] for row in rows if row["type"] == "itervar"} == {
        "installedSas": "5",
        "keyInterval": "50",
    }
    theirs = {row["name"]: float(row["value"]) for row in rows if row["type"] == "scalar"}
    ours = rekeysim.read_scalars(sca).set_index("name")["value"]
    assert theirs["goodput"] == pytest.approx(ours["goodput"])
    latencies = [
        float(value)
        for row in rows
        if row["type"] == "vector" and row["name"] == "latency:vector"
        for value in row["vecvalue"].split()
    ]
    assert len(latencies) == theirs["packetsDeciphered"] > 0
    assert sum(latencies) / len(latencies) == pytest.approx(theirs["latency"])
