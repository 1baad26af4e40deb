"""Sweeps on a real Dask scheduler with worker processes, all on loopback."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import rekeysim
from sweeps import both_engines, contents, mine, scalars, study_with, sweep, wait_until

distributed = pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, client, folder):
        self.client, self.folder, self.workers = client, folder, []
        self.address = client.scheduler.address

    def add_worker(self):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", self.address, *LOOPBACK]
        command += ["--nthreads", "1", "--no-nanny", "--local-directory", self.folder]
        self.workers.append(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    options = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(n_workers=0, dashboard_address="127.0.0.1:0", **options) as scheduler,
        distributed.Client(scheduler, set_as_default=False) as client,
    ):
        cluster = Cluster(client, tmp_path_factory.mktemp("workers"))
        try:
            cluster.add_worker()
            client.wait_for_workers(1, timeout=120)
            yield cluster
        finally:
            for worker in cluster.workers:
                worker.kill()
                worker.wait()


@pytest.mark.slow
def test_the_numbers_equal_a_local_runs_although_a_worker_is_killed(cluster, tmp_path):
    cluster.add_worker()
    cluster.client.wait_for_workers(2, timeout=120)
    overrides = ("--repeat=8", "--sim-time-limit=60s")
    with ThreadPoolExecutor() as pool:
        remote = pool.submit(sweep, tmp_path / "remote", *overrides, client=cluster.address)
        wait_until(lambda: remote.done() or len(contents(tmp_path / "remote")) >= 4)
        cluster.workers[-1].kill()
        assert len(contents(tmp_path / "remote")) < 64
    assert scalars(remote.result()) == scalars(sweep(tmp_path / "local", *overrides))
    before = contents(tmp_path / "remote")
    assert contents(sweep(tmp_path / "remote", *overrides)) == before


@pytest.mark.inet
def test_inet_gets_the_users_files_without_a_shared_file_system(cluster, tmp_path, monkeypatch):
    study = tmp_path / "mes études"
    (study / "parts" / "ned").mkdir(parents=True)
    (study / "parts" / "ned" / "Own.ned").write_text(
        "network Own extends rekeysim.simulations.PointToPoint {}"
    )
    (study / "parts" / "transport.txt").write_text("udp")
    (study / "parts" / "own.ini").write_text(
        'network = Own\n**.rekeying.controlTransport = readFile("transport.txt")\n'
    )
    lines = (
        "repeat = 1",
        "include parts/own.ini",
        "**.link.delay = ${delay=1,\n  20}ms",
        "**.vector-recording = true",
    )
    lines += ("[General]", "ned-path = parts/ned", "[Config Unused]")
    local = mine(study, *lines, engine="inet", result_dir=tmp_path / "local")
    submit = cluster.client.submit

    def submit_once_the_files_are_gone(*args, **options):
        if study.exists():
            study.rename(tmp_path / "gone")
        return submit(*args, **options)

    monkeypatch.setattr(cluster.client, "submit", submit_once_the_files_are_gone)
    remote = mine(study, *lines, engine="inet", result_dir=tmp_path / "remote", client=cluster.client)
    assert len(scalars(remote)) == len(list(remote.glob("*.vec"))) == 2
    assert scalars(remote) == scalars(local)

    (tmp_path / "gone").rename(study)
    (study / "parts" / "transport.txt").write_text("tcp")
    with pytest.raises(rekeysim.RekeysimError, match=r"transport\.txt changed"):
        mine(study, *lines, engine="inet", result_dir=remote)


@both_engines
def test_points_give_the_numbers_of_a_local_run(cluster, tmp_path, engine):
    points = pd.DataFrame(
        {"keyInterval": [100 / 3, 70], "**.link.dropProbability": [0.1, 0.3]}, index=["a", "b"]
    )
    points["installedSas"] = 7
    remote = sweep(tmp_path / "remote", "--repeat=1", points=points, engine=engine, client=cluster.client)
    assert scalars(remote) == scalars(sweep(tmp_path / "local", "--repeat=1", points=points, engine=engine))
    assert set(rekeysim.read_scalars(remote)["row"]) == {"a", "b"}


def test_a_failure_on_a_worker_names_the_users_line(cluster, cli, tmp_path):
    line = "**.rekeying.keyInterval = simTime() > 1s && ${n=0..2} == 1 ? -1s : 100ms"
    ini = study_with(tmp_path, line, "**.link.dropProbability = 0")
    result = cli("run", ini, "-c", "Mine", "--sim-time-limit=2s", "--scheduler", cluster.address)
    assert result.returncode == 1
    assert "1 of 3 runs failed" in result.stderr
    assert "mine.ini:3" in result.stderr
    assert len(contents(tmp_path / "results" / "Mine")) == 2


def test_a_worker_with_another_model_is_refused(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("rekeysim._sweep.embedded.ned_files", list)
    with pytest.raises(rekeysim.RekeysimError, match=r"worker tcp://127\S+ is refused.*NED files changed"):
        sweep(tmp_path / "out", client=cluster.client)
    assert not (tmp_path / "out").exists()
    # As if it had joined later.
    monkeypatch.setattr("rekeysim._sweep.cluster.ClusterDriver.refuse_other_models", lambda _: None)
    with pytest.raises(rekeysim.RekeysimError, match="is refused"):
        sweep(tmp_path / "out", client=cluster.client)
    assert not contents(tmp_path / "out")


@pytest.mark.parametrize("address", ["", "foo://127.0.0.1:1", "127.0.0.1:port"])
def test_a_malformed_address_is_refused(tmp_path, address):
    with pytest.raises(rekeysim.RekeysimError, match="tcp://HOST:8786"):
        sweep(tmp_path, client=address)


def test_without_dask_the_message_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(rekeysim.RekeysimError, match="extra `dask`"):
        sweep(tmp_path, client="unused")
