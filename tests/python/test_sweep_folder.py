"""A result folder holds complete runs of one sweep, whatever happens to the sweep."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import rekeysim
from rekeysim._paths import studies_dir

both_engines = pytest.mark.parametrize("engine", ["embedded", pytest.param("inet", marks=pytest.mark.inet)])
needs_proc = pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="finds processes through /proc")


def sweep(folder, *overrides, **options):
    overrides = ["--sim-time-limit=1s", *overrides]
    return rekeysim.run("rrp", "Quick", result_dir=folder, overrides=overrides, progress=False, **options)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.glob("*.sca")}


def test_a_sweep_can_be_repeated_split_and_grown(tmp_path):
    assert len(contents(sweep(tmp_path, filter="0..3"))) == 4
    assert len(contents(sweep(tmp_path, filter="2..5"))) == 6
    assert len(contents(sweep(tmp_path))) == 24
    assert len(contents(sweep(tmp_path, "--repeat=4"))) == 32


@pytest.mark.parametrize(
    ("overrides", "options"),
    [
        (["--**.link.delay=1ms"], {}),
        (["--**.link.delay=1ms"], {"filter": "23"}),
        (["--seed-set=7"], {}),
        (["--warmup-period=0.5s"], {}),
        (["--repeat=2"], {}),
        pytest.param([], {"engine": "inet"}, marks=pytest.mark.inet),
    ],
)
def test_a_different_sweep_is_refused(tmp_path, overrides, options):
    before = contents(sweep(tmp_path, filter="0..2"))
    with pytest.raises(rekeysim.RekeysimError, match=r"different sweep.*--result-dir"):
        sweep(tmp_path, *overrides, **options)
    assert contents(tmp_path) == before


def test_results_from_elsewhere_are_left_alone(tmp_path):
    (tmp_path / "theirs.sca").write_text("version 3\n")
    with pytest.raises(rekeysim.RekeysimError, match="theirs was not written by"):
        sweep(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["theirs.sca"]


def test_an_emptied_folder_takes_a_new_sweep(tmp_path):
    for file in sweep(tmp_path, filter="0").glob("*.sca"):
        file.unlink()
    assert len(contents(sweep(tmp_path, "--**.link.delay=1ms", filter="0"))) == 1


def test_a_file_is_no_result_folder(tmp_path):
    (tmp_path / "notes").touch()
    with pytest.raises(rekeysim.RekeysimError, match="is a file"):
        sweep(tmp_path / "notes")


@contextmanager
def endless_sweep(folder, engine):
    """A sweep of three runs, of which the first has finished and the second is far too long to."""
    (folder / "long.ini").write_text(
        f"include {studies_dir() / 'rrp.ini'}\n[Config Long]\nrepeat = 1\n"
        "sim-time-limit = ${t=1, 8000000, 2}s\n"
    )
    command = [sys.executable, "-m", "rekeysim", "run", "long.ini", "-c", "Long", "-j1", "--result-dir=out"]
    with subprocess.Popen(
        [*command, "--engine", engine],
        cwd=folder,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while not contents(folder / "out"):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.02)
            yield process
        finally:
            process.terminate()


def simulators_under(pid):
    """The engine processes among a process's descendants."""
    found = []
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        if Path(f"/proc/{child}/comm").read_text().startswith(("rekeysim-engine", "opp_run\n", "opp_run_")):
            found.append(int(child))
        found += simulators_under(child)
    return found


def is_running(pid):
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return False


@both_engines
@needs_proc
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_finished_runs_only(tmp_path, engine, stop):
    with endless_sweep(tmp_path, engine) as process:
        (simulator,) = simulators_under(process.pid)
        os.killpg(process.pid, stop)
        errors = process.communicate()[1]
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert list(contents(tmp_path / "out")) == ["Long-t=1-#0.sca"]
    assert not list(tmp_path.rglob("*.part"))
    for _ in range(500):
        time.sleep(0.02 * is_running(simulator))
    assert not is_running(simulator)


@both_engines
@needs_proc
def test_a_crashed_engine_is_reported_and_replaced(tmp_path, engine):
    with endless_sweep(tmp_path, engine) as process:
        (simulator,) = simulators_under(process.pid)
        os.kill(simulator, signal.SIGKILL)
        errors = process.communicate()[1]
    assert process.returncode == 1
    assert "1 of 3 runs failed" in errors
    assert "signal 9" in errors
    assert sorted(contents(tmp_path / "out")) == ["Long-t=1-#0.sca", "Long-t=2-#0.sca"]


@pytest.mark.inet
@needs_proc
def test_a_run_that_the_simulator_cut_short_is_not_kept(tmp_path):
    with endless_sweep(tmp_path, "inet") as process:
        (simulator,) = simulators_under(process.pid)
        os.kill(simulator, signal.SIGTERM)
        errors = process.communicate()[1]
    assert "1 of 3 runs failed" in errors
    assert sorted(contents(tmp_path / "out")) == ["Long-t=1-#0.sca", "Long-t=2-#0.sca"]


@pytest.mark.inet
@needs_proc
def test_an_ini_file_edited_during_the_sweep_stops_it(tmp_path):
    with endless_sweep(tmp_path, "inet") as process:
        with (tmp_path / "long.ini").open("a") as ini:
            ini.write("**.link.delay = 1s\n")
        (simulator,) = simulators_under(process.pid)
        os.kill(simulator, signal.SIGKILL)
        errors = process.communicate()[1]
    assert "long.ini changed during the sweep" in errors
    assert list(contents(tmp_path / "out")) == ["Long-t=1-#0.sca"]


def test_a_folder_takes_one_sweep_at_a_time(tmp_path):
    with endless_sweep(tmp_path, "embedded"), pytest.raises(rekeysim.RekeysimError, match="Another sweep"):
        rekeysim.run(tmp_path / "long.ini", "Long", filter="2", result_dir=tmp_path / "out")
