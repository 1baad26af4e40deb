"""What release 0.1.0 wrote still opens. tests/stored/version1 holds its files, which must never be edited."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

import rekeysim
from rekeysim._inet.installation import saved_file, search

TESTS = Path(__file__).parents[1]
STORED = TESTS / "stored" / "version1"
pytestmark = pytest.mark.filterwarnings("error")


def test_a_sweep_folder_gives_the_means_that_it_gave_then(cli):
    done = cli("summary", STORED / "sweep", "--csv")
    assert "changed" not in done.stderr
    now, then = pd.read_csv(io.StringIO(done.stdout)), pd.read_csv(STORED / "summary.csv")
    pd.testing.assert_frame_equal(now[["metric", "n", "mean"]], then[["metric", "n", "mean"]])


def test_its_record_still_names_a_missing_run(cli, tmp_path):
    shutil.copytree(STORED / "sweep", tmp_path / "sweep")
    (tmp_path / "sweep" / "General-#1.sca").unlink()
    assert "missing" in cli("summary", "sweep").stderr


def test_its_vectors_have_a_sample_for_each_key_period():
    first = rekeysim.read_vectors(STORED / "sweep" / "General-#0.vec")
    assert list(first["time"].diff().dropna().round(9).unique()) == [0.2]


def test_a_new_sweep_has_new_scalars_and_no_change(cli):
    assert cli("run", STORED / "tiny.ini", "--result-dir", "new").returncode == 0
    done = cli("compare", STORED / "sweep", "new")
    assert done.returncode == 0
    assert "rekeyingLossRatio" in done.stdout


def test_a_plan_runs_and_meets_its_target(tmp_path):
    folder = rekeysim.run(STORED / "plan.ini", result_dir=tmp_path, progress=False)
    assert rekeysim.read_scalars(folder).query("name == 'outOfSyncRatio'")["value"].mean() < 0.05


def test_a_baseline_reads_whole(monkeypatch):
    monkeypatch.syspath_prepend(TESTS / "regression")
    import baseline

    stored = baseline.read(STORED / "baseline.toml")
    assert stored.fingerprints == {"shimRate=32, frameLoss=0.01": "8ec4-7296/tplx"}
    [runs] = stored.points.values()
    assert list(runs.values[:, stored.metrics.index("goodput")]) == [852800, 800000, 768000]


def test_the_saved_place_of_inet_is_found(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("INET_ROOT", raising=False)
    saved_file().parent.mkdir()
    shutil.copy(STORED / "inet.json", saved_file())
    assert (search().omnetpp_bin, search().inet_root) == (Path("/omnetpp/bin"), Path("/inet"))
