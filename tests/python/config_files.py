"""Ini files for the tests of rekeysim._config, and opp_run as their judge."""

import shutil
import subprocess

from rekeysim._config import load_study, make_plan, validate
from rekeysim._paths import studies_dir


def write(folder, text, name="study.ini"):
    path = folder / name
    path.write_text(text, encoding="utf-8")
    return path


def opp_run(env, ini, config, *arguments):
    program = shutil.which("opp_run", path=env["PATH"])
    command = [program, "-s", "-u", "Cmdenv", "-f", ini.name, "-c", config, *arguments]
    env = {name: value for name, value in env.items() if name != "NEDPATH"}
    return subprocess.run(command, cwd=ini.parent, env=env, capture_output=True, text=True, timeout=60)


def extend_rrp(folder, lines, overrides=()):
    """A config on top of the shipped rrp.ini. Its first own line is line 3."""
    return load_study(
        write(folder, f"include {studies_dir() / 'rrp.ini'}\n[Mine]\n{lines}\n"),
        "Mine",
        ["--repeat=1", *overrides],
    )


def check(study, engine="embedded", runs=None):
    validate(study, study.runs(runs), engine)


def plan_lines(run, kind):
    """The fields of a plan's lines of one kind."""
    plan = make_plan(run, "r.sca", "r.vec", result_dir="results")
    return [line.split("\t")[1:] for line in plan.split("\n") if line.split("\t")[0] == kind]


def plan_value(run, path, name):
    (value,) = (f[-1] for f in plan_lines(run, "number") + plan_lines(run, "text") if f[:2] == [path, name])
    return value
