"""A result folder holds complete runs of one sweep, whatever happens to the sweep."""

import itertools
import math
import os
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import rekeysim
from rekeysim._config import load_study
from rekeysim._paths import studies_dir
from rekeysim._sweep.driver import finished, staged_file
from rekeysim._sweep.embedded import embedded_driver
from sweeps import (
    both_engines,
    contents,
    mine,
    needs_proc,
    run_with_file_limit,
    study_with,
    sweep,
    wait_until,
)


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
    wait_until(lambda: not is_running(simulator))


@both_engines
@needs_proc
def test_engines_die_with_a_killed_sweep_which_then_resumes(tmp_path, engine):
    with endless_sweep(tmp_path, engine) as process:
        (simulator,) = simulators_under(process.pid)
        process.kill()
        process.wait()
    wait_until(lambda: not is_running(simulator))
    before = contents(tmp_path / "out")
    assert list(before) == ["Long-t=1-#0.sca"]
    after = contents(
        rekeysim.run(tmp_path / "long.ini", "Long", engine=engine, filter="0,2", result_dir=tmp_path / "out")
    )
    assert len(after) == 2
    assert before.items() < after.items()
    assert not list(tmp_path.rglob("partial-*"))


@both_engines
def test_a_run_over_its_time_is_killed_and_the_rest_go_on(tmp_path, engine):
    line = "sim-time-limit = ${t=0.1, 8000000, 0.2}s"
    with pytest.raises(rekeysim.RekeysimError, match=r"(?s)1 of 3 runs.*Run 1 .*of 2 s.*-r 1 .*--timeout 2"):
        mine(tmp_path, line, engine=engine, jobs=1, timeout=2, overrides=[])
    assert sorted(contents(tmp_path / "out")) == ["Mine-t=0.1-#0.sca", "Mine-t=0.2-#0.sca"]


def test_a_long_run_holds_up_no_other_worker_when_plans_are_larger_than_a_pipe(tmp_path):
    limits = "sim-time-limit = ${t=1000000, 1..11}s"
    runs = load_study(study_with(tmp_path, f'description = "{"x" * 100_000}"', limits), "Mine").runs()
    with closing(embedded_driver(2, math.inf, tmp_path).execute(runs, tmp_path)) as outcomes:
        first = list(itertools.islice(outcomes, 6))
    assert all(outcome.error is None and outcome.run.number != 0 for outcome in first)


@both_engines
def test_a_file_that_does_not_fit_is_not_kept_and_comes_later(tmp_path, engine):
    ini = study_with(tmp_path, "sim-time-limit = ${t=1, 200, 2}s", "**.vector-recording = true")
    command = [sys.executable, "-m", "rekeysim", "run", ini, "-c", "Mine", "--engine", engine]
    errors = run_with_file_limit([*command, "--result-dir=out"], tmp_path, 150_000)
    assert "1 of 3 runs failed" in errors
    assert "File size limit" in errors
    assert not list(tmp_path.rglob("*t=200*"))
    before = contents(tmp_path / "out")
    assert len(before) == 2
    after = contents(rekeysim.run(ini, "Mine", engine=engine, result_dir=tmp_path / "out"))
    assert before.items() < after.items()


def test_a_record_that_does_not_fit_loses_nothing(tmp_path):
    before = contents(sweep(tmp_path, filter="0,1"))
    command = [sys.executable, "-m", "rekeysim", "run", "rrp", "-c", "Quick", "--sim-time-limit=1s"]
    errors = run_with_file_limit([*command, "--result-dir=."], tmp_path, 1000)
    assert "Make room" in errors
    assert before.items() < contents(sweep(tmp_path)).items()


def test_a_file_that_an_engine_cut_short_without_a_word_is_no_result(tmp_path):
    (whole,) = contents(sweep(tmp_path / "out", filter="0")).values()
    run = load_study("rrp", "Quick").runs()[0]
    for size in (0, 4096, whole.index(b"\n\n") + 2, len(whole) - 1, len(whole)):
        staged_file(tmp_path, 0, ".sca").write_bytes(whole[:size])
        assert (finished(run, tmp_path).error is None) == (size == len(whole))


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
