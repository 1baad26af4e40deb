"""docs/tutorial.md, typed into a shell in a fresh clone."""

import os
import re
import shutil
import subprocess

import pytest

from manual import DOCS, ROOT

pytestmark = pytest.mark.slow

TUTORIAL = (DOCS / "tutorial.md").read_text()
#: After each command, the shell prints this and the command's exit status.
STATUS = "exit status "


@pytest.fixture
def clone(tmp_path):
    """With the edits that are not yet committed."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "clone" / name)
    subprocess.run("git init -q && git add .", shell=True, cwd=tmp_path / "clone", check=True)
    return tmp_path / "clone"


def without_inet(tmp_path):
    """The environment of a user who has neither OMNeT++ nor our own .venv."""
    hidden = ("INET_ROOT", "ENGINE", "MODE", "SANITIZE", "MAKEFLAGS", "MAKELEVEL", "VIRTUAL_ENV")
    kept = {name: value for name, value in os.environ.items() if name not in hidden}
    folders = [
        each
        for each in os.get_exec_path()
        if not any(shutil.which(x, path=each) for x in ("opp_run", "rekeysim"))
    ]
    return kept | {
        "CCACHE_BASEDIR": str(tmp_path / "clone"),
        "PATH": os.pathsep.join(folders),
        "XDG_CONFIG_HOME": str(tmp_path / "config"),
    }


def test_the_commands_do_what_the_text_says(clone, tmp_path):
    blocks = "".join(re.findall(r"```sh\n(.*?)```", TUTORIAL, re.S)).replace("\\\n", "")
    commands = re.findall(r".*<<'END'\n(?s:.*?)END|.+", blocks)
    script = "".join(f'{command}\necho "{STATUS}$?"\n' for command in commands)
    shell = subprocess.run(
        ["bash", "-c", script],
        cwd=clone,
        env=without_inet(tmp_path),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    ends = re.findall(rf"(.*?)^{STATUS}(\d+)\n", shell.stdout, re.S | re.M)
    steps = [(command, output, int(status)) for command, (output, status) in zip(commands, ends, strict=True)]
    failed = [command.split()[:2] for command, _, status in steps if status]
    assert failed == [["rekeysim", "compare"], ["make", "regress"]], shell.stdout

    def outputs(start):
        return [output for command, output, _ in steps if command.startswith(start)]

    assert (clone / "results/TableIII/figure9.png").is_file()
    assert "skewed" in outputs("make paper")[0]

    (summary,) = outputs("rekeysim summary")
    assert re.search(r"^32 +tcp +20 +0\.\d+ ±", summary, re.M)
    assert re.search(r"^4 +udp +20 +None", summary, re.M)

    (found,) = outputs("grep")
    times = {
        text.split()[0]: float(time) for time, _, text in (line.split("\t") for line in found.splitlines())
    }
    assert times["accepts"] - times["protects"] == pytest.approx(1.5, abs=0.1)

    assert re.search(r"^Changed", outputs("rekeysim compare")[0], re.M)
    (changed,) = outputs("make regress")
    assert "CHANGED: the model behaves differently" in changed
    assert re.search(r"^CHANGED rrp", changed, re.M)
    assert not re.search(r"^(CHANGED|moved) +(ike|ppk|mkmp)", changed, re.M)
    subprocess.run(["git", "diff", "--exit-code"], cwd=clone, check=True)
