"""Plants bugs, one at a time, in a copy of the C++ sources, and shows which `make regress` catches."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rekeysim._paths import project_root

# A name; then a file of src/rekeysim/core/protocols/rrp, a piece of its text, and what replaces that.
BUGS = {
    "none": ("slave.cc", "void Slave::start() {", "void Slave::start() { "),
    "window one key short ahead": (
        "slave_window.cc",
        "current_ + chain_.ahead() + 1;",
        "current_ + chain_.ahead() + (chain_.installedSas() > 3 ? 0 : 1);",
    ),
    "window one key too far ahead": (
        "slave_window.cc",
        "current_ + chain_.ahead() + 1;",
        "current_ + chain_.ahead() + (chain_.installedSas() > 3 ? 2 : 1);",
    ),
    "oldest SA removed one key early": (
        "slave_window.cc",
        "end - chain_.installedSas() : 0;",
        "end - chain_.installedSas() + (chain_.installedSas() > 3 ? 1 : 0) : 0;",
    ),
    "oldest SA removed one key late": (
        "slave_window.cc",
        "end > chain_.installedSas() ? end - chain_.installedSas() : 0;",
        "end > chain_.installedSas() ? end - chain_.installedSas() - 1 : 0;",
    ),
    "no catch-up": ("slave.cc", "> settings_.maxCatchUp)", "> 1)"),
    "catch-up limit off by one": ("slave.cc", "> settings_.maxCatchUp)", ">= settings_.maxCatchUp)"),
    "advanceOnData ignored": ("slave.cc", "if (settings.advanceOnData)", "if (false)"),
    "key period 1% long": ("key_clock.cc", "(intervalSeconds_())", "(intervalSeconds_() * 1.01)"),
    "keepalive restarted by every request": (
        "master.cc",
        "needsAnswer && !keepaliveTimer_.running()",
        "needsAnswer",
    ),
    "master ignores a failed key change": ("master.cc", "if (message.epoch == reset_.epoch())", "if (false)"),
    "resets not counted": ("master.cc", "    if (inStep_) {", "    if (false) {"),
    "key period 1 ns long": ("key_clock.cc", "(intervalSeconds_())", "(intervalSeconds_() + 1e-9)"),
    "no bug: other random draws": ("settings.cc", "context.host.random() <", "1 - context.host.random() <"),
}


def engines(folder: Path) -> Iterator[tuple[str, Path]]:
    """Each bug's name, and an engine that has it until the next is built."""
    shutil.copytree(project_root() / "src" / "rekeysim", folder / "src" / "rekeysim")
    shutil.copy(project_root() / "CMakeLists.txt", folder)
    build = folder / "build"
    cmake = ["cmake", "-S", str(folder), "-B", str(build), "-DCMAKE_CXX_FLAGS=-O1 -w"]
    subprocess.run(cmake, check=True, stdout=subprocess.DEVNULL)
    for name, (file, right, wrong) in BUGS.items():
        source = folder / "src" / "rekeysim" / "core" / "protocols" / "rrp" / file
        text = source.read_text()
        if text.count(right) != 1:
            sys.exit(f"{file} no longer has the text for {name!r} exactly once. Update BUGS in {__file__}.")
        source.write_text(text.replace(right, wrong))
        subprocess.run(["cmake", "--build", str(build), "-j2"], check=True, stdout=subprocess.DEVNULL)
        yield name, build / "rekeysim-engine"
        source.write_text(text)


def outcome(engine: Path) -> str:
    script = project_root() / "tests" / "regression" / "regress.py"
    command = [sys.executable, str(script), "check", f"--program={engine}"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    found = re.search(r"^Event digests: (.*)\.\nStatistics: (.*)\.$", done.stdout, re.MULTILINE)
    return f"digests: {found[1]:24} statistics: {found[2]}" if found else done.stderr.strip()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="rekeysim-") as scratch:
        for bug, program in engines(Path(scratch)):
            print(f"{bug:38} {outcome(program)}", flush=True)
