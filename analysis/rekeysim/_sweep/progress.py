"""What a sweep shows while it runs, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_SECONDS_BETWEEN_LINES = 15


def notify(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(title: str, total: int, *, shown: bool) -> Iterator[Callable[[], None]]:
    """Yields the function to call after each run: a bar on a terminal, a line now and then elsewhere."""
    if not shown:
        yield lambda: None
    elif sys.stderr.isatty():
        with _bar(title, total) as advance:
            yield advance
    else:
        yield _lines(title, total)


@contextmanager
def _bar(title: str, total: int) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(elapsed_when_finished=True))
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task(title, total=total)
        yield lambda: bar.advance(task)


def _lines(title: str, total: int) -> Callable[[], None]:
    start = last = time.monotonic()
    done = last_percent = 0

    def advance() -> None:
        nonlocal done, last, last_percent
        done += 1
        now, percent = time.monotonic(), 100 * done // total
        if now - last >= _SECONDS_BETWEEN_LINES and percent >= last_percent + 5 and done < total:
            left = timedelta(seconds=round((now - start) * (total - done) / done))
            notify(f"{title}: {done} of {total} runs, about {left} left")
            last, last_percent = now, percent

    return advance
