"""Many runs through ``opp_runall``, with each run's own outcome.

``opp_runall`` pastes its arguments into a makefile unquoted, and mixes the output of all batches. So it is
given a small script that holds the quoted command and marks each line of output with its batch.
"""

import math
import os
import re
import selectors
import shlex
import signal
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from rekeysim._errors import RekeysimError
from rekeysim._host import describe_exit, process_group
from rekeysim._sweep.driver import POLL_SECONDS, START_UP_SECONDS, timed_out

# The run numbers are one argument, and Linux allows an argument 128 KiB.
_RUNS_PER_CALL = 10_000
_KEPT_LINES = 20

_SCRIPT = """\
cd {directory} || exit
for batch; do :; done
if [ "$batch" = runnumbers ]; then exec {command} "$@"; fi
{{
    sh -c 'echo rekeysim-pid $$; exec "$@"' sh {command} "$@" 2>&1
    printf '\\nrekeysim-exit %s\\n' $?
}} |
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
_STARTED = re.compile(r"\S+ run #?(\d+): \$")  # OMNeT++ 6.1 has no #
_LAUNCHED = re.compile(r"rekeysim-pid (\d+)$")
_EXITED = re.compile(r"rekeysim-exit (\d+)$")
_STOPPED = re.compile(
    r"<!> (CPU time limit|Realtime limit|SIGINT or SIGTERM|Scheduler interrupted|Simulation stopped with)"
)


@dataclass(frozen=True)
class End:
    number: int
    error: str | None
    #: What stopped the run, unless that was its sim-time-limit or the lack of events.
    stop: str | None


@dataclass
class _Batch:
    current: int
    """The run in progress; the first one until the simulator names another."""
    pid: int = 0
    deadline: float = math.inf
    killed_in: int | None = None
    """The run that was over its time."""
    output: deque[str] = field(default_factory=lambda: deque(maxlen=_KEPT_LINES))
    notices: list[str] = field(default_factory=list)
    """What OMNeT++ said about the run's end. Much other output may follow it."""

    def end(self, error: str | None = None) -> End:
        stop = next((each for each in self.notices if _STOPPED.match(each)), None)
        return End(self.current, error or _real_error(self.notices), stop and stop.removeprefix("<!> "))


def run_all(
    command: Sequence[str],
    numbers: Sequence[int],
    jobs: int,
    batch_size: int,
    timeout: float,
    environment: Mapping[str, str],
) -> Generator[End, None, None]:
    """Yield the end of each run. Runs that a failure cut off start again."""
    todo = dict.fromkeys(numbers)
    with tempfile.TemporaryDirectory(prefix="rekeysim-") as folder:
        script = _SCRIPT.format(directory=shlex.quote(str(Path.cwd())), command=shlex.join(command))
        Path(folder, "simulate").write_bytes(os.fsencode(script))
        while todo:
            chosen = ",".join(map(str, list(todo)[:_RUNS_PER_CALL]))
            # Small batches when there are few runs, so that every job has work until the end.
            size = max(1, min(batch_size, len(todo) // jobs))
            call = ["opp_runall", f"-j{jobs}", f"-b{size}", "sh", "simulate", *_CMDENV_OPTIONS, "-r", chosen]
            with closing(_follow(call, folder, timeout, environment)) as results:
                for end in results:
                    del todo[end.number]
                    yield end


def _follow(
    call: list[str], folder: str, timeout: float, environment: Mapping[str, str]
) -> Generator[End, None, None]:
    batches: dict[int, _Batch] = {}
    unmarked: deque[str] = deque(maxlen=_KEPT_LINES)
    with (
        process_group() as group,
        subprocess.Popen(
            call,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=group,
        ) as process,
    ):
        assert process.stdout
        try:
            for now, lines in _arrivals(process.stdout):
                for line in lines:
                    if marked := _MARKED.match(line):
                        first = int(marked[1])
                        yield from _advance(batches.setdefault(first, _Batch(first)), marked[2], timeout)
                    elif line.strip():
                        unmarked.append(line.rstrip())
                for batch in batches.values():
                    if now > batch.deadline:
                        batch.killed_in, batch.deadline = batch.current, math.inf
                        with suppress(ProcessLookupError):
                            os.kill(batch.pid, signal.SIGKILL)
        except BaseException:
            process.kill()
            raise
    if process.returncode != 0 or not batches:
        raise RekeysimError(_real_error(unmarked) or "opp_runall failed:\n" + "\n".join(unmarked))


def _arrivals(stream: IO[bytes]) -> Iterator[tuple[float, list[str]]]:
    """Again and again until the stream ends: a time, and the new lines up to that time at least."""
    unread = b""
    with selectors.DefaultSelector() as selector:
        selector.register(stream, selectors.EVENT_READ)
        while True:
            now, data = time.monotonic(), b""
            if selector.select(POLL_SECONDS) and not (data := os.read(stream.fileno(), 1 << 16)):
                return
            *lines, unread = (unread + data).split(b"\n")
            yield now, [line.decode(errors="replace") for line in lines]


def _advance(batch: _Batch, line: str, timeout: float) -> Generator[End, None, None]:
    if launched := _LAUNCHED.match(line):
        batch.pid, batch.deadline = int(launched[1]), time.monotonic() + max(timeout, START_UP_SECONDS)
    elif started := _STARTED.match(line):
        if int(started[1]) != batch.current:
            yield batch.end()
        batch.current, batch.deadline = int(started[1]), time.monotonic() + timeout
        batch.output.clear()
        batch.notices.clear()
    elif exited := _EXITED.match(line):
        batch.deadline = math.inf
        if batch.killed_in is None or exited[1] == "0":
            yield batch.end(_failure(int(exited[1]), batch))
        # Otherwise the late run ended just in time, and the one that was hit starts again.
        elif batch.killed_in == batch.current:
            yield batch.end(timed_out(timeout))
    elif line.strip() and not line.startswith("Run statistics:"):
        batch.output.append(line)
        if line.startswith("<!> Error") or _STOPPED.match(line):
            batch.notices.append(line)


def _failure(status: int, batch: _Batch) -> str | None:
    if status == 0:
        return None
    # The shell reports a signal as 128 plus its number.
    cause = describe_exit(128 - status if status > 128 else status)
    return _real_error(batch.notices) or "\n".join([f"The simulator stopped early ({cause}).", *batch.output])


def _real_error(output: Sequence[str]) -> str | None:
    errors = [
        line.removeprefix("<!> ").removeprefix("Error: ") for line in output if line.startswith("<!> Error")
    ]
    return errors[0] if errors else None
