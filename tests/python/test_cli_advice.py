"""A command that a message suggests works when it is pasted into a shell."""

import re
import subprocess
import sys

import pytest

from sweeps import mine


@pytest.mark.slow
@pytest.mark.parametrize("label", ["two words", "`echo a` *; it's", "", " padded "])
def test_the_where_that_timeline_suggests(cli, tmp_path, label):
    mine(tmp_path, f'description = ${{label="{label}", "zz"}}', "**.vector-recording = true")
    where = re.search(r"as in (.*), or with", cli("timeline", "out").stderr)[1]
    command = ["sh", "-c", f'"$0" -m rekeysim timeline out {where}', sys.executable]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "zz" not in done.stdout
