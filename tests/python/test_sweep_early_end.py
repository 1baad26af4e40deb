"""A run that ends early is a failed run, and options that would lose the results are refused."""

import re
import shlex
import subprocess

import pytest

import rekeysim
from rekeysim import RekeysimError
from rekeysim._paths import project_root
from rekeysim._sweep.runall import _advance, _Batch
from sweeps import contents, mine, study_with

ENDLESS = "sim-time-limit = ${t=1, 900000, 2}s"
SQLITE = {kind: f'"omnetpp::envir::SqliteOutput{kind.title()}Manager"' for kind in ("scalar", "vector")}


def plain_opp_run(folder, environment, *lines, base="rrp.ini"):
    ini = study_with(folder, *lines, base=base)
    command = [project_root() / "simulations/run", "-u", "Cmdenv", "-f", ini]
    command += ["-c", "Mine", f"--result-dir={folder / 'out'}", "--cmdenv-stop-batch-on-error=false"]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.inet
@pytest.mark.parametrize("option", ["cpu-time-limit", "real-time-limit"])
def test_a_run_that_a_limit_cuts_off_fails_and_the_others_are_kept(tmp_path, option):
    with pytest.raises(RekeysimError, match=rf"(?s)1 of 3 runs failed.*t=900000.*ended early.*{option}"):
        mine(tmp_path, ENDLESS, f"{option} = 1s", engine="inet", overrides=[], jobs=1)
    assert sorted(contents(tmp_path / "out")) == ["Mine-t=1-#0.sca", "Mine-t=2-#0.sca"]


@pytest.mark.inet
def test_a_run_without_events_reaches_its_limit(tmp_path):
    (tmp_path / "Idle.ned").write_text("network Idle { submodules: metrics: rekeysim.inet.Metrics; }")
    (tmp_path / "idle.ini").write_text(
        "[General]\nnetwork = Idle\nned-path = .\n[Config Timed]\nsim-time-limit = 5s\n"
    )
    for config in ("General", "Timed"):
        folder = rekeysim.run(tmp_path / "idle.ini", config, engine="inet", result_dir=tmp_path / config)
        assert "packetsSent" in set(rekeysim.read_scalars(folder).name)


@pytest.mark.inet
@pytest.mark.parametrize("limit", [ENDLESS, "# no sim-time-limit"])
def test_plain_opp_run_leaves_nothing_that_looks_complete(tmp_path, opp_env, inet_library, limit):
    done = plain_opp_run(tmp_path, opp_env, limit, "cpu-time-limit = 1s", base="common.ini")
    assert done.returncode == 1
    assert "so it records no metrics" in done.stdout + done.stderr
    with pytest.raises(RekeysimError, match=r"(t=900000|Mine)-#0.sca: this run failed or ended early"):
        rekeysim.summarize(tmp_path / "out")


def test_the_cause_outlives_the_output_that_follows_it():
    stop = "Simulation stopped with endSimulation() -- in module (App) net.app"
    lines = ["A run #0: $repetition=0", f"<!> {stop}", *["undisposed object"] * 100, "A run #1: $x=cut of"]
    batch = _Batch(0)
    ends = [end for line in [*lines, "rekeysim-exit 0"] for end in _advance(batch, line, 60)]
    assert [(end.number, end.stop) for end in ends] == [(0, stop), (1, None)]


def test_a_result_of_the_first_release_under_a_limit_gets_a_warning(cli, tmp_path):
    (text,) = contents(mine(tmp_path)).values()
    text = text.replace(b"\nconfig ", b"\nconfig cpu-time-limit 1s\nconfig ", 1)
    for version in (b"0.1.0", b"0.2.0"):
        (tmp_path / "a.sca").write_bytes(re.sub(rb"(?<=rekeysimVersion )\S+", version, text))
        assert ("under a cpu-time-limit" in cli("summary", "a.sca").stderr) == (version == b"0.1.0")


@pytest.mark.parametrize("engine", ["embedded", "inet"])
@pytest.mark.parametrize(
    "line",
    [
        *(f"output{kind}manager-class = {name}" for kind, name in SQLITE.items()),
        "output-scalar-file = a.sca",
        "output-vector-file = a.vec",
        "parallel-simulation = true",
        "record-scalar-results = ${on=true, false}",
    ],
)
def test_an_option_that_moves_or_drops_the_results_is_refused_by_name(tmp_path, engine, line):
    with pytest.raises(RekeysimError, match=rf"mine.ini:3: {line.split()[0]} .*`rekeysim run`"):
        mine(tmp_path, line, engine=engine)
    assert not (tmp_path / "out").exists()


def test_such_an_option_may_be_set_back(tmp_path):
    back = ["--sim-time-limit=1s", '--outputscalarmanager-class="omnetpp::envir::OmnetppOutputScalarManager"']
    assert contents(mine(tmp_path, f"outputscalarmanager-class = {SQLITE['scalar']}", overrides=back))


@pytest.mark.inet
def test_the_advice_for_sqlite_files_works(tmp_path, opp_env, inet_library):
    lines = ["sim-time-limit = 1s", "**.vector-recording = true"]
    for name in ("text", "it's sqlite"):
        (tmp_path / name).mkdir()
        assert plain_opp_run(tmp_path / name, opp_env, *lines).returncode == 0
        lines += [f"output{kind}manager-class = {manager}" for kind, manager in SQLITE.items()]
    for read, suffix in ((rekeysim.read_scalars, "sca"), (rekeysim.read_vectors, "vec")):
        with pytest.raises(RekeysimError, match="SQLite") as refusal:
            read(tmp_path / "it's sqlite")
        command = str(refusal.value).partition("read the copy: ")[2]
        subprocess.run(command, shell=True, env=opp_env, check=True)
        converted, text = (read(each) for each in (shlex.split(command)[-2], tmp_path / "text"))
        assert shlex.split(command)[-2].endswith(suffix)
        assert converted.groupby("name").value.sum().to_dict() == pytest.approx(
            text.groupby("name").value.sum().to_dict()
        )
