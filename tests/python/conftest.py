import os
import subprocess
import sys
from functools import cache

import pytest

from rekeysim._errors import RekeysimError
from rekeysim._inet.installation import find, inet_version
from rekeysim._inet.library import ensure_built, library_for


@cache
def why_no_inet():
    try:
        find()
    except RekeysimError as error:
        return str(error)
    return None


def pytest_sessionstart():
    if os.environ.get("ENGINE") == "inet" and why_no_inet():
        raise pytest.UsageError(f"ENGINE=inet, but: {why_no_inet()}")


def pytest_collection_modifyitems(items):
    for item in items:
        marker = item.get_closest_marker("inet")
        if marker and why_no_inet():
            item.add_marker(pytest.mark.skip(reason="needs OMNeT++ and INET"))
        elif marker and "not_on_oldest" in marker.kwargs and inet_version(find().inet_root) < (4, 6):
            item.add_marker(pytest.mark.skip(reason=marker.kwargs["not_on_oldest"]))


def pytest_terminal_summary(terminalreporter):
    skipped = [report for report in terminalreporter.stats.get("skipped", []) if "inet" in report.keywords]
    if skipped and why_no_inet():
        terminalreporter.write_line(
            f"Skipped {len(skipped)} tests that need INET. {why_no_inet()}", yellow=True
        )


@pytest.fixture(scope="session")
def opp_env():
    """Environment variables with the opp_* tools on PATH and INET_ROOT set."""
    if why_no_inet():
        pytest.skip("needs OMNeT++ and INET")
    return find().environment()


@pytest.fixture(scope="session")
def inet_library(opp_env):
    """The path of our INET library, built from the current sources."""
    library = library_for(find())
    ensure_built(library, print)
    return library.file


@pytest.fixture
def cli(tmp_path):
    """Runs the `rekeysim` command in the test's own folder."""

    def call(*args, env=None):
        command = [sys.executable, "-m", "rekeysim", *map(str, args)]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return call
