"""The wheel holds all that a user without the checkout needs."""

import os
import subprocess
import sys
import sysconfig
from importlib.metadata import distributions

import pytest

from rekeysim._paths import project_root


@pytest.mark.slow
def test_an_installed_wheel_runs_plots_and_gives_editable_studies(tmp_path):
    site = tmp_path / "site"
    install = ["pip", "install", "--no-build-isolation", "--no-deps", "--no-index", f"--target={site}"]
    path = os.pathsep.join([os.environ["PATH"], sysconfig.get_path("scripts")])
    subprocess.run(
        [sys.executable, "-m", *install, project_root()], env=os.environ | {"PATH": path}, check=True
    )

    (wheel,) = distributions(path=[str(site)])
    assert wheel.metadata["License-Expression"] == "LGPL-3.0-or-later"
    assert wheel.read_text("licenses/LICENSE") == (project_root() / "LICENSE").read_text()
    citation = (project_root() / "CITATION.cff").read_text().splitlines()
    assert {f"version: {wheel.version}", "license: LGPL-3.0-or-later"} <= set(citation)

    def rekeysim(*args):
        # Without site's start-up, the editable install cannot lead back to the checkout.
        env = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("purelib")])}
        command = [sys.executable, "-S", "-m", "rekeysim", *args]
        return subprocess.run(
            command, cwd=tmp_path, env=env, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    assert str(site / "rekeysim_data" / "rekeysim-engine") in rekeysim("doctor")
    rekeysim("run", "rrp", "-c", "Quick")
    rekeysim("plot", "results/Quick", "--metric", "goodput")
    rekeysim("report", "results/Quick", "--output", "report.html")
    rekeysim("init", "mine")
    assert (tmp_path / "results" / "Quick" / "Quick-goodput.png").read_bytes().startswith(b"\x89PNG")
    assert "goodput" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "mine" / "rrp.ini").read_text() == (project_root() / "ini" / "rrp.ini").read_text()
    assert (tmp_path / "mine" / "rrp.figures.toml").is_file()
    assert list((tmp_path / "mine").glob("*.ipynb"))
