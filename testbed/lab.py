"""The owner of everything that a measurement makes: processes, sockets, namespaces and scratch files."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

COMPILER = shlex.split(os.environ.get("CXX") or "g++")


class MeasurementError(Exception):
    """What the user is told, without a traceback."""


def call(*command: str | Path, stdin: str = "", timeout: float = 300) -> str:
    """Run a command to its end, and return what it printed."""
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=timeout)
    if done.returncode:
        said = (done.stderr or done.stdout).strip()
        raise MeasurementError(f"`{shlex.join(map(str, command))}` failed: {said}")
    return done.stdout


@dataclass(frozen=True)
class Process:
    name: str
    child: subprocess.Popen[bytes]
    output: Path
    errors: Path

    def finish(self, timeout: float) -> Path:
        """Close its input, wait for its end, and return the file with its output."""
        self.child.communicate(timeout=timeout)
        if self.child.returncode:
            raise self.failure()
        return self.output

    def failure(self) -> MeasurementError:
        said = "\n".join(self.errors.read_text().splitlines()[-10:])
        return MeasurementError(f"{self.name} ended with status {self.child.returncode}.\n{said}".strip())


class Lab(ExitStack):
    """On leaving it, by whatever way, all that was made in it is gone."""

    def __enter__(self) -> Self:
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="testbed-")))
        return self

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def program(self, name: str) -> Path:
        """One of the testbed's C++ programs, compiled on first use."""
        path = self.folder / name
        if not path.exists():
            call(*COMPILER, "-std=c++17", "-O2", "-o", path, Path(__file__).with_name(f"{name}.cc"))
        return path

    def start(self, name: str, command: Sequence[object], priority: int, fds: Sequence[int] = ()) -> Process:
        """Start a process with a real-time priority. The kernel kills it even if we are killed first."""
        folder = self.new_folder()
        output, errors = folder / "output", folder / "errors"
        wrapped = ["setpriv", "--pdeathsig", "KILL", "chrt", "--fifo", priority, *command]
        with output.open("wb") as stdout, errors.open("wb") as stderr:
            child = subprocess.Popen(
                [str(word) for word in wrapped],
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                pass_fds=fds,
                process_group=0,  # Ctrl-C reaches us alone.
            )
        self.enter_context(child)
        self.callback(child.kill)
        return Process(name, child, output, errors)
