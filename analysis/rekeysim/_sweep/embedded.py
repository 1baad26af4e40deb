"""Runs on the embedded engine: one long-lived process a job, fed with plans (docs/reference/run-plans.md)."""

import math
import os
import re
import select
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from rekeysim._config import Run, explain, make_plan
from rekeysim._config.library import INET_STAND_INS
from rekeysim._errors import RekeysimError
from rekeysim._host import describe_exit, process_group
from rekeysim._paths import engine_program
from rekeysim._sources import digest_of, ned_files
from rekeysim._sweep.driver import (
    POLL_SECONDS,
    START_UP_SECONDS,
    Outcome,
    Watch,
    finished,
    staged_file,
    timed_out,
)
from rekeysim._sweep.progress import notify
from rekeysim._version import __version__

# With plans waiting in its pipe, an engine starts the next run without waiting for Python.
_QUEUE_DEPTH = 3


@dataclass(frozen=True)
class EmbeddedDriver:
    jobs: int
    timeout: float
    result_dir: Path
    watch: Watch

    def model(self) -> dict[str, str]:
        return {
            "engine": "embedded",
            "rekeysim version": __version__,
            "compiled engine": digest_of([engine_program()]),
            "NED files": digest_of([INET_STAND_INS, *ned_files()]),
        }

    def check(self, runs: Sequence[Run]) -> None:
        def plan(run: Run) -> str:
            return make_plan(run, Path(), Path(), result_dir=str(self.result_dir), check_only=True)

        # One process answers in order, so the fault that is reported does not depend on timing.
        with closing(answers(runs, plan, 1, max(self.timeout, START_UP_SECONDS), self.watch)) as replies:
            for _, error in replies:
                if error is not None:
                    raise RekeysimError(error)

    def execute(self, runs: Sequence[Run], staging: Path) -> Generator[Outcome, None, None]:
        def plan(run: Run) -> str:
            sca, vec = (staged_file(staging, run.number, suffix) for suffix in (".sca", ".vec"))
            return make_plan(run, sca, vec, result_dir=str(self.result_dir))

        with closing(answers(runs, plan, self.jobs, self.timeout, self.watch)) as replies:
            for run, error in replies:
                yield finished(run, staging) if error is None else Outcome(run, error)


def embedded_driver(jobs: int, timeout: float, result_dir: Path) -> EmbeddedDriver:
    if not engine_program().is_file():
        raise RekeysimError(f"{engine_program()} is missing. Run `make`, or install rekeysim again.")
    return EmbeddedDriver(jobs, timeout, result_dir, Watch([engine_program()]))


class _Engine:
    """One process, and the runs that it has not yet answered."""

    def __init__(self, group: int) -> None:
        self.pending: deque[Run] = deque()
        self.last_sent = 0.0
        self._unread = b""
        self.unsent = bytearray()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by stop)
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [engine_program()], bufsize=0, stdin=pipe, stdout=pipe, stderr=self._log, process_group=group
        )
        assert self._process.stdin and self._process.stdout
        self.input, self.output = self._process.stdin, self._process.stdout
        # A pipe holds few plans, and to wait for one engine to read would leave the others idle.
        os.set_blocking(self.input.fileno(), False)

    def send(self, run: Run, plan: str) -> None:
        self.pending.append(run)
        self.last_sent = time.monotonic()
        self.unsent += plan.encode(errors="surrogateescape")
        self.flush()

    def flush(self) -> None:
        """Write as much as the pipe takes."""
        try:
            del self.unsent[: os.write(self.input.fileno(), self.unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            # A dead engine shows as the end of its output, after the answers that it did give.
            self.unsent.clear()

    def receive(self) -> list[str] | None:
        """The answers that have arrived, or None if the process has ended."""
        data = os.read(self.output.fileno(), 1 << 16)
        *lines, self._unread = (self._unread + data).split(b"\n")
        return [line.decode(errors="replace") for line in lines] if data else None

    def cause_of_death(self) -> str:
        status = self._process.wait()
        self._log.seek(0)
        last_words = self._log.read()[-2000:].decode(errors="replace")
        return f"The embedded engine crashed ({describe_exit(status)}).\n{last_words}".strip()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self.input.close()
        self.output.close()
        self._log.close()


def answers(
    runs: Sequence[Run], plan: Callable[[Run], str], jobs: int, timeout: float, watch: Watch
) -> Generator[tuple[Run, str | None], None, None]:
    """Each run with its error, if any."""
    todo = deque(runs)
    engines: list[_Engine] = []
    warned: set[str] = set()
    # Without a queue, a run starts when it is sent.
    depth = _QUEUE_DEPTH if timeout == math.inf else 1
    with process_group() as group:
        try:
            while todo or any(engine.pending for engine in engines):
                while len(engines) < min(jobs, len(runs)):
                    engines.append(_Engine(group))
                    watch.require_unchanged()
                _feed(engines, todo, plan, depth)
                now = time.monotonic()
                ready = _wait(engines)
                for engine in list(engines):
                    if engine in ready and (lines := engine.receive()) is not None:
                        for line in lines:
                            run = engine.pending.popleft()
                            yield run, _error_in(line, run, warned)
                    elif engine in ready or (engine.pending and now - engine.last_sent > timeout):
                        cause = engine.cause_of_death() if engine in ready else timed_out(timeout)
                        engines.remove(engine)
                        engine.stop()
                        if engine.pending:
                            yield engine.pending.popleft(), cause
                        todo.extendleft(reversed(engine.pending))
        finally:
            for engine in engines:
                engine.stop()


def _wait(engines: list[_Engine]) -> list[_Engine]:
    """The engines that have answered or ended. Meanwhile, pipes that have room are filled."""
    poll = select.poll()
    for engine in engines:
        poll.register(engine.output, select.POLLIN)
        if engine.unsent:
            poll.register(engine.input, select.POLLOUT)
    ready = dict(poll.poll(1000 * POLL_SECONDS))
    for engine in engines:
        if engine.input.fileno() in ready:
            engine.flush()
    return [engine for engine in engines if engine.output.fileno() in ready]


def _feed(engines: list[_Engine], todo: deque[Run], plan: Callable[[Run], str], depth: int) -> None:
    while todo:
        engine = min(engines, key=lambda engine: len(engine.pending))
        # The last runs go to whichever engine is free, so that none idles while another has a queue.
        if len(engine.pending) >= (depth if len(todo) > len(engines) else 1):
            return
        run = todo.popleft()
        engine.send(run, plan(run))


def _error_in(answer: str, run: Run, warned: set[str]) -> str | None:
    match answer.split("\t"):
        case ["ok", _, _, *warnings]:
            for warning in set(warnings) - warned:
                warned.add(warning)
                notify(f"Warning: in run {run.number} ({run.label}), {_unescape(warning)}")
            return None
        case ["error", path, name, message]:
            return str(explain(run, *map(_unescape, (path, name, message))))
    raise RekeysimError(f"{engine_program()} gave the unknown answer {answer!r}. Install rekeysim again.")


def _unescape(field: str) -> str:
    return re.sub(r"\\(.)", lambda match: {"t": "\t", "n": "\n"}.get(match[1], match[1]), field)
