"""`make regress` and `make baselines`, on a small study that the tests edit."""

import re
from pathlib import Path

import pytest

from rekeysim import RekeysimError
from rekeysim._config import list_configs
from rekeysim._inet.installation import find
from rekeysim._paths import engine_program, project_root, studies_dir


@pytest.fixture
def regress(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "regression")
    import regress

    return regress


@pytest.fixture
def call(regress, tmp_path, capsys):
    """Runs a task on the study with one more line, and returns the status and the output."""

    def call(task, line="", inet=None, repeat=8):
        ini = tmp_path / "small.ini"
        ini.write_text(
            f"include {studies_dir() / 'rrp.ini'}\n[Config Small]\n{line}\n"
            '**.rekeying.controlTransport = ${transport="udp"}\n'
        )
        cases = [regress.Case(str(ini), "Small", 3, repeat=repeat)]
        return regress.regress(
            cases, tmp_path, engine_program(), inet, task == "update"
        ), capsys.readouterr().out

    return call


def edit(folder, pattern, replacement):
    file = folder / "small-Small.toml"
    file.write_text(re.sub(pattern, replacement, file.read_text(), count=1))
    return file


def test_a_moved_fingerprint_and_a_real_change_are_told_apart(call):
    assert call("check")[0] == 3
    assert call("update")[0] == 0
    assert call("check")[0] == 0

    status, output = call("check", "*.alice.pppg$o[0].link.rng-0 = 6")
    assert status == 3
    assert "moved   small-Small: 8 of 8 digests moved" in output
    assert "could have been missed" in output

    faster = "**.rekeying.keyInterval = 50ms"
    status, output = call("check", faster)
    assert status == 1
    assert "CHANGED small-Small" in output
    assert re.search(r"keyAge .* -[45]\d(\.\d+)?%", output)
    assert "keyAge" in call("update", faster)[1]
    assert call("check", faster)[0] == 0


def test_a_baseline_that_is_out_of_date_fails_the_check(call, tmp_path):
    call("update")
    assert "seeds added: 8" in call("check", repeat=9)[1]
    edit(tmp_path, r"resets = .*\n", "")
    (tmp_path / "gone.toml").touch()
    status, output = call("check")
    assert status == 3
    assert "metrics added: resets" in output
    assert "gone.toml belongs to no case" in output


def test_an_update_without_inet_keeps_its_fingerprints(call, tmp_path):
    call("update")
    file = edit(tmp_path, 'fingerprint = ""', 'fingerprint = "1234-abcd/tplx"')
    assert "INET fingerprints were kept" in call("update", "**.rekeying.keyInterval = 50ms")[1]
    assert "1234-abcd/tplx" in file.read_text()


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        ("version = 1", "version = 2", "has format 2"),
        ("seeds =", "<<<<<<< HEAD", "damaged: .*line 7"),
        ("seeds = .*", "", "damaged: 'seeds' is missing"),
    ],
)
def test_a_newer_or_damaged_baseline_is_refused_and_kept(call, tmp_path, pattern, replacement, message):
    call("update", repeat=3)
    text = edit(tmp_path, pattern, replacement).read_text()
    with pytest.raises(RekeysimError, match=f"small-Small.toml: .*{message}"):
        call("update")
    assert (tmp_path / "small-Small.toml").read_text() == text


def test_every_config_of_a_covered_file_has_a_case(regress):
    for ini in {case.ini for case in regress.CASES}:
        covered = {case.config for case in regress.CASES if case.ini == ini}
        assert covered == set(list_configs(project_root() / ini)) - {"General"}


@pytest.mark.inet
def test_a_fingerprint_that_moves_on_inet_alone_is_sized_on_inet(call, tmp_path, inet_library):
    call("update", inet=find(), repeat=3)
    assert call("check", inet=find(), repeat=3)[0] == 0
    edit(tmp_path, r"\w{4}-\w{4}/", "0000-0001/")
    status, output = call("check", inet=find(), repeat=3)
    assert status == 3
    assert "moved on INET alone" in output
    assert "INET fingerprints: 1 of 1 moved." in output


def direct_ping(regress, *options):
    where = '$scenario == "direct" && $shimRate == 1'
    options = ("--sim-time-limit=110ms", *options)
    return [regress.Case("ini/encryptors.ini", "L2Ping", None, where, 3, options, inet_only=True)]


@pytest.mark.parametrize("update", [False, True])
def test_without_inet_its_own_cases_are_skipped_and_their_baselines_kept(regress, tmp_path, capsys, update):
    file = tmp_path / "encryptors-L2Ping.toml"
    file.write_text("kept")
    assert regress.regress(direct_ping(regress), tmp_path, engine_program(), None, update) == 0
    assert "Skipped, as they run on INET alone: encryptors-L2Ping." in capsys.readouterr().out
    assert file.read_text() == "kept"


@pytest.mark.inet
def test_a_case_that_runs_on_inet_alone_shows_a_change(regress, tmp_path, capsys, inet_library):
    def call(update, *options):
        return regress.regress(direct_ping(regress, *options), tmp_path, engine_program(), find(), update)

    assert call(True) == call(False) == 0
    assert call(False, "--*.hostDelay=60us") == 1
    output = capsys.readouterr().out
    assert "CHANGED encryptors-L2Ping: metrics moved; 1 of 1 INET fingerprints moved" in output
    assert "pingRtt" in output


def test_an_engine_that_fails_after_its_last_run_fails_the_check(regress, tmp_path):
    program = tmp_path / "leaking"
    program.write_text(f'#!/bin/sh\n"{engine_program()}"\necho "detected memory leaks" >&2\nexit 1\n')
    program.chmod(0o755)
    cases = [regress.Case("ini/rrp.ini", "Quick", 1, repeat=1)]
    with pytest.raises(RekeysimError, match="detected memory leaks"):
        regress.regress(cases, tmp_path, program, None, True)
