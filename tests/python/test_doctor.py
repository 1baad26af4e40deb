"""`rekeysim doctor`, finding INET, and keeping our library current."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import rekeysim
from rekeysim._inet.installation import find
from rekeysim._inet.library import MAKEMAKE_OPTIONS, Library, is_current, library_for
from rekeysim._paths import project_root


@pytest.fixture
def bare(tmp_path):
    """The environment of a new user who has sourced nothing."""
    return {"HOME": str(tmp_path / "home"), "PATH": os.defpath}


@pytest.fixture
def sourced(bare, opp_env):
    return bare | {name: opp_env[name] for name in ("PATH", "INET_ROOT", "MODE")}


@pytest.fixture
def unbuilt_inet(opp_env, tmp_path):
    """The files that tell INET's version and features, without its library."""
    for name in ("src/inet/common/INETDefs.h", ".oppfeaturestate"):
        (tmp_path / "inet" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(Path(opp_env["INET_ROOT"], name), tmp_path / "inet" / name)
    return tmp_path / "inet"


def test_without_inet_the_doctor_says_so_and_succeeds(cli, bare):
    result = cli("doctor", env=bare)
    assert result.returncode == 0
    for phrase in (rekeysim.__version__, "Embedded engine", "OMNeT++ was not found", "INET_ROOT", "setenv"):
        assert phrase in result.stdout


def test_without_inet_nothing_is_saved(cli, bare, tmp_path):
    result = cli("doctor", "--save", env=bare)
    assert result.returncode == 1
    assert "Nothing was saved" in result.stderr
    assert not list(tmp_path.rglob("inet.json"))


def test_without_inet_a_sweep_on_it_says_what_is_missing(cli, bare, tmp_path):
    result = cli("run", "rrp", "-c", "Quick", "--engine", "inet", env=bare)
    assert result.returncode == 1
    assert "OMNeT++ was not found" in result.stderr
    assert not (tmp_path / "results").exists()


@pytest.mark.inet
def test_after_saving_a_bare_shell_runs_on_inet(cli, bare, sourced, inet_library, tmp_path):
    assert cli("doctor", "--save", env=sourced).returncode == 0
    bare["MODE"] = sourced["MODE"]
    assert f"built, {inet_library}" in cli("doctor", env=bare).stdout
    result = cli("run", "rrp", "-c", "Quick", "--engine=inet", "-r0", "--sim-time-limit=1s", env=bare)
    assert result.returncode == 0, result.stderr
    assert len(list(tmp_path.glob("results/Quick-inet/*.sca"))) == 1


@pytest.mark.inet
@pytest.mark.parametrize(("content", "phrase"), [("{", "is damaged"), ('{"format": 2}', "another version")])
def test_an_unreadable_saved_file_is_named_and_can_be_replaced(cli, bare, sourced, tmp_path, content, phrase):
    cli("doctor", "--save", env=sourced)
    (saved,) = tmp_path.rglob("inet.json")
    saved.write_text(content)
    report = cli("doctor", env=bare).stdout
    assert str(saved) in report
    assert phrase in report
    assert cli("doctor", "--save", env=sourced).returncode == 0


@pytest.mark.inet
def test_an_unbuilt_inet_is_named(cli, sourced, unbuilt_inet):
    report = cli("doctor", env=sourced | {"INET_ROOT": str(unbuilt_inet)}).stdout
    assert "libINET" in report
    assert "Run `make MODE=" in report


@pytest.mark.inet
def test_a_missing_feature_is_named(cli, sourced, unbuilt_inet):
    state = unbuilt_inet / ".oppfeaturestate"
    state.write_text(state.read_text().replace('id="Ppp" enabled="true"', 'id="Ppp" enabled="false"'))
    assert (
        "opp_featuretool enable -r Ppp`"
        in cli("doctor", env=sourced | {"INET_ROOT": str(unbuilt_inet)}).stdout
    )


@pytest.mark.inet
def test_an_old_inet_is_named(cli, sourced, unbuilt_inet):
    header = unbuilt_inet / "src/inet/common/INETDefs.h"
    header.write_text("#define INET_VERSION 0x0404\n#define INET_PATCH_LEVEL 0x02\n")
    report = cli("doctor", env=sourced | {"INET_ROOT": str(unbuilt_inet)}).stdout
    assert f"INET 4.4.2 in {unbuilt_inet} is too old. Tested: OMNeT++ 6.1.0 with INET 4.5.4" in report


@pytest.mark.parametrize(
    ("omnetpp", "inet", "warns"),
    [
        ("6.1", (5, 4), False),
        ("6.2.0", (6, 0), False),
        ("6.2.0", (5, 4), True),
        ("6.2.1", (6, 0), True),
        ("6.4.0", (7, 0), True),
    ],
)
def test_the_doctor_warns_of_any_pair_that_was_not_tested(cli, bare, tmp_path, omnetpp, inet, warns):
    """It reads only the two files that give the versions."""
    files = {
        "omnetpp/bin/opp_run": "",
        "omnetpp/Makefile.inc": f"OMNETPP_VERSION = {omnetpp}\n",
        "inet/src/inet/common/INETDefs.h": (
            f"#define INET_VERSION 0x040{inet[0]}\n#define INET_PATCH_LEVEL 0x0{inet[1]}\n"
        ),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "omnetpp/bin/opp_run").chmod(0o755)
    places = {"PATH": str(tmp_path / "omnetpp/bin"), "INET_ROOT": str(tmp_path / "inet")}
    report = cli("doctor", env=bare | places).stdout
    assert "OMNeT++ 6.1.0 with INET 4.5.4, and OMNeT++ 6.2.0 with INET 4.6.0" in report
    assert ("This pair was not tested" in report) == warns


@pytest.mark.inet
def test_a_library_is_current_only_if_it_is_newer_than_its_sources_and_built_from_them(
    inet_library, tmp_path
):
    built = library_for(find())
    copy = Library(built.installation, tmp_path)
    for source, target in ((built.file, copy.file), (built.stamp, copy.stamp)):
        target.parent.mkdir()
        shutil.copy2(source, target)
    assert is_current(copy)
    os.utime(copy.file, (0, 0))
    assert not is_current(copy)
    copy.file.touch()
    assert is_current(copy)
    copy.stamp.write_text(copy.stamp.read_text().replace("version.h", "removed.h"))
    assert not is_current(copy)


def test_make_makefiles_passes_the_options_that_the_package_uses():
    recipe = subprocess.check_output(["make", "-ns", "makefiles"], cwd=project_root(), text=True)
    options = shlex.split(recipe.replace("\\\n", "").partition("&& opp_makemake")[2])
    assert options == [*MAKEMAKE_OPTIONS.split(), "-KINET_PROJ=$INET_ROOT"]
