"""Every file appears whole or not at all. A limit on the size of files stands in for a full disk."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from rekeysim import RekeysimError
from rekeysim._files import write_whole
from rekeysim._paths import project_root
from sweeps import mine, run_with_file_limit

COMMAND = [sys.executable, "-m", "rekeysim"]


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return mine(
        tmp_path_factory.mktemp("results"),
        "**.vector-recording = true",
        progress=False,
        overrides=["--sim-time-limit=1s", "--repeat=5"],
    )


@pytest.mark.slow
@pytest.mark.parametrize("command", [["plot", "--metric=goodput"], ["timeline"], ["report"]], ids=str)
def test_earlier_output_outlives_a_full_disk(cli, tmp_path, results, command):
    arguments = [command[0], results, *command[1:], "-o", "."]
    assert cli(*arguments).returncode == 0
    for file in tmp_path.iterdir():
        file.write_text("earlier")
    before = files_in(tmp_path)
    errors = run_with_file_limit([*COMMAND, *arguments], tmp_path, 4000)
    assert errors.startswith("rekeysim: error: ")
    assert "cannot write it: File too large" in errors
    assert files_in(tmp_path) == before


def test_init_leaves_no_half_file_and_goes_on_later(cli, tmp_path):
    errors = run_with_file_limit([*COMMAND, "init", "."], tmp_path, 100)
    assert "cannot write it" in errors
    assert not files_in(tmp_path)
    assert "Kept" not in cli("init", ".").stdout
    assert files_in(project_root() / "ini").items() <= files_in(tmp_path).items()


def test_files_that_belong_together_change_together(tmp_path):
    (tmp_path / "a.png").write_text("earlier")
    with pytest.raises(RekeysimError, match=r"a\.csv: cannot write it"):
        write_whole({tmp_path / "a.png": b"new", tmp_path / "a.png" / "a.csv": "new"})
    assert files_in(tmp_path) == {"a.png": b"earlier"}


def test_a_link_stays_a_link_and_a_file_keeps_its_mode(tmp_path):
    file, link = tmp_path / ("x" * 255), tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    write_whole({link: "né"})
    assert (link.is_symlink(), file.read_bytes(), file.stat().st_mode & 0o777) == (True, b"n\xc3\xa9", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole({pipe: "text"})
        assert reader.read() == b"text"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("words", "status"),
    [("summary . --csv", 1), ("summary . --latex", 1), ("--help", 1), ("compare . . --csv", 2)],
)
def test_output_that_is_redirected_to_a_full_disk_is_one_line_of_error(results, words, status):
    with Path("/dev/full").open("w") as full:
        command = [*COMMAND, *words.split()]
        env = os.environ | {"PYTHONUNBUFFERED": ""}
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, env=env, cwd=results)
    assert done.returncode == status
    assert done.stderr.endswith("rekeysim: error: [Errno 28] No space left on device\n")
    assert "Traceback" not in done.stderr
