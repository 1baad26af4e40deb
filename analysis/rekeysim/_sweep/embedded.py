"""Runs on the embedded engine: one long-lived process a job, fed with plans (docs/engine-protocol.md)."""

import os
import re
import selectors
import subprocess
import tempfile
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from rekeysim._config import Run, explain, make_plan
from rekeysim._errors import RekeysimError
from rekeysim._host import describe_exit
from rekeysim._paths import engine_program
from rekeysim._sources import digest_of, engine_is_stale, ned_files
from rekeysim._sweep.driver import Outcome, finished, staged_file

# With plans waiting in its pipe, an engine starts the next run without waiting for Python.
_QUEUE_DEPTH = 3


@dataclass(frozen=True)
class EmbeddedDriver:
    jobs: int
    result_dir: Path

    def model(self) -> str:
        return digest_of([engine_program(), *ned_files()])

    def check(self, runs: Sequence[Run]) -> None:
        def plan(run: Run) -> str:
            return make_plan(run, Path(), Path(), result_dir=str(self.result_dir), check_only=True)

        # One process answers in order, so the fault that is reported does not depend on timing.
        with closing(_answers(runs, plan, jobs=1)) as answers:
            for _, error in answers:
                if error is not None:
                    raise RekeysimError(error)

    def execute(self, runs: Sequence[Run], staging: Path) -> Generator[Outcome, None, None]:
        def plan(run: Run) -> str:
            sca, vec = (staged_file(staging, run.number, suffix) for suffix in (".sca", ".vec"))
            return make_plan(run, sca, vec, result_dir=str(self.result_dir))

        with closing(_answers(runs, plan, self.jobs)) as answers:
            for run, error in answers:
                yield finished(run, staging) if error is None else Outcome(run, error)


def embedded_driver(jobs: int, result_dir: Path, notify: Callable[[str], None]) -> EmbeddedDriver:
    if not engine_program().is_file():
        raise RekeysimError(f"{engine_program()} is missing. Run `make`, or install rekeysim again.")
    if engine_is_stale():
        notify("Warning: the C++ sources are newer than the embedded engine. Run `make` to use them.")
    return EmbeddedDriver(jobs, result_dir)


class _Engine:
    """One process, and the runs that it has not yet answered."""

    def __init__(self) -> None:
        self.pending: deque[Run] = deque()
        self._unread = b""
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by stop)
        pipe = subprocess.PIPE
        # In its own session it does not see Ctrl-C, which would look like a crash.
        self._process = subprocess.Popen(
            [engine_program()], stdin=pipe, stdout=pipe, stderr=self._log, start_new_session=True
        )
        assert self._process.stdin and self._process.stdout
        self._input, self.output = self._process.stdin, self._process.stdout

    def send(self, run: Run, plan: str) -> None:
        self.pending.append(run)
        # A dead engine shows as the end of its output, after the answers that it did give.
        with suppress(BrokenPipeError):
            self._input.write(plan.encode(errors="surrogateescape"))
            self._input.flush()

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
        with suppress(BrokenPipeError):
            self._input.close()
        self.output.close()
        self._log.close()


def _answers(
    runs: Sequence[Run], plan: Callable[[Run], str], jobs: int
) -> Generator[tuple[Run, str | None], None, None]:
    """Each run with its error, if any."""
    todo = deque(runs)
    engines: list[_Engine] = []
    with selectors.DefaultSelector() as selector:
        try:
            while todo or any(engine.pending for engine in engines):
                while len(engines) < min(jobs, len(runs)):
                    engines.append(_Engine())
                    selector.register(engines[-1].output, selectors.EVENT_READ, engines[-1])
                _feed(engines, todo, plan)
                for key, _ in selector.select():
                    engine: _Engine = key.data
                    if (lines := engine.receive()) is not None:
                        for line in lines:
                            run = engine.pending.popleft()
                            yield run, _error_in(line, run)
                        continue
                    if engine.pending:
                        yield engine.pending.popleft(), engine.cause_of_death()
                    todo.extendleft(reversed(engine.pending))
                    selector.unregister(engine.output)
                    engines.remove(engine)
                    engine.stop()
        finally:
            for engine in engines:
                engine.stop()


def _feed(engines: list[_Engine], todo: deque[Run], plan: Callable[[Run], str]) -> None:
    while todo:
        engine = min(engines, key=lambda engine: len(engine.pending))
        # The last runs go to whichever engine is free, so that none idles while another has a queue.
        if len(engine.pending) >= (_QUEUE_DEPTH if len(todo) > len(engines) else 1):
            return
        run = todo.popleft()
        engine.send(run, plan(run))


def _error_in(answer: str, run: Run) -> str | None:
    match [_unescape(field) for field in answer.split("\t")]:
        case ["ok", _, _]:
            return None
        case ["error", path, name, message]:
            return str(explain(run, path, name, message))
    raise RekeysimError(f"{engine_program()} gave the unknown answer {answer!r}. Install rekeysim again.")


def _unescape(field: str) -> str:
    return re.sub(r"\\(.)", lambda match: {"t": "\t", "n": "\n"}.get(match[1], match[1]), field)
