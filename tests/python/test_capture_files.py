"""A capture is a result file like the others."""

import subprocess

import pytest

import rekeysim
from captures import STUDY, table_of
from rekeysim._paths import project_root, studies_dir
from sweeps import both_engines, contents

SHORT = ("--sim-time-limit=0.5s", "--repeat=2")


def capture(folder, *overrides, **options):
    overrides = [*SHORT, *overrides]
    return rekeysim.run(STUDY, "Capture", result_dir=folder, overrides=overrides, progress=False, **options)


def captures(folder):
    return {pcap.name: (pcap.read_bytes(), table_of(pcap).read_text()) for pcap in folder.glob("*.pcap")}


@both_engines
def test_each_run_has_its_own_files_and_a_second_sweep_leaves_them(tmp_path, engine):
    first, before = captures(capture(tmp_path, engine=engine)), contents(tmp_path)
    assert sorted(first) == ["Capture-#0.pcap", "Capture-#1.pcap"]
    assert len({table for _, table in first.values()}) == 2
    assert not list(tmp_path.rglob("*.part"))

    (tmp_path / "filtered.pcap").write_bytes(b"saved by the user")
    assert contents(capture(tmp_path, engine=engine)) == before


@pytest.mark.parametrize("name", ["Capture-#1.pcap", "Capture-#1.keys/esp_sa"])
@pytest.mark.parametrize("lost", [False, True])
def test_a_run_whose_capture_is_cut_or_gone_runs_again(tmp_path, name, lost):
    whole, before = captures(capture(tmp_path)), contents(tmp_path)
    file = tmp_path / name
    file.write_bytes(file.read_bytes()[:-1])
    if lost:
        file.unlink()

    assert captures(capture(tmp_path)) == whole
    assert contents(tmp_path)["Capture-#0.sca"] == before["Capture-#0.sca"]


def test_a_failed_run_leaves_no_capture(tmp_path):
    with pytest.raises(rekeysim.RekeysimError, match="2 of 2 runs failed"):
        capture(tmp_path, "--**.rekeying.keyInterval=simTime() < 0.2s ? 25ms : -1s")
    assert not [file for file in tmp_path.rglob("*") if ".pcap" in file.name or "esp_sa" in file.name]


def test_moving_results_aside_takes_their_captures_along(tmp_path):
    first = captures(capture(tmp_path / "out"))
    capture(tmp_path / "out", "--**.ipsec.capture=false", move_aside=True)
    assert captures(tmp_path / "out.old-1") == first
    assert {file.suffix for file in (tmp_path / "out").glob("Capture*")} == {".sca"}


def test_a_capture_without_real_encryption_is_refused_before_the_sweep(tmp_path):
    with pytest.raises(rekeysim.RekeysimError, match="a capture needs real packets"):
        capture(tmp_path / "out", "--**.ipsec.realCrypto=false")
    assert not (tmp_path / "out").exists()


def test_a_dask_worker_sends_its_captures_home(tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(tmp_path)}
    with (
        distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        remote = captures(capture(tmp_path / "remote", client=client))
    assert len(remote) == 2
    assert remote == captures(capture(tmp_path / "local"))


@pytest.mark.inet
def test_plain_opp_run_writes_the_same_files_for_each_run_of_a_batch(tmp_path, opp_env, inet_library):
    command = [project_root() / "simulations" / "run", "-u", "Cmdenv", "-f", studies_dir() / f"{STUDY}.ini"]
    command += ["-c", "Capture", *SHORT, f"--result-dir={tmp_path / 'plain'}"]
    subprocess.run(command, cwd=tmp_path, env=opp_env, check=True)
    assert len(captures(tmp_path / "plain")) == 2
    assert captures(tmp_path / "plain") == captures(capture(tmp_path / "ours", engine="inet"))
