"""Many runs through ``opp_runall``, with each run's own outcome.

``opp_runall`` pastes its arguments into a makefile unquoted, and mixes the output of all batches. So it is
given a small script that holds the quoted command and marks each line of output with its batch.
"""

import os
import re
import shlex
import signal
import subprocess
import tempfile
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from rekeysim._errors import RekeysimError
from rekeysim._host import describe_exit

# The run numbers are one argument, and Linux allows an argument 128 KiB.
_RUNS_PER_CALL = 10_000
_KEPT_LINES = 20

_SCRIPT = """\
cd {directory} || exit
simulate() {{ {command} "$@"; }}
for batch; do :; done
if [ "$batch" = runnumbers ]; then simulate "$@"; exit; fi
{{ simulate "$@" 2>&1; printf '\\nrekeysim-exit %s\\n' $?; }} |
    while IFS= read -r line; do printf 'batch %s %.400s\\n' "${{batch%%,*}}" "$line"; done
"""
# The script's output is how runs are followed, so it stays on standard output, and an error ends its batch.
_CMDENV_OPTIONS = (
    "-s",
    "--cmdenv-redirect-output=false",
    "--cmdenv-stop-batch-on-error=true",
    "--cmdenv-interactive=false",
)
_MARKED = re.compile(r"batch (\d+) (.*)")
_STARTED = re.compile(r"\S+ run #(\d+): .*\$repetition=")
_EXITED = re.compile(r"rekeysim-exit (\d+)$")


@dataclass
class _Batch:
    current: int
    """The run in progress; the first one until the simulator names another."""
    output: deque[str] = field(default_factory=lambda: deque(maxlen=_KEPT_LINES))


def run_all(
    command: Sequence[str], numbers: Sequence[int], jobs: int, batch_size: int, environment: Mapping[str, str]
) -> Generator[tuple[int, str | None], None, None]:
    """Yield each run number with its error, if any. Runs that a failure cut off start again."""
    todo = dict.fromkeys(numbers)
    with tempfile.TemporaryDirectory(prefix="rekeysim-") as folder:
        script = _SCRIPT.format(directory=shlex.quote(str(Path.cwd())), command=shlex.join(command))
        Path(folder, "simulate").write_bytes(os.fsencode(script))
        while todo:
            chosen = ",".join(map(str, list(todo)[:_RUNS_PER_CALL]))
            # Small batches when there are few runs, so that every job has work until the end.
            size = max(1, min(batch_size, len(todo) // jobs))
            call = ["opp_runall", f"-j{jobs}", f"-b{size}", "sh", "simulate", *_CMDENV_OPTIONS, "-r", chosen]
            with closing(_follow(call, folder, environment)) as results:
                for number, error in results:
                    del todo[number]
                    yield number, error


def _follow(
    call: list[str], folder: str, environment: Mapping[str, str]
) -> Generator[tuple[int, str | None], None, None]:
    batches: dict[int, _Batch] = {}
    unmarked: deque[str] = deque(maxlen=_KEPT_LINES)
    # On Ctrl-C the simulator would end its run early and write results that look complete.
    # In its own session it never sees the signal, and is killed instead.
    with subprocess.Popen(
        call,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        assert process.stdout
        try:
            for line in process.stdout:
                if marked := _MARKED.match(line):
                    first = int(marked[1])
                    yield from _advance(batches.setdefault(first, _Batch(first)), marked[2])
                elif line.strip():
                    unmarked.append(line.rstrip())
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    if process.returncode != 0 or not batches:
        raise RekeysimError(_real_error(unmarked) or "opp_runall failed:\n" + "\n".join(unmarked))


def _advance(batch: _Batch, line: str) -> Generator[tuple[int, str | None], None, None]:
    if started := _STARTED.match(line):
        if int(started[1]) != batch.current:
            yield batch.current, _real_error(batch.output)
        batch.current = int(started[1])
        batch.output.clear()
    elif exited := _EXITED.match(line):
        yield batch.current, _failure(int(exited[1]), batch.output)
    elif line.strip() and not line.startswith("Run statistics:"):
        batch.output.append(line)


def _failure(status: int, output: Sequence[str]) -> str | None:
    if status == 0:
        return None
    # The shell reports a signal as 128 plus its number.
    cause = describe_exit(128 - status if status > 128 else status)
    return _real_error(output) or "\n".join([f"The simulator stopped early ({cause}).", *output])


def _real_error(output: Sequence[str]) -> str | None:
    errors = [
        line.removeprefix("<!> ").removeprefix("Error: ") for line in output if line.startswith("<!> Error")
    ]
    return errors[0] if errors else None
