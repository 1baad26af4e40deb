"""Sweeps at the limits of the file system: long names and full disks."""

import shlex
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rekeysim
from rekeysim._config import load_study
from rekeysim._files import shortened
from rekeysim._sweep import runner
from sweeps import both_engines, contents, mine, study_with

RECORDING = {"vectors": "**.vector-recording = true", "captures": "**.ipsec.capture = true"}
LONG = "x" * 500


def labelled(*labels):
    return f"description = ${{label={', '.join(labels)}}}"


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=200), st.integers(20, 250))
def test_a_shortened_name_fits_and_stays_apart(name, most):
    one, other = shortened(name + "a", most), shortened(name + "b", most)
    assert one != other
    assert len(one.encode()) <= most
    assert (one == name + "a") == (len(name.encode()) < most)


def test_only_a_name_that_no_file_can_have_is_shortened(tmp_path):
    room = 255 - len("Mine-label=-#0.pcap")
    fits, over = load_study(study_with(tmp_path, labelled("x" * room, "x" * (room + 1))), "Mine").runs()
    assert fits.file_stem == f"Mine-label={'x' * room}-#0"
    assert len(f"{over.file_stem}.pcap") == 255


@pytest.mark.slow
@both_engines
def test_long_names_keep_their_files_apart_and_resume(cli, tmp_path, engine):
    lines = [labelled("short", f"{LONG}1", f"{LONG}2"), *RECORDING.values()]
    folder = mine(tmp_path, *lines, engine=engine, jobs=1)
    assert set(rekeysim.read_scalars(folder).label) == {"short", f"{LONG}1", f"{LONG}2"}
    assert (folder / "Mine-label=short-#0.sca").exists()
    assert [len(list(folder.glob(each))) for each in ("*.vec", "*.pcap", "*.keys/esp_sa")] == [3, 3, 3]
    assert len(rekeysim.summarize(folder, metrics=["goodput"])) == 3
    for number in (1, 2):
        assert cli("timeline", folder, "--where", f"label={LONG}{number}").returncode == 0
    assert len(list(folder.glob("*.png"))) == 2

    before = contents(folder)
    damaged = max(before)
    (folder / damaged).write_text("")
    after = contents(mine(tmp_path, *lines, engine=engine))
    assert [name for name in before if before[name] != after[name]] == [damaged]


@both_engines
@pytest.mark.parametrize("recorded", RECORDING)
def test_a_full_disk_stops_the_sweep_and_keeps_what_is_done(tmp_path, engine, recorded):
    (tmp_path / "disk").mkdir()
    on_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=2m small disk"
    if not shutil.which("unshare") or subprocess.run([*on_small_disk, mount], cwd=tmp_path).returncode:
        pytest.skip("needs a user namespace, to mount a small disk")
    ini = study_with(tmp_path, "sim-time-limit = ${t=1, 5000, 2, 3}s", RECORDING[recorded])
    command = [sys.executable, "-m", "rekeysim", "run", str(ini), "-c", "Mine", "-j1", "--engine", engine]
    script = f"{mount}; {shlex.join(command)} --result-dir=disk; echo $?; cp -r disk kept"
    done = subprocess.run([*on_small_disk, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "1\n"
    assert "Make room" in done.stderr
    assert list(contents(tmp_path / "kept")) == ["Mine-t=1-#0.sca"]


def test_the_disk_is_judged_with_the_failed_runs_files_on_it(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "is_full", lambda staging: any(staging.glob("*.pcap.part")))
    with pytest.raises(rekeysim.RekeysimError, match=r"(?s)the disk is full.*Run 0 .* --timeout"):
        limit = "sim-time-limit = ${t=900000, 1}s"
        mine(tmp_path, limit, RECORDING["captures"], overrides=[], timeout=0.2, jobs=1)
    assert not contents(tmp_path / "out")
