"""`rekeysim run` as a user calls it."""

import os
import pty
import subprocess
import sys

import pytest

import rekeysim
from sweeps import both_engines, scalars, study_with

SHORT = ("rrp", "-c", "Quick", "--sim-time-limit=3s")


def assert_refused(result, *phrases):
    assert result.returncode != 0
    assert "Traceback" not in result.stderr
    for phrase in phrases:
        assert phrase in result.stderr


def test_help_lists_the_commands(cli):
    result = cli("--help")
    assert result.returncode == 0, result.stderr
    assert "95%" in result.stdout
    assert "%%" not in result.stdout


def test_quick_leaves_one_result_a_run(cli, tmp_path):
    result = cli("run", "rrp", "-c", "Quick")
    assert result.returncode == 0, result.stderr
    assert "results/Quick" in result.stdout
    assert "\x1b" not in result.stderr
    found = scalars(tmp_path / "results" / "Quick")
    assert len(found) == 24
    assert all(any(" decipheredRatio " in line for line in lines) for lines in found.values())


@pytest.mark.inet
def test_inet_has_its_own_folder_and_leaves_nothing_else(cli, tmp_path):
    result = cli("run", *SHORT, "--engine", "inet", "-r", "0,1")
    assert result.returncode == 0, result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["results"]
    assert len(scalars(tmp_path / "results" / "Quick-inet")) == 2
    assert not [*tmp_path.rglob("*.part"), *tmp_path.rglob("*.vec")]


@both_engines
def test_numbers_do_not_depend_on_the_jobs(cli, tmp_path, engine):
    for jobs in (1, 2):
        options = (f"-j{jobs}", f"--result-dir=j{jobs}", "--sim-time-limit=10s")
        result = cli("run", *SHORT, "--engine", engine, "-r", "0..6", *options)
        assert result.returncode == 0, result.stderr
    one, two = scalars(tmp_path / "j1"), scalars(tmp_path / "j2")
    assert one == two
    assert len({tuple(lines) for lines in one.values()}) == 7


@both_engines
def test_overrides_and_paths_survive_the_shell(cli, tmp_path, engine):
    folder = tmp_path / "mes études (2) #1"
    folder.mkdir()
    out = tmp_path / 'it\'s $HOME; "here" #2'
    result = cli(
        *(
            "run",
            study_with(folder, "sim-time-limit = 3s"),
            "-c",
            "Mine",
            "--engine",
            engine,
            "--result-dir",
            out,
        ),
        *("--**.link.delay=uniform(40ms, 41ms)", "--**.link.dropProbability=0"),
        *('--**.rekeying.controlTransport="udp"', "--*.alice.pppg$o[0].link.datarate=1Gbps"),
    )
    assert result.returncode == 0, result.stderr
    (lines,) = scalars(out).values()
    (latency,) = (float(line.split()[-1]) for line in lines if " latency " in line)
    assert 0.040 < latency < 0.0412


@both_engines
def test_vectors_get_the_name_of_their_run(cli, tmp_path, engine):
    result = cli("run", *SHORT, "--engine", engine, "-r0", "--result-dir=out", "--**.vector-recording=true")
    assert result.returncode == 0, result.stderr
    (sca,) = (tmp_path / "out").glob("*.sca")
    assert "masterKey:vector" in sca.with_suffix(".vec").read_text()


@both_engines
def test_the_ini_files_result_dir_is_relative_to_it(cli, tmp_path, engine):
    (tmp_path / "study").mkdir()
    ini = study_with(tmp_path / "study", "sim-time-limit = 1s", "result-dir = kept/${configname}")
    assert cli("run", ini, "-c", "Mine", "--engine", engine).returncode == 0
    assert len(scalars(tmp_path / "study" / "kept" / "Mine")) == 1


@both_engines
@pytest.mark.parametrize(
    ("line", "mend"),
    [
        ("**.rekeying.instaledSas = 5", "installedSas"),
        ("**.rekeying.keyInterval = 100Mbps", "keyInterval"),
        ("**.rekeying.installedSas = 0", "installedSas"),
        ("**.rekeying.installedSas = ${sas=5, 15, 0}", "installedSas"),
        ("**.link.dropProbability = 5", "dropProbability"),
        ("**.link.dropProbability = uniform(4, 5)", "dropProbability"),
        ('**.ipsec.policies = "PROTCT"', "PROTCT"),
    ],
)
def test_a_bad_line_stops_before_the_sweep(cli, tmp_path, engine, line, mend):
    result = cli("run", study_with(tmp_path, line), "-c", "Mine", "--engine", engine)
    assert_refused(result, "mine.ini:3", mend)
    assert not (tmp_path / "results").exists()


@both_engines
@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (("rrp", "-c", "Quik"), "Quick"),
        (("missing.ini", "-c", "Quick"), "missing.ini"),
        ((*SHORT, "--repaet=5"), "repaet"),
        ((*SHORT, "--repeat", "5"), "--name=value"),
        ((*SHORT, "-j0"), "at least 1"),
        ((*SHORT, "--timeout=0"), "positive"),
        ((*SHORT, "-r", "$installedSas==6"), "none of the 24 runs"),
        ((*SHORT, "--output-scalar-file=x.sca"), "output-scalar-file"),
    ],
)
def test_a_bad_command_stops_before_the_sweep(cli, tmp_path, engine, arguments, phrase):
    assert_refused(cli("run", *arguments, "--engine", engine), phrase)
    assert not list(tmp_path.iterdir())


@both_engines
def test_a_failed_run_shows_its_error_and_the_others_finish(cli, tmp_path, engine):
    ini = study_with(
        tmp_path,
        "**.rekeying.keyInterval = simTime() > 1s && ${n=0..5} == 1 ? -1s : 100ms",
        "**.link.dropProbability = 0",
        "sim-time-limit = 2s",
    )
    result = cli("run", ini, "-c", "Mine", "--engine", engine, "-j1", "--result-dir=out")
    assert_refused(result, "1 of 6 runs failed", "Run 1 ($n=1", "keyInterval", "-r 1")
    assert sorted(scalars(tmp_path / "out")) == [f"Mine-n={n}-#0.sca" for n in (0, 2, 3, 4, 5)]


def test_a_terminal_gets_a_progress_bar(tmp_path):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "rekeysim", "run", *SHORT, "-r", "0..3"]
    subprocess.run(command, cwd=tmp_path, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    assert b"4/4" in os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)


def test_a_sweep_does_not_load_the_analysis_libraries(cli):
    result = cli("run", *SHORT, "-r0", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "rekeysim._sweep.runner" in loaded
    assert not loaded & {"pandas", "numpy", "matplotlib", "scipy"}


def test_python_runs_the_same_sweep(cli, tmp_path, capsys):
    cli("run", *SHORT, "--result-dir=cli")
    folder = rekeysim.run("rrp", "Quick", result_dir=tmp_path / "py", overrides=[SHORT[-1]], progress=False)
    assert scalars(folder) == scalars(tmp_path / "cli")
    assert "24 runs" not in capsys.readouterr().err
    assert rekeysim.read_scalars(folder)["run"].nunique() == 24


def test_python_refuses_an_unknown_engine():
    with pytest.raises(rekeysim.RekeysimError, match="'embedded' or 'inet'"):
        rekeysim.run("rrp", "Quick", engine="ns3")
