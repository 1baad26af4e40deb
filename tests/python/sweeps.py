"""What the tests of sweeps share."""

import os
import resource
import subprocess
import time
from pathlib import Path

import pytest

import rekeysim
from rekeysim._paths import studies_dir

both_engines = pytest.mark.parametrize("engine", ["embedded", pytest.param("inet", marks=pytest.mark.inet)])
needs_proc = pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="finds processes through /proc")


def sweep(folder, *overrides, **options):
    overrides = ["--sim-time-limit=1s", *overrides]
    return rekeysim.run("rrp", "Quick", result_dir=folder, overrides=overrides, progress=False, **options)


def mine(folder, *lines, **options):
    """Runs a config of the given lines, and returns the result folder."""
    options = {"result_dir": folder / "out", "overrides": ["--sim-time-limit=1s"]} | options
    return rekeysim.run(study_with(folder, *lines), "Mine", **options)


def contents(folder):
    """A file holds its run's ID, so equal contents show that it was not run again."""
    return {file.name: file.read_bytes() for file in folder.glob("*.sca")}


def scalars(folder):
    """The scalar lines of each result file."""
    return {
        file.name: [line for line in file.read_text().splitlines() if line.startswith("scalar ")]
        for file in folder.glob("*.sca")
    }


def study_with(folder, *lines, base="rrp.ini"):
    """An ini file whose line 3 is the first of the given lines."""
    file = folder / "mine.ini"
    file.write_text("\n".join([f"include {studies_dir() / base}", "[Config Mine]", *lines, "repeat = 1", ""]))
    return file


def run_with_file_limit(command, folder, size):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    # Python would write its bytecode cache cut short.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(
        command, cwd=folder, env=env, capture_output=True, text=True, preexec_fn=limit
    ).stderr


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")
